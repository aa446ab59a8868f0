#pragma once

#include <stdatomic.h>

#include "daemon/collect/executor.h"
#include "daemon/metrics/series.h"
#include "daemon/plan/plan.h"

/* What the running groups share. It is the loop's, but a reload may read `groups` and `gatherer`.
 */
struct collector {
	struct kernel *kernel;
	struct executor *executor;
	struct store *store;
	struct plan *plan;
	struct group **groups;
	size_t n_groups;
	atomic_size_t n_series;              /* that scans have set aside for live targets */
	uint64_t change;                     /* counts the scans and reloads that were applied */
	size_t n_closing;                    /* retired groups that still hold their descriptors */
	LIST_HEAD(, target) process_targets; /* for namesakes.c */
	uint64_t doubts_cgroup_times_until;
	bool whole_run;
	bool needs_new_plan;
	uint64_t next_split; /* not before then does a part that starves bring a new plan */

	uint64_t epoch; /* ticks are due at whole intervals from it, so groups wake together */
	uint64_t last_tick;
	uint64_t reading_began;
	size_t turn;
	bool reading_valid;
	bool hears_of_hotplug;
	bool may_gather;
	struct gatherer *gatherer; /* NULL if each part is read by itself */

	struct health *health;
	struct inventory *inventory;
};
