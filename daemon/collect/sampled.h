#pragma once

#include "daemon/metrics/series.h"
#include "lib/count/ring.h"

/* The series that the records of a `sample` group add to, for one target. */
struct sampled;
struct plan_group;

/* NULL when out of memory. */
struct sampled *sampled_new(struct store *store, const struct plan_group *group,
			    const char *labels);

/* Takes NULL. */
void sampled_free(struct sampled *sampled);

/* Empties a ring into the series. Returns the share of it that was filled. */
double sampled_drain(struct sampled *sampled, const struct ring *ring);

/* A source or a kind of branch is shown from its first sample on, as this CPU may never report it.
 */
void sampled_show(struct sampled *sampled, bool shown);
