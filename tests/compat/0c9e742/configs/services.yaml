# The IPC of every systemd service:
#
#   rate(pmcd_cgroup_instructions_total[5m]) / rate(pmcd_cgroup_cycles_total[5m])
#     * on (instance, cgroup) group_left (unit) pmcd_cgroup_info
groups:
  - name: services
    scope: cgroup
    cgroups:
      - /system.slice/*.service
      - /system.slice/*.slice/*.service   # instances, such as postgresql@15-main
    exclude:
      - /system.slice/*getty.slice/**
    events: [cycles, instructions, cpu-clock, context-switches]
