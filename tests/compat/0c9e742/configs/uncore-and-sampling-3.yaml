groups:
  - name: jumps
    scope: system
    sample: {kind: branches, filter: [cond, any_call], mode: user, period: 100003}
