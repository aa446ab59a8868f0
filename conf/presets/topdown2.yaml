# The four shares of topdown, each split in two
#
# The sources are those of topdown.yaml, whose pipelines and counters are used here. In each pair,
# the second is what the first leaves of their parent.
counters:
  <<:
    - *topdown_counters
    - topdown_memory_bound_slots:
        help: Back-end slots lost waiting for loads and stores
        otherwise: >
          this split needs Skylake or a later P-core, Zen 4 or later, or Neoverse N3 or V3; the
          vendors of other cores do not tell memory from the rest of the back end
        variants:
          - &memory_by_stalls
            when: *skylake
            take_turns: true
            events: &stall_events
              stalls: r040004a3/name=CYCLE_ACTIVITY.STALLS_TOTAL/
              loads: r140014a3/name=CYCLE_ACTIVITY.STALLS_MEM_ANY/
              stores: r40a6/name=EXE_ACTIVITY.BOUND_ON_STORES/
              one_port: r02a6/name=EXE_ACTIVITY.1_PORTS_UTIL/
              two_ports: r04a6/name=EXE_ACTIVITY.2_PORTS_UTIL/
            formula: >
              topdown_backend_bound_slots * (loads + stores) /
              (stalls + one_port + topdown_retiring_slots / topdown_slots * two_ports + stores)
          - <<: *memory_by_stalls
            when: *ice_lake
            events: {<<: *stall_events, stores: r020040a6/name=EXE_ACTIVITY.BOUND_ON_STORES/}
          - &more_shares
            <<: *shares
            when: [*golden_cove, *uncorrected]
            events:
              memory: topdown-mem-bound
              latency: topdown-fetch-lat
              mispredicts: topdown-br-mispredict
              heavy: topdown-heavy-ops
              <<: *corrections
            formula: memory
          - &more_general
            <<: *general
            when: [*golden_cove, *from_lion_cove]
            events:
              memory: r10a4/name=TOPDOWN.MEMORY_BOUND_SLOTS/
              starved: r0800019c/name=IDQ_BUBBLES.STARVATION_CYCLES/
              old_starved: r0600019c/name=IDQ_UOPS_NOT_DELIVERED.CYCLES_0_UOPS_DELIV.CORE/
              mispredicts: r08a4/name=TOPDOWN.BR_MISPREDICT_SLOTS/
              heavy: r01c2/name=UOPS_RETIRED.HEAVY/
              <<: *corrections
            formula: memory
          - when: *from_zen4
            events:
              waiting: r02d6/name=ex_no_retire.not_complete/
              loads: ra2d6/name=ex_no_retire.load_not_complete/
            formula: topdown_backend_bound_slots * loads / waiting
          - when: [*neoverse_n3, *neoverse_v3]
            events: {stalls: stall_backend, memory: r8164/name=STALL_BACKEND_MEMBOUND/}
            formula: topdown_backend_bound_slots * memory / stalls
      topdown_core_bound_slots:
        help: Back-end slots lost waiting for the execution units
        variants:
          - when: [*skylake, *ice_lake]
            take_turns: true
            formula: &core_bound topdown_backend_bound_slots - topdown_memory_bound_slots
          - formula: *core_bound
      topdown_fetch_latency_slots:
        help: Front-end slots lost in cycles in which nothing was delivered
        otherwise: &no_level_2 >
          this split needs Intel's Skylake or Gracemont, Zen 4, or a later core for which the vendor
          publishes its events; Arm divides these shares in other ways
        variants:
          - when: *skylake
            sum: {r0400019c/name=IDQ_UOPS_NOT_DELIVERED.CYCLES_0_UOPS_DELIV.CORE/: 4}
          - when: *ice_lake
            sum:
              r0500019c/name=IDQ_UOPS_NOT_DELIVERED.CYCLES_0_UOPS_DELIV.CORE/: 5
              r100d/name=INT_MISC.UOP_DROPPING/: -1
          - {<<: *more_shares, when: *golden_cove, formula: latency - dropped}
          - {<<: *more_general, when: *golden_cove, formula: 6 * old_starved - dropped}
          - {<<: *more_shares, when: *uncorrected, formula: latency}
          - {<<: *more_general, when: *from_lion_cove, formula: 8 * starved}
          - &e_cores_alone
            when: [*gracemont, *crestmont, *darkmont]
            events:
              latency: r7271/name=TOPDOWN_FE_BOUND.FRONTEND_LATENCY/
              bandwidth: r8d71/name=TOPDOWN_FE_BOUND.FRONTEND_BANDWIDTH/
              mispredicts: r0473/name=TOPDOWN_BAD_SPECULATION.MISPREDICT/
              clears: r0373/name=TOPDOWN_BAD_SPECULATION.MACHINE_CLEARS/
            formula: latency
          - &e_cores
            <<: *e_cores_alone
            when: [*alder_lake, *meteor_lake, *lunar_lake, *panther_lake]
            pmu: [cpu_atom, cpu_lowpower]
          - when: *zen4
            sum: {"r1060001a0/name=de_no_dispatch_per_slot.no_ops_from_frontend:c6/": 6}
          - when: [*zen5, *zen6]
            sum: {"r1080001a0/name=de_no_dispatch_per_slot.no_ops_from_frontend:c8/": 8}
      topdown_fetch_bandwidth_slots:
        help: Front-end slots lost in cycles in which too little was delivered
        variants:
          - {<<: *e_cores_alone, formula: bandwidth}
          - {<<: *e_cores, formula: bandwidth}
          - formula: topdown_frontend_bound_slots - topdown_fetch_latency_slots
      topdown_branch_mispredicts_slots:
        help: Slots lost to mispredicted branches
        otherwise: *no_level_2
        variants:
          - when: [*skylake, *ice_lake]
            take_turns: true
            events:
              branches: r00c5/name=BR_MISP_RETIRED.ALL_BRANCHES/
              clears: r010401c3/name=MACHINE_CLEARS.COUNT/
            formula: &by_flushes topdown_bad_speculation_slots * branches / (branches + clears)
          - {<<: *more_shares, formula: mispredicts}
          - {<<: *more_general, formula: mispredicts}
          - {<<: *e_cores_alone, formula: mispredicts}
          - {<<: *e_cores, formula: mispredicts}
          - when: *zen4
            events:
              branches: &zen_mispredicts r00c3/name=ex_ret_brn_misp/
              clears: r0096/name=resyncs_or_nc_redirects/
            formula: *by_flushes
          - when: *zen5
            events: {branches: *zen_mispredicts, clears: r019f/name=bp_redirects.resync/}
            formula: *by_flushes
          - when: *zen6
            events: {branches: *zen_mispredicts, clears: r019f/name=bp_fe_redir.resync/}
            formula: *by_flushes
      topdown_machine_clears_slots:
        help: Slots lost to other flushes of the pipeline
        variants:
          - {<<: *e_cores_alone, formula: clears}
          - {<<: *e_cores, formula: clears}
          - when: [*skylake, *ice_lake]
            take_turns: true
            formula: &clears topdown_bad_speculation_slots - topdown_branch_mispredicts_slots
          - formula: *clears
      topdown_heavy_operations_slots:
        help: Slots that retired microcode or parts of complex instructions
        otherwise: >
          this split needs Skylake or a later P-core, or Zen 4 or later; the vendors of other cores
          do not divide the slots that retire
        variants:
          - when: *skylake
            sum:
              r02c2/name=UOPS_RETIRED.RETIRE_SLOTS/: 1
              r04c2/name=UOPS_RETIRED.MACRO_FUSED/: 1
              instructions: -1
          - when: *ice_lake
            take_turns: true
            events:
              retired: r02c2/name=UOPS_RETIRED.SLOTS/
              issued: r010e/name=UOPS_ISSUED.ANY/
              microcode: r3079/name=IDQ.MS_UOPS/
              decoded: r0479/name=IDQ.MITE_UOPS/
              complex: r0156/name=UOPS_DECODED.DEC0/
              complex_cycles: r01000156/name=UOPS_DECODED.DEC0:c1/
            formula: >
              retired / issued * microcode +
              topdown_retiring_slots * (complex - complex_cycles) / decoded
          - {<<: *more_shares, formula: heavy}
          - {<<: *more_general, formula: heavy}
          - {when: *from_zen4, event: r1000000c2/name=ex_ret_ucode_ops/}
      topdown_light_operations_slots:
        help: Slots that retired simple instructions
        variants:
          - when: *ice_lake
            take_turns: true
            formula: &light topdown_retiring_slots - topdown_heavy_operations_slots
          - formula: *light
