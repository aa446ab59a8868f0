#pragma once

#include "lib/base/text.h"
#include "lib/events/finding.h"

/*
 * libpfm4, loaded on first use. Every call may come from any thread. Where the library is left
 * out or not installed, it knows nothing. Each returns -ENOMEM when out of memory.
 */

/* 1 if any of its tables has the name; else 0, with all names offered to `nearest` unless NULL. */
int libpfm_known_anywhere(const char *name, struct nearest *nearest);

/* 1 if one of this CPU's tables has exactly this EVENT.UMASK; else 0. */
int libpfm_lists(const struct host *host, const char *name);

/* Sets *ret to the kind of PMU that counts this CPU's uncore event of that name, if it has one. */
int libpfm_uncore_kind(const struct host *host, const char *name, const char **ret);

/* Visits this CPU's events as event.umask. Returns the first result that is not 0. */
int libpfm_each(const struct host *host, catalog_visitor *visit, void *data);

/* Looks a name up in the table of this CPU's core, or of one of its uncore PMUs. */
name_finder find_in_libpfm;
