#pragma once

#include "lib/base/text.h"
#include "lib/cpu/capacity.h"
#include "lib/cpu/encode.h"
#include "lib/events/event.h"
#include "lib/events/sources/fallback.h"

/*
 * What pmcd knows of core PMUs without any file or library: the event tables and the events that
 * all CPUs have in some form.
 *
 * Core encodings come with type PERF_TYPE_RAW. The caller puts in the PMU's own type (also in a
 * companion), and decides whether the host has that PMU at all.
 */

/*
 * Looks up a whole spelling, with its qualifiers and modifiers: `l2_ld.self.mesi:u` or
 * `L2_LD:SELF:MESI:c=1`. A word that is both (`any`, `e`, `i`) is the event's qualifier first.
 *
 * Returns 1; 0 if this CPU's tables lack the name or one of its qualifiers, so that the next source
 * has its turn; -ENOMEM; or -EINVAL as catalog_resolve() does.
 */
int builtin_lookup(const struct core_query *query, const char *spelling, struct arena *arena,
		   struct builtin_event *ret, struct error *error);

/* One line of `pmcd list`. The strings last until the visitor returns. */
struct builtin_entry {
	const char *table; /* such as "architectural" or "zen4" */
	const char *name;
	const char *aliases;    /* comma-separated, or "" */
	const char *qualifiers; /* likewise: words that may follow the name */
	const char *description;
	struct counter_needs needs;
	uint32_t period; /* a suggested sample period, or 0 */
	bool precise;
	bool uncore;
};

/* Visits this CPU's events. Stops at the first result that is not 0, and returns it. */
int builtin_each(const struct host *host, int (*visit)(const struct builtin_entry *, void *data),
		 void *data);

/* Whether any CPU's table knows a spelling. If none does, offers every name to `nearest`. */
bool builtin_known_anywhere(const char *spelling, struct nearest *nearest);
