#pragma once

/* What the sources of names have in common. Private to lib/events. */

#include "lib/base/text.h"
#include "lib/events/entry.h"
#include "lib/events/syntax/spelling.h"
#include "lib/host/pmu.h"

enum {
	MAX_ENCODINGS = 6,
};

struct catalog {
	const struct host *host;
	/* The host's core PMUs. If it has none, an assumed one lets names be checked all the same.
	 */
	const struct pmu **cores;
	size_t n_cores;
	bool no_core_pmu;
	/* The first unit of each other kind of PMU that has events. */
	const struct pmu **others;
	size_t n_others;

	struct event_files *files;
	int tracefs; /* its events directory or a negative errno, once `tracefs_tried` */
	bool tracefs_tried;
	struct arena arena;
};

/* One call of catalog_resolve(). */
struct lookup {
	struct catalog *catalog;
	const struct host *host;
	const struct spelling *spelling;
	bool confined;
	struct arena *arena;
	struct error *error;
};

/* One call of a source's each(). */
struct listing {
	struct catalog *catalog;
	catalog_visitor *visit;
	void *data;
	const struct pmu *pmu; /* whose events are being listed, for a source that goes by PMU */
};

/* What a source says of a name on one PMU. Start from {0}. */
struct finding {
	bool known;
	bool by_alias;    /* a later source that has this very name takes precedence */
	bool finished;    /* the encodings already hold the modifiers */
	bool precise;     /* can be sampled precisely */
	bool raw;         /* a bare code, with no name */
	const char *stem; /* that aliases share, or NULL */
	const char *unit;
	const char *only_unit; /* the one PMU of its kind that has the event, or NULL */
	const char *description;
	struct modifiers modifiers; /* those in effect */
	struct encoding encodings[MAX_ENCODINGS];
	size_t n_encodings;
	enum reason reason; /* why there is no encoding */
	const char *detail;
};

/* Fills in a finding if it knows the name on this PMU. Returns 0, or fails as catalog_resolve(). */
typedef int name_finder(const struct lookup *lookup, const struct pmu *pmu, const char *name,
			struct finding *ret);

static inline enum event_class pmu_class(const struct pmu *pmu)
{
	if (pmu->core)
		return EVENT_CORE;
	return pmu->has_cpumask ? EVENT_UNCORE : EVENT_PER_CPU;
}

/* Adds a plain count, and marks the name as known. */
struct encoding *finding_add(struct finding *finding, enum via via, uint32_t type, uint64_t config);

/* Marks the name as known but not countable. Returns 0 or -ENOMEM. */
int finding_refuse(const struct lookup *lookup, struct finding *finding, enum reason reason,
		   const char *format, ...) PRINTF_LIKE(4, 5);

/* Gives the encodings a scale, and turns a unit such as MiB into a base one. Returns 0 or -ENOMEM.
 */
int finding_scale(const struct lookup *lookup, struct finding *finding, double scale,
		  const char *unit);

/* Reads a number in the C locale. Returns what follows it, or NULL unless it is above 0. */
const char *scale_parse(const char *text, double *ret);

/* Returns code, with a sentence about what could not be read. */
int read_failure(struct error *error, int code, const char *what);

/* A visitor of names: offers one to the struct nearest, and returns whether it is the wanted. */
int offer_name(const char *name, void *nearest);
