# How often branches are mispredicted
events: [instructions]
counters:
  # On Arm, Linux's generic events may count speculative branches, or only the taken ones
  # (drivers/perf/arm_pmuv3.c). pmu-events/arm64/arm/neoverse-*/metrics.json uses these instead.
  branches:
    - {when: *arm, event: br_retired}
    - {event: branches}
  branch_misses:
    - {when: *arm, event: br_mis_pred_retired}
    - {event: branch-misses}
metrics:
  branch_miss_ratio:
    formula: branch_misses / branches
    help: The share of branches that were mispredicted
  branch_mpki:
    formula: 1000 * branch_misses / instructions
    help: Mispredicted branches per 1,000 instructions
