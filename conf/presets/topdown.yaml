# Where the pipeline's slots go: retiring, bad speculation, front end or back end
#
# Formulas: tma_retiring and its siblings in pmu-events/x86/MODEL/*-metrics.json, AMD's
# pipeline.json, and pmu-events/arm64/sbsa.json with arm/neoverse-*/metrics.json.
#
# The first counter introduces each kind of pipeline, with its conditions and its events. The other
# counters, and those of topdown2, name it and add their formula.
counters: &topdown_counters
  topdown_slots:
    help: Slots in which the core could have started an operation
    otherwise: &no_slots >
      top-down needs Intel's Sandy Bridge or Gracemont, Zen 4, Neoverse V1 or N2, or a later core
      that pmcd knows; up to Skylake with SMT on, it also needs scope system, socket, node, l3 or
      core, as the two threads of a core share their slots
    variants:
      - &four_wide
        when: *sandy_bridge_to_skylake
        smt: false
        events: &four_wide_events
          cycles: cycles
          issued: r010e/name=UOPS_ISSUED.ANY/
          retiring: r02c2/name=UOPS_RETIRED.RETIRE_SLOTS/
          frontend: r019c/name=IDQ_UOPS_NOT_DELIVERED.CORE/
          recovery: r010d/name=INT_MISC.RECOVERY_CYCLES/
          old_recovery: r0100030d/name=INT_MISC.RECOVERY_CYCLES/
          core_cycles: r20003c/name=CPU_CLK_UNHALTED.THREAD_P_ANY/
          core_recovery: r20010d/name=INT_MISC.RECOVERY_CYCLES_ANY/
          old_core_recovery: r0120030d/name=INT_MISC.RECOVERY_CYCLES_ANY/
        formula: 4 * cycles
      # Each thread counts half of what its core did, which is right only in the sum over both.
      - &four_wide_smt
        <<: *four_wide
        smt: true
        scope: *whole_cores
        formula: 2 * core_cycles

      # The topdown-* events are 8-bit shares, which Linux starts afresh only when it reads them on
      # a CPU. For a task or a cgroup that sleeps they would lag, so general counters stand in.
      - &shares
        when: [*ice_lake, *golden_cove, *from_lion_cove, *diamond_rapids]
        pmu: *p_cores
        scope: *cpus
        events:
          slots: slots
          retiring: topdown-retiring
          bad_speculation: topdown-bad-spec
          frontend: topdown-fe-bound
          backend: topdown-be-bound
          <<: &corrections
            dropped: r10ad/name=INT_MISC.UOP_DROPPING/
            old_dropped: r100d/name=INT_MISC.UOP_DROPPING/
            clears: r0104010d/name=INT_MISC.CLEARS_COUNT/
        formula: slots
      - &general
        <<: *shares
        scope: *work
        events:
          slots: r01a4/name=TOPDOWN.SLOTS_P/
          retiring: r02c2/name=UOPS_RETIRED.SLOTS/
          frontend: r019c/name=IDQ_BUBBLES.CORE/
          old_frontend: r019c/name=IDQ_UOPS_NOT_DELIVERED.CORE/
          backend: r02a4/name=TOPDOWN.BACKEND_BOUND_SLOTS/
          <<: *corrections

      - &gracemont_alone
        when: *gracemont
        events:
          cycles: cycles
          retiring: r00c2/name=TOPDOWN_RETIRING.ALL/
          frontend: r0071/name=TOPDOWN_FE_BOUND.ALL/
          backend: r0074/name=TOPDOWN_BE_BOUND.ALL/
        formula: 5 * cycles
      - &gracemont_hybrid {<<: *gracemont_alone, when: *alder_lake, pmu: cpu_atom}
      - &crestmont_alone
        when: *crestmont
        events:
          cycles: cycles
          retiring: r0072/name=TOPDOWN_RETIRING.ALL_P/
          bad_speculation: r0073/name=TOPDOWN_BAD_SPECULATION.ALL_P/
          frontend: r0071/name=TOPDOWN_FE_BOUND.ALL_P/
          backend: r0074/name=TOPDOWN_BE_BOUND.ALL_P/
        formula: 6 * cycles
      - &crestmont_hybrid {<<: *crestmont_alone, when: *meteor_lake, pmu: cpu_atom}
      - &crestmont_low_power {<<: *crestmont_alone, when: *lunar_lake, pmu: cpu_lowpower}
      - &skymont
        when: *lunar_lake
        pmu: cpu_atom
        events: &skymont_events
          cycles: cycles
          retiring: r02c2/name=TOPDOWN_RETIRING.ALL_P/
          bad_speculation: r0073/name=TOPDOWN_BAD_SPECULATION.ALL_P/
          frontend: r019c/name=TOPDOWN_FE_BOUND.ALL_P/
          backend: r02a4/name=TOPDOWN_BE_BOUND.ALL_P/
        formula: 8 * cycles
      # The files give no width for the later E-cores, but every slot is of one of the four kinds.
      - &darkmont_alone
        when: *darkmont
        events: *skymont_events
        formula: retiring + bad_speculation + frontend + backend
      - {<<: *darkmont_alone, when: [*panther_lake, *nova_lake], pmu: cpu_atom}

      # The slots that went to the other thread of the core are left out.
      - &zen_pipeline
        when: *zen4
        events:
          cycles: cycles
          sibling: r1000060a0/name=de_no_dispatch_per_slot.smt_contention/
          dispatched: r07aa/name=de_src_op_disp.all/
          retiring: r00c1/name=ex_ret_ops/
          frontend: r1000001a0/name=de_no_dispatch_per_slot.no_ops_from_frontend/
          backend: r100001ea0/name=de_no_dispatch_per_slot.backend_stalls/
        formula: 6 * cycles - sibling
      - {<<: *zen_pipeline, when: [*zen5, *zen6], formula: 8 * cycles - sibling}

      - &neoverse
        when: [*neoverse_v1, *neoverse_v2]
        events:
          cycles: cycles
          retired: op_retired
          issued: op_spec
          stalled: stall_slot
          frontend: stall_slot_frontend
          backend: stall_slot_backend
          mispredicts: br_mis_pred
          flushing: r8162/name=STALL_FRONTEND_FLUSH/
        formula: 8 * cycles
      - {<<: *neoverse, when: [*neoverse_n2, *neoverse_n3], formula: 5 * cycles}
      - {<<: *neoverse, when: *neoverse_v3, formula: 10 * cycles}
  topdown_retiring_slots:
    help: Slots that did useful work
    otherwise: *no_slots
    variants:
      - {when: *sandy_bridge_to_skylake, events: *four_wide_events, formula: retiring}
      - {<<: *shares, formula: retiring}
      - {<<: *general, formula: retiring}
      - {<<: *gracemont_alone, formula: retiring}
      - {<<: *gracemont_hybrid, formula: retiring}
      - {<<: *crestmont_alone, formula: retiring}
      - {<<: *crestmont_hybrid, formula: retiring}
      - {<<: *crestmont_low_power, formula: retiring}
      - {<<: *skymont, when: *from_lion_cove, formula: retiring}
      - {<<: *darkmont_alone, formula: retiring}
      - {<<: *zen_pipeline, when: *from_zen4, formula: retiring}
      - {<<: *neoverse, formula: retired / issued * (8 * cycles - stalled)}
      - <<: *neoverse
        when: [*neoverse_n2_from_r0p3, *neoverse_n3]
        formula: retired / issued * (5 * cycles - stalled)
      # Its earlier revisions count one stalled slot too many in each cycle.
      - {<<: *neoverse, when: *neoverse_n2, formula: retired / issued * (6 * cycles - stalled)}
      - {<<: *neoverse, when: *neoverse_v3, formula: retired / issued * (10 * cycles - stalled)}
  topdown_bad_speculation_slots:
    help: Slots lost to work that was thrown away, and to recovering from it
    otherwise: *no_slots
    variants:
      - {<<: *four_wide, when: *skylake, formula: issued - retiring + 4 * recovery}
      - {<<: *four_wide_smt, when: *skylake, formula: issued - retiring + 2 * core_recovery}
      - <<: *four_wide
        when: *sandy_bridge_to_broadwell
        formula: issued - retiring + 4 * old_recovery
      - <<: *four_wide_smt
        when: *sandy_bridge_to_broadwell
        formula: issued - retiring + 2 * old_core_recovery
      - {<<: *shares, when: *ice_lake, formula: bad_speculation + old_dropped - 5 * clears}
      - <<: *general
        when: *ice_lake
        formula: slots - retiring - old_frontend - backend + old_dropped - 5 * clears
      - {<<: *shares, when: *golden_cove, formula: bad_speculation + dropped}
      - <<: *general
        when: *golden_cove
        formula: slots - retiring - old_frontend - backend + dropped
      - <<: *shares
        when: &uncorrected [*from_lion_cove, *diamond_rapids]
        formula: bad_speculation
      - {<<: *general, when: *uncorrected, formula: slots - retiring - frontend - backend}
      - {<<: *gracemont_alone, formula: 5 * cycles - frontend - backend - retiring}
      - {<<: *gracemont_hybrid, formula: 5 * cycles - frontend - backend - retiring}
      - {<<: *crestmont_alone, formula: bad_speculation}
      - {<<: *crestmont_hybrid, formula: bad_speculation}
      - {<<: *crestmont_low_power, formula: bad_speculation}
      - {<<: *skymont, when: *from_lion_cove, formula: bad_speculation}
      - {<<: *darkmont_alone, formula: bad_speculation}
      - {<<: *zen_pipeline, when: *from_zen4, formula: dispatched - retiring}
      - {<<: *neoverse, formula: (1 - retired / issued) * (8 * cycles - stalled) + 32 * mispredicts}
      - <<: *neoverse
        when: *neoverse_n2_from_r0p3
        formula: (1 - retired / issued) * (5 * cycles - stalled) + 20 * mispredicts
      - <<: *neoverse
        when: *neoverse_n2
        formula: (1 - retired / issued) * (6 * cycles - stalled) + 20 * mispredicts
      - <<: *neoverse
        when: *neoverse_n3
        formula: (1 - retired / issued) * (5 * cycles - stalled) + 5 * flushing
      - <<: *neoverse
        when: *neoverse_v3
        formula: (1 - retired / issued) * (10 * cycles - stalled) + 10 * flushing
  topdown_frontend_bound_slots:
    help: Slots left empty because the front end had no operation ready
    otherwise: *no_slots
    variants:
      - {when: *sandy_bridge_to_skylake, events: *four_wide_events, formula: frontend}
      - {<<: *shares, when: *ice_lake, formula: frontend - old_dropped}
      - {<<: *general, when: *ice_lake, formula: old_frontend - old_dropped}
      - {<<: *shares, when: *golden_cove, formula: frontend - dropped}
      - {<<: *general, when: *golden_cove, formula: old_frontend - dropped}
      - {<<: *shares, when: *uncorrected, formula: frontend}
      - {<<: *general, when: *uncorrected, formula: frontend}
      - {<<: *gracemont_alone, formula: frontend}
      - {<<: *gracemont_hybrid, formula: frontend}
      - {<<: *crestmont_alone, formula: frontend}
      - {<<: *crestmont_hybrid, formula: frontend}
      - {<<: *crestmont_low_power, formula: frontend}
      - {<<: *skymont, when: *from_lion_cove, formula: frontend}
      - {<<: *darkmont_alone, formula: frontend}
      - {<<: *zen_pipeline, when: *from_zen4, formula: frontend}
      - {<<: *neoverse, when: *neoverse_v1, formula: frontend - 32 * mispredicts}
      - {<<: *neoverse, when: *neoverse_v2, formula: frontend - 8 * mispredicts}
      - {<<: *neoverse, when: *neoverse_n2_from_r0p3, formula: frontend - 5 * mispredicts}
      - {<<: *neoverse, when: *neoverse_n2, formula: frontend - cycles - 5 * mispredicts}
      - {<<: *neoverse, when: *neoverse_n3, formula: frontend - 5 * flushing}
      - {<<: *neoverse, when: *neoverse_v3, formula: frontend - 10 * flushing}
  topdown_backend_bound_slots:
    help: Slots left empty because the back end could take no more
    otherwise: *no_slots
    variants:
      - {<<: *four_wide, when: *skylake, formula: 4 * cycles - frontend - issued - 4 * recovery}
      - <<: *four_wide_smt
        when: *skylake
        formula: 2 * core_cycles - frontend - issued - 2 * core_recovery
      - <<: *four_wide
        when: *sandy_bridge_to_broadwell
        formula: 4 * cycles - frontend - issued - 4 * old_recovery
      - <<: *four_wide_smt
        when: *sandy_bridge_to_broadwell
        formula: 2 * core_cycles - frontend - issued - 2 * old_core_recovery
      - {<<: *shares, when: *ice_lake, formula: backend + 5 * clears}
      - {<<: *general, when: *ice_lake, formula: backend + 5 * clears}
      - {<<: *shares, when: [*golden_cove, *uncorrected], formula: backend}
      - {<<: *general, when: [*golden_cove, *uncorrected], formula: backend}
      - {<<: *gracemont_alone, formula: backend}
      - {<<: *gracemont_hybrid, formula: backend}
      - {<<: *crestmont_alone, formula: backend}
      - {<<: *crestmont_hybrid, formula: backend}
      - {<<: *crestmont_low_power, formula: backend}
      - {<<: *skymont, when: *from_lion_cove, formula: backend}
      - {<<: *darkmont_alone, formula: backend}
      - {<<: *zen_pipeline, when: *from_zen4, formula: backend}
      - {<<: *neoverse, when: [*neoverse_v1, *neoverse_n3, *neoverse_v3], formula: backend}
      - {<<: *neoverse, when: *neoverse_v2, formula: backend - 24 * mispredicts}
      - {<<: *neoverse, when: *neoverse_n2, formula: backend - 15 * mispredicts}
metrics: &topdown_metrics
  topdown_retiring_ratio:
    formula: topdown_retiring_slots / topdown_slots
    help: The share of slots that did useful work
  topdown_bad_speculation_ratio:
    formula: topdown_bad_speculation_slots / topdown_slots
    help: The share of slots lost to bad speculation
  topdown_frontend_bound_ratio:
    formula: topdown_frontend_bound_slots / topdown_slots
    help: The share of slots lost waiting for the front end
  topdown_backend_bound_ratio:
    formula: topdown_backend_bound_slots / topdown_slots
    help: The share of slots lost waiting for the back end
