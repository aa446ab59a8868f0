#pragma once

#include "lib/base/arena.h"
#include "lib/cpu/encoder.h"

#define BUILTIN_NO_GENERIC (-1)

struct builtin_event {
	const char *stem; /* without _user or _kernel; aliases share it */
	const char *description;
	enum event_class class; /* EVENT_CORE, or EVENT_UNCORE on BUILTIN_UNCORE_PMU */
	bool precise;
	bool by_alias;              /* another source's event of this very name beats it */
	struct modifiers modifiers; /* the query's and the spelling's together */

	/* Best first and with the modifiers applied. The kernel's generic event is not among them.
	 */
	struct encoding *encodings;
	size_t n_encodings;
	/* The PERF_COUNT_HW_* that counts the same thing on this CPU, or BUILTIN_NO_GENERIC. */
	int generic;
	/* Why there is no encoding. It does not matter if the generic event can be used. */
	enum reason reason;
	const char *detail;
};

/*
 * The raw codes to try before a PERF_COUNT_HW_* event; often none. Leaves the stem and the
 * description NULL. Returns 0, -ENOMEM or -EINVAL.
 */
int fallback_of_generic(const struct core_query *query, int generic, struct arena *arena,
			struct builtin_event *ret, struct error *error);

/* Fills in an event of the architectural table, by its code. Returns as fallback_of_generic() does.
 */
int fallback_of_architectural(const struct core_query *query, uint64_t config, struct arena *arena,
			      struct builtin_event *ret, struct error *error);

/* The PERF_COUNT_HW_* that counts what a code of this model counts, or BUILTIN_NO_GENERIC. */
int fallback_generic_of_model(const struct cpu_identity *cpu, uint64_t config);

/* Marks an event as having no encoding, and copies the detail. Returns 0 or -ENOMEM. */
int fallback_unsupported(struct builtin_event *event, const char *detail, struct arena *arena,
			 struct error *error);
