x-ipc: &ipc [cycles, instructions]
x-slow: &slow {interval: 10s, scope: cgroup}
groups:
  - {<<: *slow, name: services, cgroups: "/system.slice/*.service", events: [*ipc, page-faults]}
