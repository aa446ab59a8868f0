groups:
  - {name: loads, scope: system, sample: {kind: load_latency, threshold: 32, period: 10007}}
