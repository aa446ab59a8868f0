groups:
  - name: jvm
    scope: pool
    match: [{name: kafka, comm: java, cmdline: 'kafka\.Kafka'}]
    thread_names:
      - {regex: "^(GC|G1) ", as: gc}
    events: [cycles, instructions]
