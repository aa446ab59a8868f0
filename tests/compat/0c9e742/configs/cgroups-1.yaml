groups:
  - name: services
    scope: cgroup
    cgroups: ["/system.slice/*.service"]
    exclude: ["/system.slice/getty*"]
    events: [cycles, instructions]
