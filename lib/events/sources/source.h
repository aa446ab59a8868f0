#pragma once

#include "lib/events/finding.h"

/* One source of event names. Every call is optional, and fails as catalog_resolve() does. */
struct event_source {
	/* Looks a name up on one PMU. */
	name_finder *find;
	bool slow_to_load; /* so what is plainly a tracepoint is settled before it is asked */

	/* Sets *ret to the kind of PMU that counts this CPU's uncore event of that name, if any. */
	int (*uncore_kind)(const struct lookup *lookup, const char *name, const char **ret);

	/* Visits this CPU's events. Returns the first result that is not 0. */
	int (*each)(struct catalog *catalog, catalog_visitor *visit, void *data,
		    struct error *error);

	/* 1 if any CPU has nearest->wanted. Otherwise it offers every name to `nearest`: 0. */
	int (*known_anywhere)(struct catalog *catalog, const struct spelling *spelling,
			      struct nearest *nearest);
};

/* In the order in which a name is looked up. */
extern const struct event_source event_sources[];
extern const size_t n_event_sources;
