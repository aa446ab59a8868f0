# pmcd's configuration: see pmcd.yaml(5). The values shown are the defaults.
# After a change, run `pmcd check` and then `systemctl reload pmcd-exporter`.

# One address or a list. ":19185" is every address, which a remote Prometheus needs.
listen: 127.0.0.1:19185

# How often formulas such as IPC are worked out. A scrape always reads the counters afresh.
interval: 1s

# Files with more groups, relative to this one.
include: [conf.d/*.yaml]

groups:
  # Cycles and instructions in one group also give IPC.
  - name: ipc
    events: [cycles, instructions]

  - name: kernel
    events: [context-switches, cpu-migrations, page-faults]

  # Why IPC is low. `pmcd list` shows the presets and what each gives on this CPU.
  #- preset: topdown
  #- preset: cache

  # IPC of every systemd service.
  #- name: services
  #  scope: cgroup
  #  kinds: [service]
  #  events: [cycles, instructions]

  # IPC of each thread of one program.
  #- name: db
  #  scope: thread
  #  match:
  #    - {name: postgres, comm: "postgres*"}
  #  events: [cycles, instructions, task-clock]

  # Events of your own, spelled as perf spells them, and a formula over them.
  #- name: branches
  #  scope: system
  #  events: [instructions, branch-misses]
  #  metrics:
  #    branch_mpki: 1000 * branch_misses / instructions
