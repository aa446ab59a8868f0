# Cache lines that came from the memory of this NUMA node, and from that of another
#
# Intel: cache.json, memory.json and other.json in pmu-events/x86/MODEL. AMD: its memory.json,
# cache.json or l2-cache.json.
#
# Errata make the events of Sandy Bridge, Haswell and Broadwell miscount. Arm's remote_access also
# counts what another chip's caches supply.
counters:
  local_dram_fills:
    help: Cache lines that came from the DRAM of the core's own NUMA node
    otherwise: &no_source >
      pmcd knows no event of this core that tells which node's DRAM a line came from; Xeons from
      Skylake on have one, and Zen 2 and later
    variants:
      - {when: *skylake_server, event: r01d3/name=MEM_LOAD_L3_MISS_RETIRED.LOCAL_DRAM/}
      - when: *ice_lake_server
        event: &ice_lake_local r01b7/offcore_rsp=0x104000477,name=OCR.READS_TO_CORE.LOCAL_DRAM/
      - when: *rapids
        event: &rapids_local r012a/offcore_rsp=0x104004477,name=OCR.READS_TO_CORE.LOCAL_DRAM/
      - when: sierraforest
        event: r01b7/offcore_rsp=0x184000001,name=OCR.DEMAND_DATA_RD.LOCAL_DRAM/
      - when: *darkmont
        event: r01b7/offcore_rsp=0x784000001,name=OCR.DEMAND_DATA_RD.LOCAL_DRAM/
      - when: *zen2
        sum:
          r0843/name=ls_refills_from_sys.ls_mabresp_lcl_dram/: 1
          r085a/name=ls_hw_pf_dc_fill.ls_mabresp_lcl_dram/: 1
      - {when: *zen3, event: r0844/name=ls_any_fills_from_sys.mem_io_local/}
      - {when: *zen4, event: r0844/name=ls_any_fills_from_sys.dram_io_near/}
      - {when: [*zen5, *zen6], event: r100000865/name=l2_fill_rsp_src.dram_io_near/}
  remote_dram_fills:
    help: Cache lines that came from the DRAM of another NUMA node
    otherwise: *no_source
    variants:
      - {when: *skylake_server, event: r02d3/name=MEM_LOAD_L3_MISS_RETIRED.REMOTE_DRAM/}
      # Their REMOTE_DRAM is other sockets only. With sub-NUMA clusters, a socket has several nodes.
      - when: *ice_lake_server
        formula: any - local
        events:
          any: r01b7/offcore_rsp=0x73c000477,name=OCR.READS_TO_CORE.DRAM/
          local: *ice_lake_local
      - when: *rapids
        formula: any - local
        events:
          any: r012a/offcore_rsp=0x73c004477,name=OCR.READS_TO_CORE.DRAM/
          local: *rapids_local
      - when: [sierraforest, *darkmont]
        event: r01b7/offcore_rsp=0x730000001,name=OCR.DEMAND_DATA_RD.REMOTE_DRAM/
      - when: *zen2
        sum:
          r4043/name=ls_refills_from_sys.ls_mabresp_rmt_dram/: 1
          r405a/name=ls_hw_pf_dc_fill.ls_mabresp_rmt_dram/: 1
      - {when: *zen3, event: r4044/name=ls_any_fills_from_sys.mem_io_remote/}
      - {when: *zen4, event: r4044/name=ls_any_fills_from_sys.dram_io_far/}
      - {when: [*zen5, *zen6], event: r100004065/name=l2_fill_rsp_src.dram_io_far/}
metrics:
  remote_dram_ratio:
    formula: remote_dram_fills / (local_dram_fills + remote_dram_fills)
    help: The share of the lines from DRAM that came from another NUMA node
