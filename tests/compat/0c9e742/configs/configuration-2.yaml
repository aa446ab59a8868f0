groups:
  - name: mine
    events:
      - cycles:u
      - page-faults
      - {event: r01c4, as: conditional_branches, when: "GenuineIntel-6-55*"}
      - {event: "cpu/event=0x0e,umask=1/", cmask: 1, inv: true, as: idle_issue, when: "GenuineIntel-6-55*"}
      - {event: [l2_rqsts.miss, l2d_cache_refill], as: l2_misses}
