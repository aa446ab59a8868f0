#pragma once

#include "lib/events/finding.h"

/* The events that PMUs name in sysfs, as the calls of a struct event_source. */
name_finder find_in_sysfs;
int list_sysfs_events(struct catalog *catalog, catalog_visitor *visit, void *data,
		      struct error *error);
int sysfs_is_known(struct catalog *catalog, const struct spelling *spelling,
		   struct nearest *nearest);
