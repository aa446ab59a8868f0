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
      - {when: *pentium4, event: r4a00020000000005/name=REPLAY_EVENT.DTLB_ALL_MISS/}
      - {when: *core2, event: r0108/name=DTLB_MISSES.ANY/}
      - {when: *bonnell, event: r0708/name=DATA_TLB_MISSES.DTLB_MISS/}
      - {when: *nehalem, event: r0249/name=DTLB_MISSES.WALK_COMPLETED/}
      - when: *sandy_bridge
        sum:
          r0208/name=DTLB_LOAD_MISSES.WALK_COMPLETED/: 1
          r0249/name=DTLB_STORE_MISSES.WALK_COMPLETED/: 1
      - when: *ivy_bridge
        sum:
          r8208/name=DTLB_LOAD_MISSES.WALK_COMPLETED/: 1
          r0249/name=DTLB_STORE_MISSES.WALK_COMPLETED/: 1
      - when: &older_codes
          [*haswell, *broadwell, *skylake, *ice_lake, *tremont, *gracemont, *crestmont, *darkmont]
        sum: &older_walks
          r0e08/name=DTLB_LOAD_MISSES.WALK_COMPLETED/: 1
          r0e49/name=DTLB_STORE_MISSES.WALK_COMPLETED/: 1
      - when: &older_codes_on_e_cores [*alder_lake, *meteor_lake, *lunar_lake, *panther_lake]
        pmu: [cpu_atom, cpu_lowpower]
        sum: *older_walks
      - when: [*golden_cove, *from_lion_cove]
        pmu: *p_cores
        sum:
          r0e12/name=DTLB_LOAD_MISSES.WALK_COMPLETED/: 1
          r0e13/name=DTLB_STORE_MISSES.WALK_COMPLETED/: 1
      - {when: [*zen1, *zen2, *zen3], event: rf045/name=l2_dtlb_misses/}
      - {when: [*zen4, *zen5], event: rf045/name=ls_l1_d_tlb_miss.all_l2_miss/}
      - {when: *zen6, event: rf045/name=ls_l1_d_tlb_miss.l2_miss_all/}
      - {when: *arm, event: dtlb_walk}
  itlb_misses:
    help: Instruction fetches that missed every level of the TLB
    otherwise: pmcd knows no event for the instruction TLB of this core
    variants:
      - {when: *p6, event: r0085/name=ITLB_MISS/}
      - {when: *pentium4, event: iTLB-load-misses}
      - {when: *core2, event: r1282/name=ITLB.MISSES/}
      - {when: *bonnell, event: r0282/name=ITLB.MISSES/}
      - when: [*nehalem, *sandy_bridge, *ivy_bridge]
        event: r0285/name=ITLB_MISSES.WALK_COMPLETED/
      - {when: *older_codes, event: r0e85/name=ITLB_MISSES.WALK_COMPLETED/}
      - when: *older_codes_on_e_cores
        pmu: [cpu_atom, cpu_lowpower]
        event: r0e85/name=ITLB_MISSES.WALK_COMPLETED/
      - when: [*golden_cove, *from_lion_cove]
        pmu: *p_cores
        event: r0e11/name=ITLB_MISSES.WALK_COMPLETED/
      - {when: [*zen1, *zen2, *zen3], event: r0785/name=l2_itlb_misses/}
      - {when: *from_zen4, event: r0f85/name=bp_l1_tlb_miss_l2_tlb_miss.all/}
      - {when: *arm, event: itlb_walk}
metrics:
  dtlb_mpki:
    formula: 1000 * dtlb_misses / instructions
    help: Data TLB misses per 1,000 instructions
  itlb_mpki:
    formula: 1000 * itlb_misses / instructions
    help: Instruction TLB misses per 1,000 instructions
