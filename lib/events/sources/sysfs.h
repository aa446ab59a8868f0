#pragma once

#include "lib/events/finding.h"

/* Whether a file of a PMU's events directory is an event, and not a scale or the like. */
bool sysfs_is_event(const char *file);

/* Whether a core PMU's event is one that Linux offers for precise sampling. */
bool sysfs_is_precise(const char *event);

/* The calls of its struct event_source. */
name_finder find_in_sysfs;
int list_sysfs_events(struct catalog *catalog, catalog_visitor *visit, void *data,
		      struct error *error);
int sysfs_is_known(struct catalog *catalog, const struct spelling *spelling,
		   struct nearest *nearest);
