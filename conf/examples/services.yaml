# The IPC of every systemd service:
#
#   rate(pmcd_cgroup_instructions_total[5m]) / rate(pmcd_cgroup_cycles_total[5m])
#     * on (instance, cgroup) group_left (unit) pmcd_cgroup_info
groups:
  - name: services
    scope: cgroup
    kinds: [service]
    # Login prompts do nothing, and a user's own services already count in user@UID.service.
    exclude: &noise ["/**/*getty@*", "/user.slice/*/user@*.service/*/**"]
    events: [cycles, instructions, cpu-clock, context-switches]

  # Whether a service waits for a CPU, or is held back by its CPU quota.
  - {preset: scheduler, scope: cgroup, kinds: [service], exclude: *noise}
