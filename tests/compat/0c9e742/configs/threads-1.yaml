groups:
  - name: db
    scope: thread
    match:
      - {name: mysql, unit: mysql}
    events: [cycles, instructions, task-clock]
