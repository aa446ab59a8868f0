#pragma once

#include "lib/events/finding.h"

/* Answers only for what is certainly a tracepoint, or with `last_resort`, may be one. */
int find_tracepoint(const struct lookup *lookup, bool last_resort, struct finding *ret);

/* Visits this kernel's tracepoints as "system:name". Returns the first result that is not 0. */
int tracepoints_each(struct catalog *catalog, int (*visit)(const char *name, void *data),
		     void *data);

/* The calls of its struct event_source. */
int list_tracepoints(struct catalog *catalog, catalog_visitor *visit, void *data,
		     struct error *error);
int tracepoint_is_known(struct catalog *catalog, const struct spelling *spelling,
			struct nearest *nearest);
