groups:
  - preset: ipc
  - preset: memory
  - name: workloads
    scope: cgroup
    cgroups: &workloads ["/system.slice/*.service", "/kubepods.slice/**/*-pod*.slice"]
    events: [cycles, instructions]
  - {preset: cache, scope: cgroup, cgroups: *workloads}
  - name: db
    scope: pool
    match: [{name: db, unit: mysql}]
    events: [cycles, instructions, cpu-clock, context-switches]
