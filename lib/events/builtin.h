#pragma once

#include "lib/base/text.h"
#include "lib/events/modifiers.h"

/*
 * What pmcd knows of core PMUs without any file or library: the event tables, the fallback ladder
 * and the layout of each family's config. `pmu` is always a route's: "cpu", "cpu_atom".
 *
 * Core rungs come with type PERF_TYPE_RAW. The caller puts in the PMU's own type (also in a
 * companion), and decides whether the host has that PMU at all.
 */

/* The bits of counter_needs.registers. */
enum {
	REGISTER_OFFCORE_0 = 1 << 0, /* MSR 0x1a6 */
	REGISTER_OFFCORE_1 = 1 << 1, /* MSR 0x1a7 */
	REGISTER_LDLAT = 1 << 2,     /* MSR 0x3f6 */
	REGISTER_FRONTEND = 1 << 3,  /* MSR 0x3f7 */
	REGISTER_FIRST_ESCR = 1 << 4,
};

/* The sysfs name of the one uncore PMU that has built-in events: Nehalem's. */
#define BUILTIN_UNCORE_PMU "uncore"

#define BUILTIN_NO_GENERIC (-1)

struct builtin_query {
	const struct host *host;
	const char *pmu;
	struct modifiers modifiers; /* those from outside the spelling */
	bool confined;              /* as in struct event_request */
};

struct builtin_event {
	const char *stem; /* without _user or _kernel; aliases share it */
	const char *description;
	enum event_class class; /* EVENT_CORE, or EVENT_UNCORE on BUILTIN_UNCORE_PMU */
	bool precise;
	bool by_alias;              /* another source's event of this very name beats it */
	struct modifiers modifiers; /* the query's and the spelling's together */

	/* Best first, modifiers applied, no two equal, in the arena. The generic rung is not here.
	 */
	struct encoding *rungs;
	size_t n_rungs;
	/* The PERF_COUNT_HW_* that counts the same thing on this CPU, or BUILTIN_NO_GENERIC. */
	int generic;
	/* Why there is no rung. It stands unless the generic rung can be used. */
	enum reason reason;
	const char *detail;
};

/*
 * Looks up a whole spelling, with its qualifiers and modifiers: `l2_ld.self.mesi:u` or
 * `L2_LD:SELF:MESI:c=1`. A word that is both (`any`, `e`, `i`) is the event's qualifier first.
 *
 * Returns 1; 0 if this CPU's tables lack the name or one of its qualifiers, so that the next source
 * has its turn; -ENOMEM; or -EINVAL as catalog_resolve() does.
 */
int builtin_lookup(const struct builtin_query *query, const char *spelling, struct arena *arena,
		   struct builtin_event *ret, struct error *error);

/*
 * The rungs above a PERF_COUNT_HW_* event; often none. Leaves the stem and the description NULL.
 * Returns 0, -ENOMEM or -EINVAL.
 */
int builtin_ladder(const struct builtin_query *query, int generic, struct arena *arena,
		   struct builtin_event *ret, struct error *error);

/*
 * Finishes a core encoding from any source, whose code and `via` are set: applies the query's
 * modifiers, checks the whole config against this CPU and scope, and sets the needs, keeping any
 * narrower counters that the source gave. VIA_GENERIC takes u, k and p only. VIA_FIXED becomes
 * VIA_ARCHITECTURAL when a modifier rules the fixed counter out.
 *
 * Returns 0; -EOPNOTSUPP if this CPU or rung cannot do it (REASON_UNSUPPORTED, with the detail in
 * `error`); or -EINVAL for what is always refused.
 */
int builtin_apply(const struct builtin_query *query, struct encoding *encoding,
		  struct error *error);

/* What a core event occupies: a raw code, or PERF_TYPE_HARDWARE or PERF_TYPE_HW_CACHE. */
void builtin_needs(const struct host *host, const char *pmu, const struct event_code *code,
		   struct counter_needs *ret);

#define BUILTIN_MAX_FIELDS 12

struct builtin_field {
	const char *name;
	uint64_t value;
};

/* Splits a raw core (or built-in uncore) code into this CPU's fields. Returns how many. */
size_t builtin_decode(const struct cpu_identity *cpu, enum event_class class,
		      const struct event_code *code, struct builtin_field ret[BUILTIN_MAX_FIELDS]);

/* One line of `pmcd list`. The strings last until the visitor returns. */
struct builtin_entry {
	const char
		*table; /* "architectural", "p6", "netburst", "core2", "atom", "nehalem", "zen4" */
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
