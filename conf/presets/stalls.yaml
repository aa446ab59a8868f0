# Cycles lost waiting for instructions (front end) or for data and execution units (back end)
#
# Intel codes: frontend.json and pipeline.json in pmu-events/x86/MODEL; P6 and Core 2: the built-in
# tables.
# AMD: events/amd/core.c and pmu-events/x86/amdzen4/core.json.
# Arm: pmu-events/arm64/arm/neoverse-*/metrics.json.
#
# Linux's generic stalled-cycles events are not used. On Intel the one for the front end also
# counts the stalls of the back end.
events: [cycles]
counters:
  frontend_stall_cycles:
    help: Cycles in which the front end had no operation for the back end
    otherwise: &no_event >
      pmcd knows no event on this core that tells this kind of stall from the other; the topdown
      preset may
    variants:
      # The cmask is the width of the core.
      - when: *sandy_bridge_to_skylake
        event: r0400019c/name=IDQ_UOPS_NOT_DELIVERED.CYCLES_0_UOPS_DELIV.CORE/
      - {when: *ice_lake, event: r0500019c/name=IDQ_UOPS_NOT_DELIVERED.CYCLES_0_UOPS_DELIV.CORE/}
      - when: *golden_cove
        pmu: *p_cores
        event: r0600019c/name=IDQ_UOPS_NOT_DELIVERED.CYCLES_0_UOPS_DELIV.CORE/
      - {when: *from_lion_cove, pmu: *p_cores, event: r0800019c/name=IDQ_BUBBLES.STARVATION_CYCLES/}
      - {when: [*zen2, *zen3], event: r00a9/name=de_dis_uop_queue_empty_di0/}
      - {when: *from_zen4, event: r00a9/name=de_op_queue_empty/}
      - {when: *arm, event: stall_frontend}
  backend_stall_cycles:
    help: Cycles in which the back end held operations and was stalled on them
    otherwise: *no_event
    variants:
      - {when: *p6, event: r00a2/name=RESOURCE_STALLS/}
      - {when: *core2, event: r1fdc/name=RESOURCE_STALLS.ANY/}
      - {when: [*nehalem, *sandy_bridge_to_skylake], event: r01a2/name=RESOURCE_STALLS.ANY/}
      # Later cores lack it. Their stalls with an empty scheduler are taken off, as in Broadwell's
      # tma_ports_utilization.
      - when: *ice_lake
        sum:
          r040004a3/name=CYCLE_ACTIVITY.STALLS_TOTAL/: 1
          r015e/name=RS_EVENTS.EMPTY_CYCLES/: -1
      - when: [*golden_cove, *from_lion_cove]
        pmu: *p_cores
        sum: {r040004a3/name=CYCLE_ACTIVITY.STALLS_TOTAL/: 1, r07a5/name=RS.EMPTY/: -1}
      - {when: *from_zen4, event: r02d6/name=ex_no_retire.not_complete/}
      - {when: *arm, event: stall_backend}
metrics:
  frontend_stall_ratio:
    formula: frontend_stall_cycles / cycles
    help: The share of cycles in which the front end was stalled
  backend_stall_ratio:
    formula: backend_stall_cycles / cycles
    help: The share of cycles in which the back end was stalled
