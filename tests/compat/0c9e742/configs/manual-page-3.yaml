groups:
  - preset: ipc
    interval: 100ms
    histograms: {ipc: [0.25, 0.5, 1, 2, 4]}
