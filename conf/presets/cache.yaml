# Misses in the level 1, level 2 and last-level caches
#
# Intel and AMD: the cache files in pmu-events/x86/MODEL; AMD's sum for level 2 is its metric
# all_l2_cache_misses. P6, Core 2 and Pentium 4: events/intel/p6.c and p4.c, and the built-in
# tables. Arm: pmu-events/arm64/arm/neoverse-*/metrics.json.
events: [instructions]
counters:
  l1d_misses:
    help: Lines brought into the level 1 data cache, by loads, stores and prefetches
    otherwise: pmcd knows no event for all fills of the level 1 data cache of this core
    variants:
      - {when: *p6, event: r0045/name=DCU_LINES_IN/}
      - {when: *core2, event: r0f45/name=L1D_REPL/}
      - {when: *bonnell, event: r0840/name=L1D_CACHE.REPL/}
      - {when: *nehalem, event: r0151/name=L1D.REPL/}
      - when: [*sandy_bridge_to_skylake, *ice_lake, *golden_cove]
        pmu: *p_cores
        event: r0151/name=L1D.REPLACEMENT/
      # Their L1D.REPLACEMENT also counts the fills of a level 0.
      - {when: *from_lion_cove, pmu: *p_cores, event: r0451/name=L1D.L1_REPLACEMENT/}
      - {when: [*zen1, *zen2], event: rc860/name=l2_cache_accesses_from_dc_misses/}
      - {when: *zen3, event: rff44/name=l1_data_cache_fills_all/}
      - {when: *from_zen4, event: rff44/name=ls_any_fills_from_sys.all/}
      - {when: *arm, event: l1d_cache_refill}
  l2_misses:
    help: Requests that missed the level 2 cache, prefetches included
    otherwise: pmcd knows no event for all misses in the level 2 cache of this core
    variants:
      - {when: *p6, event: "r012e/name=L2_RQSTS:I/"}
      - when: *pentium4
        event: r120a000000000000/name=BSQ_CACHE_REFERENCE:RD_2NDL_MISS:WR_2NDL_MISS/
      - {when: *core2, event: "r712e/name=L2_RQSTS:SELF:ANY:I_STATE/"}
      - {when: *bonnell, event: r712e/name=L2_RQSTS.SELF.ANY.I_STATE/}
      - {when: *nehalem, event: raa24/name=L2_RQSTS.MISS/}
      # These have no L2_RQSTS.MISS, but count the line that each miss brings in.
      - {when: [*sandy_bridge, *ivy_bridge], event: r07f1/name=L2_LINES_IN.ALL/}
      - {when: *ice_lake_server, event: r1ff1/name=L2_LINES_IN.ALL/}
      - when: [*haswell, *broadwell, *skylake, *ice_lake_client, *golden_cove, *from_lion_cove]
        pmu: *p_cores
        event: r3f24/name=L2_RQSTS.MISS/
      - {when: [*tremont, *gracemont, *crestmont], event: &atom_l2 r0124/name=L2_REQUEST.MISS/}
      - when: [*alder_lake, *meteor_lake, *lunar_lake]
        pmu: [cpu_atom, cpu_lowpower]
        event: *atom_l2
      - {when: *darkmont, event: &darkmont_l2 r10000007f24/name=L2_REQUEST.MISS/}
      - {when: *panther_lake, pmu: cpu_atom, event: *darkmont_l2}
      - when: [*zen1, *zen2, *zen3]
        sum: &early_zen_l2
          r0964/name=l2_cache_req_stat.ic_dc_miss_in_l2/: 1
          rff71/name=l2_pf_miss_l2_hit_l3/: 1
          rff72/name=l2_pf_miss_l2_l3/: 1
      - when: *zen4
        sum:
          r0964/name=l2_cache_req_stat.ic_dc_miss_in_l2/: 1
          rff71/name=l2_pf_miss_l2_hit_l3.all/: 1
          rff72/name=l2_pf_miss_l2_l3.all/: 1
      - when: [*zen5, *zen6]
        sum:
          r0964/name=l2_cache_req_stat.ic_dc_miss_in_l2/: 1
          r1f71/name=l2_pf_miss_l2_hit_l3.l2_hwpf/: 1
          r1f72/name=l2_pf_miss_l2_l3.l2_hwpf/: 1
      - {when: *arm, event: l2d_cache_refill}
  # Linux's generic events are the level 2 cache on Zen and the level 1 cache on Arm, and on a
  # Pentium 4 its "references" are hits.
  #
  # Zen 2 to 4 tell where the fills of level 1 came from, and where level 2's own prefetches did.
  # The umask 0xdc is every source outside the core's complex, and 0xde adds the complex's cache.
  # On Zen 4, 0x1f leaves out the prefetches of level 1, which are among its fills.
  llc_references:
    help: Requests from this core to the last-level cache (on Arm, reads)
    otherwise: &no_llc >
      this core has no event for the last-level cache; on AMD, count the amd_l3 PMU in a group
      with scope l3
    variants:
      - {when: *intel, event: cache-references}
      - {when: [*zen2, *zen3], sum: *early_zen_l2}
      - when: *zen4
        sum:
          rde44/name=ls_any_fills_from_sys:u0xde/: 1
          r1f71/name=l2_pf_miss_l2_hit_l3:u0x1f/: 1
          r1f72/name=l2_pf_miss_l2_l3:u0x1f/: 1
      - {when: [*zen5, *zen6], event: r10000de65/name=l2_fill_rsp_src.all/}
      - {when: *arm, event: ll_cache_rd}
  llc_misses:
    help: Requests from this core that missed the last-level cache (on Arm, reads)
    otherwise: *no_llc
    variants:
      - {when: *intel, event: cache-misses}
      # Software prefetches would take a sixth counter, which the NMI watchdog has.
      - when: *zen2
        sum:
          r5843/name=ls_refills_from_sys:u0x58/: 1
          r585a/name=ls_hw_pf_dc_fill:u0x58/: 1
          rff72/name=l2_pf_miss_l2_l3/: 1
      - when: *zen3
        sum:
          r5c44/name=ls_any_fills_from_sys:u0x5c/: 1
          rff72/name=l2_pf_miss_l2_l3/: 1
      - when: *zen4
        sum:
          rdc44/name=ls_any_fills_from_sys:u0xdc/: 1
          r1f72/name=l2_pf_miss_l2_l3:u0x1f/: 1
      - {when: [*zen5, *zen6], event: "r10000dc65/name=l2_fill_rsp_src:u0xdc/"}
      - {when: *arm, event: ll_cache_miss_rd}
metrics:
  llc_miss_ratio:
    formula: llc_misses / llc_references
    help: The share of requests to the last-level cache that missed
  l1d_mpki:
    formula: 1000 * l1d_misses / instructions
    help: Level 1 data cache misses per 1,000 instructions
  l2_mpki:
    formula: 1000 * l2_misses / instructions
    help: Level 2 cache misses per 1,000 instructions
  llc_mpki:
    formula: 1000 * llc_misses / instructions
    help: Last-level cache misses per 1,000 instructions
