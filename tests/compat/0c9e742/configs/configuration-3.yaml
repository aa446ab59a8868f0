groups:
  - name: faults
    scope: system
    events: [page-faults, major-faults]
    metrics:
      faults_per_second: page_faults / seconds
      major_share:
        formula: major_faults / max(page_faults, 1)
        help: The share of page faults that waited for a disk
    histograms:
      faults_per_second: [100, 10000, 1000000]
