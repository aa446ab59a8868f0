#pragma once

#include "daemon/collect/claim.h"
#include "daemon/collect/group-state.h"
#include "daemon/collect/sample-series.h"

/* What a count or a formula's term has gathered. */
struct slot {
	/*
	 * For a term, this interval's value. For a count, 0 or less: a sum with negative weights
	 * may fall, and its total then stands still until the sum has risen again.
	 */
	double sum;
	uint32_t blocked; /* the starved or refused parts that add to it, over all sources */
	bool measured;
	bool spoiled; /* it was blocked for some of this interval */
	bool settled; /* a delta of 0 would change neither it nor its series */
};

/* A formula on one target. */
struct window {
	uint64_t began_at;
	double weight; /* of the smoothed terms, in intervals */
	double seconds;
};

enum metric_claim {
	CLAIM_LAST,
	CLAIM_AVERAGE,
	CLAIM_DISTRIBUTION,
	CLAIM_COVERAGE,
	CLAIMS_PER_METRIC,
};

struct part_times {
	struct series *enabled;
	struct series *running;
	uint64_t enabled_in_interval;
	uint64_t running_in_interval;
	/* On a hybrid CPU these two are kept in the part of the first core type. */
	uint64_t ran_at;
	bool unmeasured; /* the target has run, but never with this part on the PMU */
};

/*
 * One set of labels, and the series that have them. A scan makes it, and from then on it is the
 * loop's. When its last source is closed it lingers: its totals stay for a while.
 */
struct target {
	struct group_state *group;
	const char *labels;
	const char *info_labels;
	char *labels_with_group; /* if not NULL, those of its counts and formulas; see namesakes.h
				  */
	bool evicted;
	bool bound;    /* it holds its series */
	bool live;     /* it has a source */
	bool overlaps; /* in this change, its new sources may hold counts that it has already */
	uint64_t gone_at;
	uint64_t read_in; /* the change in which it was last read for a handover */
	LIST_HEAD(, source) sources;
	TAILQ_ENTRY(target) in_group;    /* among the live, the lingering or the evicted */
	LIST_ENTRY(target) in_collector; /* while it is bound, if its scope sums processes */

	struct slot *slots;
	double *smoothed;       /* a slot each, from the first formula's on */
	struct window *windows; /* a formula each */
	uint64_t *settled_at;   /* a piece each */
	struct claim *claims;   /* a count each, then CLAIMS_PER_METRIC a formula */
	struct part_times *times;
	struct claim info; /* it has no owner, as every claim would write the same */
	struct sample_series *samples;
};

TAILQ_HEAD(target_list, target);

static inline size_t target_count_claims(const struct plan_group *group)
{
	return group->n_counts + group->n_metrics * CLAIMS_PER_METRIC;
}

static inline bool scope_sums_processes(const struct scope *scope)
{
	return scope->place == PLACE_TASK && scope->sums;
}

/* Any thread. It is one block, for free(). NULL when out of memory. */
struct target *target_new(struct group_state *group, const struct plan_group *planned,
			  const char *labels, const char *info_labels);

/* Holds its series, all or none. Returns 0 or -ENOMEM. */
int target_bind(struct target *target, bool has_namesake);
void target_unbind(struct target *target);

/*
 * Claims its series, and gives each to the best of its claims: a live target's, then one that gives
 * IPC, then that of the first group.
 */
void target_elect(struct target *target);

/* For struct store. */
void targets_name_groups(const struct series *series, struct buffer *out);
