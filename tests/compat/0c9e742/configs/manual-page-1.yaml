listen: ":19185"
groups:
  - name: services
    scope: cgroup
    cgroups: ["/system.slice/*.service"]
    events: [cycles, instructions]