metrics:
  <<:
    - *topdown_metrics
    - topdown_memory_bound_ratio:
        formula: topdown_memory_bound_slots / topdown_slots
        help: The share of slots lost waiting for loads and stores
      topdown_core_bound_ratio:
        formula: topdown_core_bound_slots / topdown_slots
        help: The share of slots lost waiting for the execution units
      topdown_fetch_latency_ratio:
        formula: topdown_fetch_latency_slots / topdown_slots
        help: The share of slots lost while the front end delivered nothing
      topdown_fetch_bandwidth_ratio:
        formula: topdown_fetch_bandwidth_slots / topdown_slots
        help: The share of slots lost while the front end delivered too little
      topdown_branch_mispredicts_ratio:
        formula: topdown_branch_mispredicts_slots / topdown_slots
        help: The share of slots lost to mispredicted branches
      topdown_machine_clears_ratio:
        formula: topdown_machine_clears_slots / topdown_slots
        help: The share of slots lost to other flushes of the pipeline
      topdown_heavy_operations_ratio:
        formula: topdown_heavy_operations_slots / topdown_slots
        help: The share of slots that retired microcode or parts of complex instructions
      topdown_light_operations_ratio:
        formula: topdown_light_operations_slots / topdown_slots
        help: The share of slots that retired simple instructions
