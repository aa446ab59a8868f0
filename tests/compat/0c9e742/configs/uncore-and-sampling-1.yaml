groups:
  - name: sockets
    scope: uncore
    events: ["uncore_imc/cas_count_read/", "msr/tsc/"]
