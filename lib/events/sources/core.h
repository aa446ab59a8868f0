#pragma once

#include "lib/events/finding.h"

/* The names that need no file and no library. */
name_finder find_raw;
name_finder find_generic;
name_finder find_builtin;

/* Software events belong to no PMU of the CPU. */
int find_software(const struct lookup *lookup, struct finding *ret);

/* The other calls of their rows in event_sources. */
int list_generic_events(struct catalog *catalog, catalog_visitor *visit, void *data,
			struct error *error);
int list_builtin_events(struct catalog *catalog, catalog_visitor *visit, void *data,
			struct error *error);
int generic_is_known(struct catalog *catalog, const struct spelling *spelling,
		     struct nearest *nearest);
int builtin_is_known(struct catalog *catalog, const struct spelling *spelling,
		     struct nearest *nearest);
int builtin_uncore_kind(const struct lookup *lookup, const char *name, const char **ret);
