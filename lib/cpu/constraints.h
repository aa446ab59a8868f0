#pragma once

#include "lib/cpu/encoder.h"

/* What a core event occupies: a raw code, or PERF_TYPE_HARDWARE or PERF_TYPE_HW_CACHE. */
void core_needs(const struct core_query *query, const struct event_code *code,
		struct counter_needs *ret);

/* The REGISTER_* bits that an Intel event's config1 may go to; 0 if it has no use for one. */
uint32_t intel_registers(const struct cpu_identity *cpu, const char *pmu, uint64_t config);
