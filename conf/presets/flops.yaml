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
      - {when: *p6_before_sse, event: r00c1/name=FLOPS/}
      - when: [*core2, *bonnell]
        sum:
          r01ca/name=SIMD_COMP_INST_RETIRED.PACKED_SINGLE/: 4
          r02ca/name=SIMD_COMP_INST_RETIRED.SCALAR_SINGLE/: 1
          r04ca/name=SIMD_COMP_INST_RETIRED.PACKED_DOUBLE/: 2
          r08ca/name=SIMD_COMP_INST_RETIRED.SCALAR_DOUBLE/: 1
      - when: [*broadwell, *skylake_client, *alder_lake, *meteor_lake]
        pmu: *p_cores
        sum:
          <<: &up_to_4_lanes
            r03c7/name=FP_ARITH_INST_RETIRED.SCALAR/: 1
            r04c7/name=FP_ARITH_INST_RETIRED.128B_PACKED_DOUBLE/: 2
            r18c7/name=FP_ARITH_INST_RETIRED.4_FLOPS/: 4
          r20c7/name=FP_ARITH_INST_RETIRED.256B_PACKED_SINGLE/: 8
      - when: [*skylake_server, *ice_lake]
        sum: &avx512
          <<: *up_to_4_lanes
          # This is 8_FLOPS, to which Skylake's files give the code of 4_FLOPS.
          r60c7/name=FP_ARITH_INST_RETIRED:u0x60/: 8
          r80c7/name=FP_ARITH_INST_RETIRED.512B_PACKED_SINGLE/: 16
      - when: *rapids
        sum:
          <<: *avx512
          r01cf/name=FP_ARITH_INST_RETIRED2.SCALAR_HALF/: 1
          r02cf/name=FP_ARITH_INST_RETIRED2.COMPLEX_SCALAR_HALF/: 2
          r04cf/name=FP_ARITH_INST_RETIRED2.128B_PACKED_HALF/: 8
          r08cf/name=FP_ARITH_INST_RETIRED2.256B_PACKED_HALF/: 16
          r10cf/name=FP_ARITH_INST_RETIRED2.512B_PACKED_HALF/: 32
      # Nova Lake's file lacks the events for half precision, so its sum would be too low.
      - when: [*lunar_lake, *panther_lake]
        pmu: *p_cores
        sum:
          r03c7/name=FP_ARITH_OPS_RETIRED.SCALAR/: 1
          r04c7/name=FP_ARITH_OPS_RETIRED.128B_PACKED_DOUBLE/: 2
          r18c7/name=FP_ARITH_OPS_RETIRED.4_FLOPS/: 4
          r20c7/name=FP_ARITH_OPS_RETIRED.256B_PACKED_SINGLE/: 8
      - {when: [*crestmont, *darkmont], event: &atom_flops r03c8/name=FP_FLOPS_RETIRED.ALL/}
      - when: [*meteor_lake, *lunar_lake, *panther_lake]
        pmu: [cpu_atom, cpu_lowpower]
        event: *atom_flops
      - {when: [*zen1, *zen2, *zen3], event: rff03/name=fp_ret_sse_avx_ops.all/}
      - {when: *zen4, event: r1f03/name=fp_ret_sse_avx_ops.all/}
      - {when: [*zen5, *zen6], event: r0f03/name=fp_ret_sse_avx_ops.all/}
