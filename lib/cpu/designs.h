#pragma once

#include <linux/perf_event.h>
#include <stdint.h>

/* Cores whose PMUs are programmed alike. The order means nothing. */
enum design_id {
	DESIGN_UNKNOWN,
	DESIGN_P6,
	DESIGN_NETBURST,
	DESIGN_YONAH,
	DESIGN_CORE2,
	DESIGN_NEHALEM,
	DESIGN_WESTMERE,
	DESIGN_SANDY_BRIDGE,
	DESIGN_HASWELL,
	DESIGN_SKYLAKE,
	DESIGN_ICE_LAKE,
	DESIGN_GOLDEN_COVE,
	DESIGN_LION_COVE,
	DESIGN_PANTHER_COVE,
	DESIGN_BONNELL,
	DESIGN_LATER_ATOM,
	DESIGN_ZEN1,
	DESIGN_ZEN2,
	DESIGN_ZEN3,
	DESIGN_ZEN4,
	DESIGN_ZEN5,
	DESIGN_ZEN6,
	N_DESIGNS,
};

/* What the code asks of a CPU. A design has some, and a model may add more. */
enum cpu_feature {
	CPU_BEFORE_ARCHITECTURAL = 1 << 0, /* CPUID does not describe its counters */
	CPU_ESCR = 1 << 1,             /* programmed as the Pentium 4 is, and not by PERFEVTSEL */
	CPU_TRANSACTION_BITS = 1 << 2, /* in_tx and in_tx_cp */
	CPU_NARROW_OFFCORE = 1 << 3,   /* 8 bits of requests and 8 of responses */
	CPU_PEBS_LISTED = 1 << 4,      /* evtsel.c lists all that it samples precisely */
	CPU_PEBS_ON_FIRST_COUNTER = 1 << 5,
	CPU_PEBS_ON_FIXED = 1 << 6,
	CPU_REFERENCE_ONLY_FIXED = 1 << 7, /* no general counter counts reference cycles */
	CPU_NO_PERF_METRICS = 1 << 8,      /* its fourth fixed counter brings no top-down metrics */
	CPU_L1D_MISSES_ON_TWO = 1 << 9,    /* Linux's event for them needs counter 0 or 1 */
	CPU_CACHE_EVENTS_ON_FOUR = 1 << 10,
	CPU_PAIRED_COUNTERS = 1 << 11, /* an event that rises fast takes two */
	CPU_BRANCH_RECORDS = 1 << 12,
	CPU_NO_EVENT_FILES = 1 << 13, /* nobody publishes any */

	/* Where it withdraws the event, Linux counts mispredictions as they execute. */
	CPU_MAY_LACK_BRANCH_MISSES = 1 << 14,
	/* Some events corrupt the sibling thread's counters: errata BJ122, BV98 and HSD29. */
	CPU_CORRUPTS_SIBLING = 1 << 15,
	CPU_MISCOUNTS_FRONTEND_STALLS = 1 << 16, /* erratum AC03_CPU_29 */
	CPU_NO_QUEUE_FULL_EVENT = 1 << 17, /* of the events of Nehalem's uncore, it lacks that */
};

/* The built-in event tables, in lib/cpu/tables. */
enum table_id {
	TABLE_NONE,
	TABLE_ARCHITECTURAL,
	TABLE_P6,
	TABLE_NETBURST,
	TABLE_CORE2,
	TABLE_ATOM,
	TABLE_NEHALEM,
	TABLE_NEHALEM_UNCORE,
	TABLE_ZEN2,
	TABLE_ZEN3,
	TABLE_ZEN4,
	TABLE_ZEN5,
	N_TABLES,
};

/* The bits of counter_needs.registers. */
enum {
	REGISTER_OFFCORE_0 = 1 << 0, /* MSR 0x1a6 */
	REGISTER_OFFCORE_1 = 1 << 1, /* MSR 0x1a7 */
	REGISTER_LDLAT = 1 << 2,     /* MSR 0x3f6 */
	REGISTER_FRONTEND = 1 << 3,  /* MSR 0x3f7 */
	REGISTER_OFFCORE_BOTH = REGISTER_OFFCORE_0 | REGISTER_OFFCORE_1,
	REGISTER_FIRST_ESCR = 1 << 4,
};

/* An event whose config1 goes to a register beside the counter. */
struct extra_register {
	uint16_t code; /* umask and event */
	uint8_t registers;
};

enum {
	N_GENERIC_CODES = PERF_COUNT_HW_BUS_CYCLES + 1,
	MAX_EXTRA_REGISTERS = 8,
};

struct cpu_design {
	uint32_t features; /* enum cpu_feature */
	enum table_id table;
	/* Its own code for each PERF_COUNT_HW_* event, or 0; NULL if none is known. */
	const uint64_t *generic_codes;
	struct extra_register extra_registers[MAX_EXTRA_REGISTERS]; /* the offcore events first */
	uint8_t general_in_hybrid; /* its general counters, if over the 8 of other big cores */
};

extern const struct cpu_design cpu_designs[N_DESIGNS];
