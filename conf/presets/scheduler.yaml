# Whether a service waits for a CPU, and who or what keeps it waiting
#
# It needs no PMU. It is for the scopes thread, pool, process and cgroup.
events: [cpu-clock, runqueue-wait]
counters:
  throttled: [{scope: cgroup, event: throttled}]
  preempted_by_self: [{scope: cgroup, event: preempted-by-self}]
  preempted_by_neighbour: [{scope: cgroup, event: preempted-by-neighbour}]
  preempted_by_system: [{scope: cgroup, event: preempted-by-system}]
  preempted_others: [{scope: cgroup, event: preempted-others}]
metrics:
  runqueue_wait_ratio:
    formula: runqueue_wait / (runqueue_wait + cpu_clock)
    help: The share of the time in which threads wanted a CPU that they spent waiting for one
