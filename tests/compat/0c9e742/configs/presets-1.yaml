groups:
  - preset: topdown
  - preset: memory
  - {preset: cache, scope: cgroup, cgroups: ["/system.slice/*.service"]}
