#pragma once

#include "daemon/collect/claim.h"
#include "lib/count/ring.h"

/* The series that the records of a `sample` group add to, for one target. */
struct sample_series;
struct plan_group;

/* NULL when out of memory. */
struct sample_series *sample_series_new(struct store *store, const struct plan_group *group,
					const char *labels);

/* Takes NULL. */
void sample_series_free(struct sample_series *sampled);

/* Empties a ring into the series. Returns the share of it that was filled. */
double sample_series_drain(struct sample_series *sampled, const struct ring *ring);

/* A data source or kind of branch is shown from its first sample on, as some never come. */
void sample_series_show(struct sample_series *sampled, bool shown);

/* Marks the series as those of the target's group. */
void sample_series_lodge(struct sample_series *sampled, struct target *target);
