#include "lib/cpu/architectural.h"

#include "lib/cpu/capacity.h"

const struct architectural_event architectural_events[N_ARCHITECTURAL_EVENTS] = {
	[PERF_COUNT_HW_CPU_CYCLES] = {"cycles", 0x003c, FIXED_CYCLES, 1 << 0},
	[PERF_COUNT_HW_INSTRUCTIONS] = {"instructions", 0x00c0, FIXED_INSTRUCTIONS, 1 << 1},
	[PERF_COUNT_HW_BUS_CYCLES] = {"bus_cycles", 0x013c, 0, 1 << 2},
	[PERF_COUNT_HW_CACHE_REFERENCES] = {"llc_references", 0x4f2e, 0, 1 << 3},
	[PERF_COUNT_HW_CACHE_MISSES] = {"llc_misses", 0x412e, 0, 1 << 4},
	[PERF_COUNT_HW_BRANCH_INSTRUCTIONS] = {"branches", 0x00c4, 0, 1 << 5},
	[PERF_COUNT_HW_BRANCH_MISSES] = {"branch_misses", 0x00c5, 0, 1 << 6},
	[PERF_COUNT_HW_REF_CPU_CYCLES] = {"ref_cycles", 0x0300, FIXED_REFERENCE, 0},
};
