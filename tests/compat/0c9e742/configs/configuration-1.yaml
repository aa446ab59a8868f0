listen: ":19185"
groups:
  - name: core
    events: [cycles, instructions, branch-misses]
    metrics:
      branch_mpki: 1000 * branch_misses / instructions
  - preset: cache
  - name: services
    scope: cgroup
    cgroups: ["/system.slice/*.service"]
    events: [cycles, instructions]
