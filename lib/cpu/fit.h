#pragma once

#include "lib/cpu/encoding.h"

/* The counters of one PMU. */
struct pmu_capacity {
	uint64_t general;
	uint32_t fixed;
	/* An event confined to just these general counters also takes the next one up. */
	uint64_t paired;
	bool private_registers; /* two events never share one, even with one value */
	/* What the NMI watchdog takes before any group runs; all 0 when it is off. */
	struct counter_needs watchdog;
};

/* Whether the events can all count at once. Finds an assignment whenever one exists. */
bool fit_possible(const struct pmu_capacity *capacity, const struct counter_needs *needs, size_t n);
