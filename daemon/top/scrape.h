#pragma once

/* One exposition, sorted into a table of targets and series for each view. */

#include "daemon/figures/views.h"
#include "lib/base/arena.h"
#include "lib/base/error.h"
#include "lib/base/map.h"

struct scrape_target {
	size_t index;
	const char *key; /* the values of its view's labels, each followed by a NUL */
	size_t key_length;
	const char *labels[VIEW_MAX_LABELS];
};

/* A metric, or one value of a label that only this metric has. */
struct scrape_series {
	size_t index;
	const char *key;  /* as in `preempted_total by=self` */
	const char *name; /* without pmcd_SCOPE_ and _total */
	const char *rest; /* the labels that are not the target's, as in ` by=self` */
	bool is_counter;
};

struct scrape_table {
	struct map targets_by_key;
	struct map series_by_key;
	const struct scrape_target **targets;
	const struct scrape_series **series;
	double *values; /* a row for each target; NAN where a series is absent */
};

/* Start from {0}. */
struct scrape {
	struct arena arena;
	struct scrape_table tables[N_VIEWS];
	double start_time; /* of the daemon; 0 if it does not say */
	const char *model; /* may be NULL */
	unsigned n_cpus;
	bool reload_failed;
	bool drops_targets;
};

/* Overwrites the text. Returns 0, -ENOMEM, or -EPROTO if it has no metric of pmcd. */
int scrape_parse(struct scrape *scrape, char *text, struct error *error);
void scrape_release(struct scrape *scrape);

/* NAN if the target or the series is NULL. */
double scrape_value(const struct scrape_table *table, const struct scrape_target *target,
		    const struct scrape_series *series);
