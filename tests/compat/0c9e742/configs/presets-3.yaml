groups:
  # At a 15 s scrape, a dip in IPC of 300 ms still shows in pmcd_cpu_ipc_distribution.
  - preset: ipc
    interval: 100ms
    histograms: {ipc: [0.25, 0.5, 1, 2, 4]}
