groups:
  - name: sums
    events: [branches, branch-misses]
    counters:
      # Over the stems of the group's events.
      predicted_branches: branches - branch_misses
      # Over events that are counted but not exported, chosen by CPU.
      l1d_filled:
        unit: bytes
        help: Bytes brought into the level 1 data cache
        variants:
          - {when: "GenuineIntel-6-55", sum: {r0151: 64}}
          - {when: "GenuineIntel-6-97", pmu: cpu_core, sum: {r0151: 64}}
          - {when: "0x*", sum: {l1d_cache_refill: 64}}
