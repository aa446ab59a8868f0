#pragma once

#include "daemon/collect/target.h"

enum part_state {
	PART_COUNTING,
	PART_STARVED, /* it is open, but gets no time on the PMU */
	PART_REFUSED, /* it did not open */
	PART_DEAD,    /* it has stopped for good, as after hotplug */
};

/* Why a part is not counted on a CPU. */
struct refusal {
	int code; /* -errno; 0 if it is counted */
	uint32_t member;
	int cpu;
};

/* One of the plan's parts, at one place. */
struct source_part {
	uint32_t number;
	enum part_state state;
	int refusal;
	uint32_t refused_member;
	const uint64_t *levels; /* if not NULL, each member's latest value */
};

/*
 * One place that is being measured: a CPU, a thread, a cgroup. It is the first member of its
 * provider's own struct, which is one block from malloc(). A scan opens it, and from then on it is
 * the loop's, but for `dead`.
 */
struct source {
	const struct provider_ops *ops;
	struct counter_place place;
	struct source_part *parts;
	size_t n_parts;
	size_t n_descriptors;
	uint64_t refused_cgroup; /* its inode, to know a retry from a new cgroup */
	uint64_t opened_at;      /* 0 if it counts from when its scan is applied */
	bool has_backlog; /* it has counted since opened_at, for a target that was not live */
	bool unread;      /* its next reading has all since the open */
	bool discards;    /* its next reading only sets the baseline */
	atomic_bool dead; /* tells the next scan to open it again */

	struct target *target; /* NULL until its scan is applied */
	TAILQ_ENTRY(source) in_group;
	LIST_ENTRY(source) in_target;
	struct job closing;
};

TAILQ_HEAD(source_list, source);

void source_attach(struct source *source, struct target *target);
void source_detach(struct source *source);

/*
 * Before it is attached: the parts that found no descriptor are taken as dead, not as refused, so
 * their series stay until the next scan opens them.
 */
void source_await_descriptors(struct source *source);

/* Does nothing where the provider reads all its sources at once. */
void source_read(struct source *source, uint64_t now, bool final);

/* Both free it too. The second leaves what may block to a worker. */
void source_close(struct source *source);
void source_close_later(struct source *source, struct executor *executor);

/* The rest is for providers, while they read a source that has a target. */

static inline const struct plan_part *source_planned(const struct source *source,
						     const struct source_part *part)
{
	return &source->target->group->planned->parts[part->number];
}

void source_set_state(struct source *source, struct source_part *part, enum part_state state);
void source_refuse(struct source *source, struct source_part *part, const struct refusal *refusal);
void source_ask_reopen(struct source *source);

/* When the part last ran for the source's target, at any of its places; 0 for never. */
uint64_t source_part_ran_at(const struct source *source, const struct source_part *part);

void source_add_times(struct source *source, const struct source_part *part, uint64_t enabled,
		      uint64_t running);

/*
 * `deltas` has a scaled value for each member, or is NULL if the target ran and nothing was
 * measured. Until the part has run for the target once, its totals would be zeros that nothing
 * stands behind, so they are withheld.
 */
void source_add_counts(struct source *source, const struct source_part *part, const double *deltas,
		       uint64_t running, uint64_t now);
