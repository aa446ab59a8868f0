#pragma once

#include "lib/events/builtin.h"

/* Intel's code for a PERF_COUNT_HW_* event, or 0 if it has none that all models share. */
uint64_t ladder_architectural_code(uint32_t generic);

/* Fills in an event of the architectural table, by its code. Returns as builtin_ladder() does. */
int ladder_of_architectural(const struct builtin_query *query, uint64_t config, struct arena *arena,
			    struct builtin_event *ret, struct error *error);

/* The PERF_COUNT_HW_* that counts what a code of this model counts, or BUILTIN_NO_GENERIC. */
int ladder_generic_of_model(const struct cpu_identity *cpu, uint64_t config);

/* Returns 0, or -EOPNOTSUPP where Linux is known to lack a generic event or to count another. */
int ladder_check_generic(const struct builtin_query *query, const struct event_code *code,
			 struct error *error);

/* Marks an event as having no rung, and copies the detail. Returns 0 or -ENOMEM. */
int ladder_unsupported(struct builtin_event *event, const char *detail, struct arena *arena,
		       struct error *error);
