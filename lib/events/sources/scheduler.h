#pragma once

/* The names of what the scheduler knows and no perf event counts. */

#include "lib/events/finding.h"

/* Returns 0, or fails as catalog_resolve(). */
int find_scheduler_event(const struct lookup *lookup, struct finding *ret);

/* As in struct event_source. */
int list_scheduler_events(struct catalog *catalog, catalog_visitor *visit, void *data,
			  struct error *error);
int scheduler_event_is_known(struct catalog *catalog, const struct spelling *spelling,
			     struct nearest *nearest);
