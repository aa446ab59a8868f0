/* As Linux drives them. The counters that each event may use are in constraints.c. */
#include "lib/cpu/designs.h"

/* clang-format off */
static const uint64_t p6[N_GENERIC_CODES] = {0x0079, 0x00c0, 0x0f2e, 0x012e, 0x00c4, 0x00c5};
static const uint64_t netburst[N_GENERIC_CODES] = {0x3000020000000000, 0x4c000a0000000000, 0, 0, 0x38003c0000000000};
static const uint64_t core2[N_GENERIC_CODES] = {0x003c, 0x00c0, 0x4f2e, 0x412e, 0x00c4, 0x00c5, 0x013c};
static const uint64_t nehalem[N_GENERIC_CODES] = {0x003c, 0x01c0, 0x4f2e, 0x412e, 0x04c4, 0, 0x013c};
static const uint64_t zen[N_GENERIC_CODES] = {0x0076, 0x00c0, 0, 0, 0x00c2, 0x00c3};

/* Linux moves an offcore event to the other register when its own is taken. */
#define OFFCORE(first, second) {first, REGISTER_OFFCORE_BOTH}, {second, REGISTER_OFFCORE_BOTH}
#define LDLAT(code) {code, REGISTER_LDLAT}
#define FRONTEND(code) {code, REGISTER_FRONTEND}

