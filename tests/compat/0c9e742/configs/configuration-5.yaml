groups:
  - {name: loads, scope: system, sample: {kind: load_latency, threshold: 32, period: 10007}}
  - {name: jumps, scope: system, sample: {kind: branches, filter: [cond, any_call], mode: user}}
