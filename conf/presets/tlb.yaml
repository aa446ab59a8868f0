# Misses in the TLBs that cost a walk of the page tables
#
# Intel codes: virtual-memory.json in pmu-events/x86/MODEL. AMD: l2_dtlb_misses and l2_itlb_misses
# in its recommended.json. P6, Core 2 and Pentium 4: events/intel/p6.c, core.c and p4.c, and
# the built-in tables. Arm: pmu-events/arm64/arm/neoverse-*/metrics.json.
events: [instructions]
counters:
  dtlb_misses:
    help: Loads and stores that missed every level of the TLB
    otherwise: pmcd knows no event for the data TLB of this core
    variants:
      - {when: *pentium4, event: r4a00020000000005}  # REPLAY_EVENT, loads and stores that missed
      - {when: *core2, event: r0108}                 # DTLB_MISSES.ANY
      - {when: *bonnell, event: r0708}               # DATA_TLB_MISSES.DTLB_MISS
      - {when: *nehalem, event: r0249}               # DTLB_MISSES.WALK_COMPLETED
      # DTLB_LOAD_MISSES.WALK_COMPLETED + DTLB_STORE_MISSES.WALK_COMPLETED
      - {when: *sandy_bridge, sum: {r0208: 1, r0249: 1}}
      - {when: *ivy_bridge, sum: {r8208: 1, r0249: 1}}
      - when: &older_codes
          [*haswell, *broadwell, *skylake, *ice_lake, *tremont, *gracemont, *crestmont]
        sum: {r0e08: 1, r0e49: 1}
      - {when: [*golden_cove, *lunar_lake], pmu: *p_cores, sum: {r0e12: 1, r0e13: 1}}
      - {when: [*golden_cove, *lunar_lake], pmu: cpu_atom, sum: {r0e08: 1, r0e49: 1}}
      - {when: *zen, event: rf045}                   # ls_l1_d_tlb_miss.all_l2_miss
      - {when: *arm, event: dtlb_walk}
  itlb_misses:
    help: Instruction fetches that missed every level of the TLB
    otherwise: pmcd knows no event for the instruction TLB of this core
    variants:
      - {when: *p6, event: r0085}                    # ITLB_MISS
      - {when: *pentium4, event: iTLB-load-misses}   # ITLB_REFERENCE, miss
      - {when: *core2, event: r1282}                 # ITLB.MISSES
      - {when: *bonnell, event: r0282}               # ITLB.MISSES
      # ITLB_MISSES.WALK_COMPLETED
      - {when: [*nehalem, *sandy_bridge, *ivy_bridge], event: r0285}
      - {when: *older_codes, event: r0e85}
      - {when: [*golden_cove, *lunar_lake], pmu: *p_cores, event: r0e11}
      - {when: [*golden_cove, *lunar_lake], pmu: cpu_atom, event: r0e85}
      # bp_l1_tlb_miss_l2_tlb_miss
      - {when: [*zen2, *zen3], event: r0785}
      - {when: [*zen4, *zen5], event: r0f85}
      - {when: *arm, event: itlb_walk}
metrics:
  dtlb_mpki:
    formula: 1000 * dtlb_misses / instructions
    help: Data TLB misses per 1,000 instructions
  itlb_mpki:
    formula: 1000 * itlb_misses / instructions
    help: Instruction TLB misses per 1,000 instructions
