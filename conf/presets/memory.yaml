# Bytes read from and written to DRAM, by socket
#
# Intel: the named events of events/intel/uncore_snbep.c and uncore_snb.c. AMD:
# umc_mem_read_bandwidth and its sibling in pmu-events/x86/amdzen4/recommended.json.
# Each event is one line of 64 bytes.
scope: uncore
counters:
  memory_read:
    unit: bytes
    help: Bytes that the memory controllers read from DRAM
    otherwise: &no_controller pmcd knows no memory controller of this CPU that tells reads from writes
    variants:
      - {when: *intel_family6, sum: {uncore_imc/cas_count_read/: 64}}
      - when: *intel_family6
        sum: {uncore_imc/cas_count_read_sch0/: 64, uncore_imc/cas_count_read_sch1/: 64}
      - {when: *intel_family6, sum: {uncore_imc/data_reads/: 64}}
      - {when: *intel_family6, sum: {uncore_imc_free_running/data_read/: 64}}
      - {when: *nehalem, sum: {uncore/qmc_normal_reads_any/: 64}}
      - {when: [*zen4, *zen5], sum: {"amd_umc/event=0x0a,rdwrmask=1/": 64}}
  memory_write:
    unit: bytes
    help: Bytes that the memory controllers wrote to DRAM
    otherwise: *no_controller
    variants:
      - {when: *intel_family6, sum: {uncore_imc/cas_count_write/: 64}}
      - when: *intel_family6
        sum: {uncore_imc/cas_count_write_sch0/: 64, uncore_imc/cas_count_write_sch1/: 64}
      - {when: *intel_family6, sum: {uncore_imc/data_writes/: 64}}
      - {when: *intel_family6, sum: {uncore_imc_free_running/data_write/: 64}}
      - {when: *nehalem, sum: {uncore/qmc_writes_full_any/: 64}}
      - {when: [*zen4, *zen5], sum: {"amd_umc/event=0x0a,rdwrmask=2/": 64}}
