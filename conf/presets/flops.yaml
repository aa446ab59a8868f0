# Floating-point operations, with each lane of a vector counted
#
# Intel: tma_info_system_gflops in pmu-events/x86/MODEL/*-metrics.json, with the codes of
# floating-point.json; P6, Core 2 and Atom: the built-in tables. AMD: floating-point.json.
#
# Only events that count at retirement are used. Those of the Pentium 4, Nehalem to Ivy Bridge and
# Arm also count work that is redone or thrown away.
counters:
  fp_operations:
    help: >
      Floating-point operations retired, a fused multiply-add as two; x87 is left out where the
      CPU has SSE
    otherwise: this core has no events from which retired floating-point operations can be added up
    variants:
      - {when: *p6_before_sse, event: r00c1}  # FLOPS
      # SIMD_COMP_INST_RETIRED: packed single, scalar single, packed double, scalar double
      - {when: [*core2, *bonnell], sum: {r01ca: 4, r02ca: 1, r04ca: 2, r08ca: 1}}
      # FP_ARITH_INST_RETIRED, with the umasks of the same number of lanes joined
      - when: [*broadwell, *skylake_client, *alder_lake, *meteor_lake]
        pmu: *p_cores
        sum: {r03c7: 1, r04c7: 2, r18c7: 4, r20c7: 8}
      - when: [*skylake_server, *ice_lake]
        sum: &avx512 {r03c7: 1, r04c7: 2, r18c7: 4, r60c7: 8, r80c7: 16}
      # The same, and half precision from FP_ARITH_INST_RETIRED2
      - {when: *rapids, sum: {<<: *avx512, r01cf: 1, r02cf: 2, r04cf: 8, r08cf: 16, r10cf: 32}}
      # FP_FLOPS_RETIRED.ALL
      - {when: *meteor_lake, pmu: cpu_atom, event: r03c8}
      - {when: *crestmont, event: r03c8}
      # fp_ret_sse_avx_ops.all
      - {when: [*zen2, *zen3], event: rff03}
      - {when: *zen4, event: r1f03}
      - {when: *zen5, event: r0f03}