const struct cpu_design cpu_designs[N_DESIGNS] = {
	[DESIGN_P6] = {
		.features = CPU_BEFORE_ARCHITECTURAL | CPU_PEBS_LISTED | CPU_REFERENCE_ONLY_FIXED |
			    CPU_NO_EVENT_FILES,
		.table = TABLE_P6,
		.generic_codes = p6,
	},
	[DESIGN_NETBURST] = {
		.features = CPU_BEFORE_ARCHITECTURAL | CPU_ESCR | CPU_PEBS_LISTED |
			    CPU_REFERENCE_ONLY_FIXED | CPU_NO_EVENT_FILES,
		.table = TABLE_NETBURST,
		.generic_codes = netburst,
	},
	[DESIGN_YONAH] = {
		.features = CPU_REFERENCE_ONLY_FIXED | CPU_NO_EVENT_FILES,
	},
	[DESIGN_CORE2] = {
		.features = CPU_PEBS_LISTED | CPU_PEBS_ON_FIRST_COUNTER | CPU_REFERENCE_ONLY_FIXED |
			    CPU_BRANCH_RECORDS | CPU_NO_EVENT_FILES,
		.table = TABLE_CORE2,
		.generic_codes = core2,
	},
	[DESIGN_NEHALEM] = {
		.features = CPU_NARROW_OFFCORE | CPU_PEBS_LISTED | CPU_REFERENCE_ONLY_FIXED |
			    CPU_L1D_MISSES_ON_TWO | CPU_BRANCH_RECORDS | CPU_MAY_LACK_BRANCH_MISSES,
		.table = TABLE_NEHALEM,
		.generic_codes = nehalem,
		.extra_registers = {{0x01b7, REGISTER_OFFCORE_0}, LDLAT(0x100b)},
	},
	[DESIGN_WESTMERE] = {
		.features = CPU_NARROW_OFFCORE | CPU_REFERENCE_ONLY_FIXED | CPU_L1D_MISSES_ON_TWO |
			    CPU_BRANCH_RECORDS | CPU_NO_QUEUE_FULL_EVENT,
		.generic_codes = nehalem,
		.extra_registers = {OFFCORE(0x01b7, 0x01bb), LDLAT(0x100b)},
	},
	[DESIGN_SANDY_BRIDGE] = {
		.features = CPU_REFERENCE_ONLY_FIXED | CPU_BRANCH_RECORDS | CPU_CORRUPTS_SIBLING,
		.extra_registers = {OFFCORE(0x01b7, 0x01bb), LDLAT(0x01cd)},
	},
	[DESIGN_HASWELL] = {
		.features = CPU_TRANSACTION_BITS | CPU_REFERENCE_ONLY_FIXED | CPU_BRANCH_RECORDS,
		.extra_registers = {OFFCORE(0x01b7, 0x01bb), LDLAT(0x01cd)},
	},
	[DESIGN_SKYLAKE] = {
		.features = CPU_TRANSACTION_BITS | CPU_REFERENCE_ONLY_FIXED | CPU_BRANCH_RECORDS,
		.extra_registers = {OFFCORE(0x01b7, 0x01bb), LDLAT(0x01cd), FRONTEND(0x01c6)},
	},
	[DESIGN_ICE_LAKE] = {
		.features = CPU_TRANSACTION_BITS | CPU_PEBS_ON_FIXED | CPU_REFERENCE_ONLY_FIXED |
			    CPU_CACHE_EVENTS_ON_FOUR | CPU_BRANCH_RECORDS,
		.extra_registers = {OFFCORE(0x01b7, 0x01bb), LDLAT(0x01cd), FRONTEND(0x01c6)},
	},
	[DESIGN_GOLDEN_COVE] = {
		.features = CPU_TRANSACTION_BITS | CPU_PEBS_ON_FIXED | CPU_CACHE_EVENTS_ON_FOUR |
			    CPU_BRANCH_RECORDS,
		.extra_registers = {OFFCORE(0x012a, 0x012b), LDLAT(0x01cd), FRONTEND(0x01c6),
				    FRONTEND(0x02c6), FRONTEND(0x03c6), FRONTEND(0x40ad), FRONTEND(0x04c2)},
	},
	[DESIGN_LION_COVE] = {
		.features = CPU_TRANSACTION_BITS | CPU_PEBS_ON_FIXED | CPU_BRANCH_RECORDS,
		.extra_registers = {OFFCORE(0x012a, 0x012b), LDLAT(0x01cd),
				    FRONTEND(0x02c6), FRONTEND(0x03c6), FRONTEND(0x40ad), FRONTEND(0x04c2)},
		.general_in_hybrid = 10,
	},
	/* It has four offcore registers, of which pmcd plans with two. */
	[DESIGN_PANTHER_COVE] = {
		.features = CPU_TRANSACTION_BITS | CPU_PEBS_ON_FIXED | CPU_BRANCH_RECORDS,
		.extra_registers = {OFFCORE(0x012a, 0x022a), LDLAT(0x01cd),
				    FRONTEND(0x02c6), FRONTEND(0x03c6), FRONTEND(0x40ad), FRONTEND(0x04c2)},
	},
	/* Linux turns its branch records off on early steppings, so the models have that feature. */
	[DESIGN_BONNELL] = {
		.features = CPU_PEBS_LISTED | CPU_PEBS_ON_FIRST_COUNTER | CPU_REFERENCE_ONLY_FIXED,
		.table = TABLE_ATOM,
		.generic_codes = core2,
	},
	[DESIGN_LATER_ATOM] = {
		.features = CPU_PEBS_ON_FIXED | CPU_NO_PERF_METRICS | CPU_BRANCH_RECORDS,
		.extra_registers = {OFFCORE(0x01b7, 0x02b7), LDLAT(0x05d0)},
	},
	[DESIGN_ZEN1] = {.features = CPU_PAIRED_COUNTERS},
	[DESIGN_ZEN2] = {.features = CPU_PAIRED_COUNTERS, .table = TABLE_ZEN2, .generic_codes = zen},
	[DESIGN_ZEN3] = {.features = CPU_PAIRED_COUNTERS, .table = TABLE_ZEN3, .generic_codes = zen},
	[DESIGN_ZEN4] = {.features = CPU_PAIRED_COUNTERS | CPU_BRANCH_RECORDS, .table = TABLE_ZEN4, .generic_codes = zen},
	[DESIGN_ZEN5] = {.features = CPU_PAIRED_COUNTERS | CPU_BRANCH_RECORDS, .table = TABLE_ZEN5, .generic_codes = zen},
	[DESIGN_ZEN6] = {.features = CPU_PAIRED_COUNTERS | CPU_BRANCH_RECORDS, .generic_codes = zen},
};
/* clang-format on */
