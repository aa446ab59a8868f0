# How often branches are mispredicted
#
# Formulas: pmu-events/arm64/arm/neoverse-*/metrics.json, over the events that all CPUs have.
events: [instructions, branches, branch-misses]
metrics:
  branch_miss_ratio:
    formula: branch_misses / branches
    help: The share of branches that were mispredicted
  branch_mpki:
    formula: 1000 * branch_misses / instructions
    help: Mispredicted branches per 1,000 instructions
