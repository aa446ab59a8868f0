# Where the pipeline's slots go: retiring, bad speculation, front end or back end
#
# Formulas: tma_retiring and its siblings in pmu-events/x86/MODEL/*-metrics.json, and
# pmu-events/x86/amdzen4/pipeline.json and amdzen5/pipeline.json. The events `slots` and `topdown-*`
# are those of events/intel/core.c.
#
# Sandy Bridge to Skylake:
#   r010e  UOPS_ISSUED.ANY                r02c2  UOPS_RETIRED.RETIRE_SLOTS
#   r019c  IDQ_UOPS_NOT_DELIVERED.CORE    r010d, r0100030d  INT_MISC.RECOVERY_CYCLES
# With SMT their slots belong to the core. Each thread then counts half of the core's cycles (0x20
# in the third byte is "any thread"), which is right only in the sum over both: scope system.
#
# Ice Lake and later:
#   r100d, r10ad  INT_MISC.UOP_DROPPING   r0104010d  INT_MISC.CLEARS_COUNT
# The `topdown-*` events are 8-bit shares, which Linux starts afresh only when it reads them on a
# CPU. For a task or a cgroup that sleeps they would lag, so general counters are used there:
#   r01a4  TOPDOWN.SLOTS_P                r02a4  TOPDOWN.BACKEND_BOUND_SLOTS
#   r02c2  UOPS_RETIRED.SLOTS             r019c  IDQ_UOPS_NOT_DELIVERED.CORE
#
# E-cores:
#   r0071  TOPDOWN_FE_BOUND.ALL           r0073  TOPDOWN_BAD_SPECULATION.ALL
#   r0074  TOPDOWN_BE_BOUND.ALL           r00c2, r0072  TOPDOWN_RETIRING.ALL
#
# Zen, where the slots that went to the other thread of the core are left out of the total:
#   r07aa  de_src_op_disp.all             r00c1  ex_ret_ops
#   r1000001a0, r100001ea0, r1000060a0  de_no_dispatch_per_slot: front end, back end, other thread
#
# Neoverse: pmu-events/arm64/sbsa.json and arm/neoverse-*/metrics.json, with the number of slots
# from Arm's telemetry specifications. Its other two shares multiply events, so they are no sums.
counters:
  topdown_slots:
    help: Slots in which the core could have started an operation
    otherwise: &no_slots >
      top-down needs Sandy Bridge, Zen 4 or later, and Neoverse V1, N2 and V2 give only the front
      and back end; up to Skylake with SMT on, it also needs scope system, as the two threads of
      a core share their slots
    variants:
      - {when: *sandy_bridge_to_skylake, smt: false, sum: {cycles: 4}}
      - {when: *sandy_bridge_to_skylake, smt: true, scope: system, sum: {r20003c: 2}}
      - {when: *alder_lake, pmu: cpu_atom, sum: {cycles: 5}}
      - {when: *gracemont, sum: {cycles: 5}}
      - {when: *meteor_lake, pmu: cpu_atom, sum: {cycles: 6}}
      - {when: *crestmont, sum: {cycles: 6}}
      - when: &with_slots [*ice_lake, *golden_cove, *lunar_lake]
        pmu: *p_cores
        scope: &cpus [cpu, system]
        event: slots
      - when: *with_slots
        pmu: *p_cores
        scope: &work [thread, pool, process, cgroup]
        event: r01a4
      - {when: *zen4, sum: {cycles: 6, r1000060a0: -1}}
      - {when: *zen5, sum: {cycles: 8, r1000060a0: -1}}
      - {when: [*neoverse_v1, *neoverse_v2], sum: {cycles: 8}}
      - {when: *neoverse_n2, sum: {cycles: 5}}
  topdown_retiring_slots:
    help: Slots that did useful work
    otherwise: *no_slots
    variants:
      - {when: *sandy_bridge_to_skylake, event: r02c2}
      - {when: *alder_lake, pmu: cpu_atom, event: r00c2}
      - {when: *gracemont, event: r00c2}
      - {when: *meteor_lake, pmu: cpu_atom, event: r0072}
      - {when: *crestmont, event: r0072}
      - {when: *with_slots, pmu: *p_cores, scope: *cpus, event: topdown-retiring}
      - {when: *with_slots, pmu: *p_cores, scope: *work, event: r02c2}
      - {when: [*zen4, *zen5], event: r00c1}
  topdown_bad_speculation_slots:
    help: Slots lost to work that was thrown away, and to recovering from it
    otherwise: *no_slots
    variants:
      - {when: *sandy_bridge_to_broadwell, smt: false, sum: {r010e: 1, r02c2: -1, r0100030d: 4}}
      - when: *sandy_bridge_to_broadwell
        smt: true
        scope: system
        sum: {r010e: 1, r02c2: -1, r0120030d: 2}
      - {when: *skylake, smt: false, sum: {r010e: 1, r02c2: -1, r010d: 4}}
      - {when: *skylake, smt: true, scope: system, sum: {r010e: 1, r02c2: -1, r20010d: 2}}
      - {when: *alder_lake, pmu: cpu_atom, sum: &rest {cycles: 5, r0071: -1, r0074: -1, r00c2: -1}}
      - {when: *gracemont, sum: *rest}
      - {when: *meteor_lake, pmu: cpu_atom, event: r0073}
      - {when: *crestmont, event: r0073}
      - {when: *ice_lake, scope: *cpus, sum: {topdown-bad-spec: 1, r100d: 1, r0104010d: -5}}
      - when: *ice_lake
        scope: *work
        sum: {r01a4: 1, r02c2: -1, r019c: -1, r02a4: -1, r100d: 1, r0104010d: -5}
      - {when: *golden_cove, pmu: *p_cores, scope: *cpus, sum: {topdown-bad-spec: 1, r10ad: 1}}
      - when: *golden_cove
        pmu: *p_cores
        scope: *work
        sum: {r01a4: 1, r02c2: -1, r019c: -1, r02a4: -1, r10ad: 1}
      - {when: *lunar_lake, pmu: *p_cores, scope: *cpus, event: topdown-bad-spec}
      - when: *lunar_lake
        pmu: *p_cores
        scope: *work
        sum: {r01a4: 1, r02c2: -1, r019c: -1, r02a4: -1}
      - {when: [*zen4, *zen5], sum: {r07aa: 1, r00c1: -1}}
  topdown_frontend_bound_slots:
    help: Slots left empty because the front end had no operation ready
    otherwise: *no_slots
    variants:
      - {when: *sandy_bridge_to_skylake, event: r019c}
      - {when: [*alder_lake, *meteor_lake], pmu: cpu_atom, event: r0071}
      - {when: [*gracemont, *crestmont], event: r0071}
      - {when: *ice_lake, scope: *cpus, sum: {topdown-fe-bound: 1, r100d: -1}}
      - {when: *ice_lake, scope: *work, sum: {r019c: 1, r100d: -1}}
      - {when: *golden_cove, pmu: *p_cores, scope: *cpus, sum: {topdown-fe-bound: 1, r10ad: -1}}
      - {when: *golden_cove, pmu: *p_cores, scope: *work, sum: {r019c: 1, r10ad: -1}}
      - {when: *lunar_lake, pmu: *p_cores, scope: *cpus, event: topdown-fe-bound}
      - {when: *lunar_lake, pmu: *p_cores, scope: *work, event: r019c}
      - {when: [*zen4, *zen5], event: r1000001a0}
      - {when: *neoverse_v1, sum: {stall_slot_frontend: 1, br_mis_pred: -32}}
      - {when: *neoverse_v2, sum: {stall_slot_frontend: 1, br_mis_pred: -8}}
      - {when: *neoverse_n2_from_r0p3, sum: {stall_slot_frontend: 1, br_mis_pred: -5}}
      # Earlier revisions count one slot too many in each cycle.
      - {when: *neoverse_n2, sum: {stall_slot_frontend: 1, cycles: -1, br_mis_pred: -5}}
  topdown_backend_bound_slots:
    help: Slots left empty because the back end could take no more
    otherwise: *no_slots
    variants:
      - when: *sandy_bridge_to_broadwell
        smt: false
        sum: {cycles: 4, r019c: -1, r010e: -1, r0100030d: -4}
      - when: *sandy_bridge_to_broadwell
        smt: true
        scope: system
        sum: {r20003c: 2, r019c: -1, r010e: -1, r0120030d: -2}
      - {when: *skylake, smt: false, sum: {cycles: 4, r019c: -1, r010e: -1, r010d: -4}}
      - when: *skylake
        smt: true
        scope: system
        sum: {r20003c: 2, r019c: -1, r010e: -1, r20010d: -2}
      - {when: [*alder_lake, *meteor_lake], pmu: cpu_atom, event: r0074}
      - {when: [*gracemont, *crestmont], event: r0074}
      - {when: *ice_lake, scope: *cpus, sum: {topdown-be-bound: 1, r0104010d: 5}}
      - {when: *ice_lake, scope: *work, sum: {r02a4: 1, r0104010d: 5}}
      - when: &later_cores [*golden_cove, *lunar_lake]
        pmu: *p_cores
        scope: *cpus
        event: topdown-be-bound
      - {when: *later_cores, pmu: *p_cores, scope: *work, event: r02a4}
      - {when: [*zen4, *zen5], event: r100001ea0}
      - {when: *neoverse_v1, event: stall_slot_backend}
      - {when: *neoverse_v2, sum: {stall_slot_backend: 1, br_mis_pred: -24}}
      - {when: *neoverse_n2, sum: {stall_slot_backend: 1, br_mis_pred: -15}}
metrics:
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
