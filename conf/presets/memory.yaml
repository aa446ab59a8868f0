# Bytes read from and written to DRAM, by socket
#
# Intel: the named events of events/intel/uncore_snbep.c and uncore_snb.c. AMD:
# umc_mem_read_bandwidth and its sibling in pmu-events/x86/amdzen4/recommended.json, and
# nps1_die_to_dram in that of amdzen3. Each event is one line of 64 bytes.
scope: uncore
counters:
  memory_read:
    unit: bytes
    help: Bytes that the memory controllers read from DRAM
    otherwise: &no_controller >
      pmcd knows no memory controller of this CPU that tells reads from writes; on Rome and Milan,
      memory_traffic is their sum
    variants:
      - {when: *intel, sum: {uncore_imc/cas_count_read/: 64}}
      - when: *intel
        sum: {uncore_imc/cas_count_read_sch0/: 64, uncore_imc/cas_count_read_sch1/: 64}
      - {when: *intel, sum: {uncore_imc/data_reads/: 64}}
      - {when: *intel, sum: {uncore_imc_free_running/data_read/: 64}}
      - {when: *nehalem, sum: {uncore/qmc_normal_reads_any/: 64}}
      - {when: *from_zen4, sum: {"amd_umc/event=0x0a,rdwrmask=1,name=umc_cas_cmd.rd/": 64}}
  memory_write:
    unit: bytes
    help: Bytes that the memory controllers wrote to DRAM
    otherwise: *no_controller
    variants:
      - {when: *intel, sum: {uncore_imc/cas_count_write/: 64}}
      - when: *intel
        sum: {uncore_imc/cas_count_write_sch0/: 64, uncore_imc/cas_count_write_sch1/: 64}
      - {when: *intel, sum: {uncore_imc/data_writes/: 64}}
      - {when: *intel, sum: {uncore_imc_free_running/data_write/: 64}}
      - {when: *nehalem, sum: {uncore/qmc_writes_full_any/: 64}}
      - {when: *from_zen4, sum: {"amd_umc/event=0x0a,rdwrmask=2,name=umc_cas_cmd.wr/": 64}}
  memory_traffic:
    unit: bytes
    help: Bytes that the memory controllers read from and wrote to DRAM
    variants:
      # Ryzen has fewer channels, and nothing says what the others' codes select there.
      - when: [rome, milan]
        sum:
          amd_df/event=0x007,umask=0x38,name=dram_channel_data_controller_0/: 64
          amd_df/event=0x047,umask=0x38,name=dram_channel_data_controller_1/: 64
          amd_df/event=0x087,umask=0x38,name=dram_channel_data_controller_2/: 64
          amd_df/event=0x0c7,umask=0x38,name=dram_channel_data_controller_3/: 64
          amd_df/event=0x107,umask=0x38,name=dram_channel_data_controller_4/: 64
          amd_df/event=0x147,umask=0x38,name=dram_channel_data_controller_5/: 64
          amd_df/event=0x187,umask=0x38,name=dram_channel_data_controller_6/: 64
          amd_df/event=0x1c7,umask=0x38,name=dram_channel_data_controller_7/: 64
      - sum: memory_read + memory_write
