# Misses in the level 1, level 2 and last-level caches
#
# Intel and AMD codes: cache.json (Zen 5: l2-cache.json, load-store.json) in pmu-events/x86/MODEL,
# and the L2 sum is all_l2_cache_misses in its recommended.json. P6, Core 2 and Pentium 4:
# events/intel/p6.c and p4.c, and the built-in tables. Arm: pmu-
# events/arm64/arm/neoverse-*/metrics.json.
events: [instructions]
counters:
  l1d_misses:
    help: Lines brought into the level 1 data cache, by loads, stores and prefetches
    otherwise: pmcd knows no event for all fills of the level 1 data cache of this core
    variants:
      - {when: *p6, event: r0045}       # DCU_LINES_IN
      - {when: *core2, event: r0f45}    # L1D_REPL
      - {when: *bonnell, event: r0840}  # L1D_CACHE.REPL
      - when: [*nehalem, *sandy_bridge_to_skylake, *ice_lake, *golden_cove]
        pmu: *p_cores
        event: r0151                    # L1D.REPLACEMENT
      - {when: *zen2, event: rc860}     # requests to L2 after a data cache miss: events/amd/core.c
      - {when: [*zen3, *zen4, *zen5], event: rff44}  # ls_any_fills_from_sys.all
      - {when: *arm, event: l1d_cache_refill}
  l2_misses:
    help: Requests that missed the level 2 cache, prefetches included
    otherwise: pmcd knows no event for all misses in the level 2 cache of this core
    variants:
      - {when: *p6, event: r012e}                   # L2_RQSTS, invalid state
      - {when: *pentium4, event: r120a000000000000} # BSQ_CACHE_REFERENCE, L2 read and write misses
      - {when: [*core2, *bonnell], event: r712e}    # L2_RQSTS.SELF.ANY.I_STATE
      - {when: *nehalem, event: raa24}              # L2_RQSTS.MISS
      # These have no L2_RQSTS.MISS. L2_LINES_IN.ALL counts the line that each miss brings in.
      - {when: [*sandy_bridge, *ivy_bridge], event: r07f1}
      - {when: *ice_lake_server, event: r1ff1}
      - when: [*haswell, *broadwell, *skylake, *ice_lake_client, *golden_cove]
        pmu: *p_cores
        event: r3f24                                # L2_RQSTS.MISS
      - {when: *tremont, event: r0124}              # L2_REQUEST.MISS
      # l2_cache_req_stat.ic_dc_miss_in_l2 + l2_pf_miss_l2_hit_l3 + l2_pf_miss_l2_l3
      - {when: [*zen2, *zen3, *zen4], sum: {r0964: 1, rff71: 1, rff72: 1}}
      - {when: *zen5, sum: {r0964: 1, r1f71: 1, r1f72: 1}}
      - {when: *arm, event: l2d_cache_refill}
  # Linux's generic events are the level 2 cache on Zen and the level 1 cache on Arm, and on a
  # Pentium 4 its "references" are hits.
  llc_references:
    help: Requests from this core to the last-level cache (on Arm, reads)
    otherwise: &no_llc >
      this core has no event for the last-level cache; on AMD, count the amd_l3 PMU in a group
      with scope uncore
    variants:
      - {when: *intel_family6, event: cache-references}
      - {when: *zen5, event: r10000de65}  # l2_fill_rsp_src.all
      - {when: *arm, event: ll_cache_rd}
  llc_misses:
    help: Requests from this core that missed the last-level cache (on Arm, reads)
    otherwise: *no_llc
    variants:
      - {when: *intel_family6, event: cache-misses}
      - {when: *zen5, event: r10000dc65}  # the same without local_ccx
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
