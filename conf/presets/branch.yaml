# How often branches are mispredicted
events: [instructions, branches, branch-misses]
metrics:
  branch_miss_ratio: branch_misses / branches
  branch_mpki: 1000 * branch_misses / instructions
