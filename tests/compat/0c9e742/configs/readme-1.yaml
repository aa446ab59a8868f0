# pmcd.yaml
groups:
  - {name: services, scope: cgroup, cgroups: "/system.slice/*.service", events: [cycles, instructions]}
  - {preset: topdown, scope: system}
  - preset: cache
