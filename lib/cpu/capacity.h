#pragma once

#include "lib/cpu/fit.h"
#include "lib/cpu/identity.h"

/* The bits of counter_needs.fixed on Intel, as Linux numbers them. */
enum {
	FIXED_INSTRUCTIONS = 1 << 0,
	FIXED_CYCLES = 1 << 1,
	FIXED_REFERENCE = 1 << 2,
	FIXED_SLOTS = 1 << 3,
	FIXED_FIRST_METRIC = 1 << 16, /* each top-down metric has a place of its own */
	FIXED_METRICS = 0xff << 16,
};

/* The one fixed counter of an Arm core, and of an uncore PMU. */
#define FIXED_CLOCK 1U

/* The sysfs name of the one uncore PMU that has built-in events: Nehalem's. */
#define BUILTIN_UNCORE_PMU "uncore"
#define NEHALEM_UNCORE_COUNTERS 0xffU

/* The counters of a core PMU, with no watchdog. */
struct pmu_capacity core_capacity(const struct cpu_identity *cpu, const char *pmu);
