# The threads of one database: which of them have the low IPC?
#
#   topk(5, rate(pmcd_thread_cycles_total[1m]))
#   rate(pmcd_pool_instructions_total[5m]) / rate(pmcd_pool_cycles_total[5m])

# Threads come and go with connections, so their series need not stay long.
linger: 1m

groups:
  # The whole server, with threads too brief to be seen one by one, and across restarts.
  - name: db
    scope: process
    match: &database
      - {name: mysql, unit: mysql}
      - {name: mysql, unit: mariadb}
    events: &events [cycles, instructions, task-clock, context-switches]

  # A series for each kind of work, however many threads do it.
  - name: db-pools
    scope: pool
    match: *database
    thread_names:
      - {regex: "^ib_io_", as: io}
      - {regex: "^ib_log_", as: redo-log}
    events: *events

  # A series for each thread. Every group takes counters of its own on each thread, so on a
  # CPU with few of them, keep only the groups that you use.
  - name: db-threads
    scope: thread
    match: *database
    max_targets: 500
    events: *events
