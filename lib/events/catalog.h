#pragma once

#include "lib/base/text.h"
#include "lib/events/entry.h"

/* Every source of event names for one host. Each source is loaded when a name first needs it. */
struct catalog;

/* The host and the directories outlive the catalog. Returns 0 or -ENOMEM. */
int catalog_new(const struct host *host, const char *const *event_dirs, size_t n_event_dirs,
		struct catalog **ret);
void catalog_free(struct catalog *catalog);
DEFINE_CLEANUP(struct catalog *, catalog_free)

/*
 * Finds the ways to count an event, and opens none. An event that this host cannot count is no
 * failure: the resolution says why. All that it points to lives in `arena`, in the host or in
 * static data, so it outlives the catalog.
 *
 * Returns 0, -ENOMEM, or -EINVAL for what is wrong on every host: bad syntax, a value out of
 * range, a modifier that is always refused, a broken event file.
 */
int catalog_resolve(struct catalog *catalog, const struct event_request *request,
		    struct arena *arena, struct resolution *ret, struct error *error);

/*
 * Visits the spellings that a wildcard stands for: each tracepoint that matches, or each kind of
 * PMU that matches and has the event (each unit, if only some of a kind match). Any other spelling
 * is visited as it is, and so is one that matches nothing. The spellings are in `arena`. Stops at
 * the first result that is not 0 and returns it, or fails as catalog_resolve().
 */
int catalog_expand(struct catalog *catalog, const char *spelling, struct arena *arena,
		   int (*visit)(const char *spelling, void *data), void *data, struct error *error);

/*
 * For a name that resolved to REASON_UNKNOWN, or whose PMU is missing: 1 if no source here knows it
 * for any CPU, with *nearest filled in; 0 if another CPU has it; or -ENOMEM. This loads every
 * source. It is much quicker with a NULL `nearest`.
 */
int catalog_is_typo(struct catalog *catalog, const char *spelling, struct nearest *nearest);

/*
 * Visits this CPU's events in lookup order, also where the host has no PMU to count them on. Stops
 * at the first result that is not 0 and returns it, or fails as catalog_resolve().
 */
int catalog_each(struct catalog *catalog, catalog_visitor *visit, void *data, struct error *error);

/* The vendors' files, which also hold their metrics. They last as long as the catalog. */
struct event_files *catalog_files(const struct catalog *catalog);
