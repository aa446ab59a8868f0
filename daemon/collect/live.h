#pragma once

/*
 * A running group, its targets and their sources. The loop's thread owns all of it, but for the
 * fields marked "scan": those are the worker's from the start of a scan until it is applied.
 */

#include "daemon/collect/claim.h"
#include "daemon/collect/collector.h"
#include "daemon/collect/sampled.h"
#include "daemon/collect/scopes/scope.h"
#include "lib/count/core-timer.h"

enum counter_state {
	COUNTER_COUNTING,
	COUNTER_STARVED,
	COUNTER_REFUSED,
	COUNTER_DEAD,
};

/* One part, open at one place. */
struct counter {
	uint32_t part;
	enum counter_state state;
	int *fds;
	struct reading *baseline; /* at the last commit */
	uint64_t seen_enabled;    /* at the last read */
	uint64_t progressed_at;
	uint64_t baseline_at;
	uint64_t lost; /* for a twin: the time on its kind of core in which it did not run */
	uint64_t starved_at;
	uint64_t stale_time;
	int refusal;
	uint32_t refused_member;
	bool needs_baseline;
	bool idle; /* since the read before the last */
};

struct source {
	struct job closing;
	struct kernel *kernel;
	struct counter_place place;
	uint64_t refused_cgroup; /* its inode, to know a retry from a new cgroup */
	uint64_t opened_at;
	bool unread; /* its next reading has all since the open */
	bool external;
	bool discards; /* its next reading only sets the baseline */
	atomic_bool dead;
	struct core_timer *timers; /* one for each of the group's core_kinds */
	size_t n_timers;
	struct ring ring; /* of a `sample` group, which has one counter a source */

	struct target *target; /* NULL until its scan is applied */
	TAILQ_ENTRY(source) in_group;
	LIST_ENTRY(source) in_target;

	/* Scan: where it goes. NULL closes it. */
	struct target *destination;
	bool changed;
	bool fresh; /* opened in this scan */
	TAILQ_ENTRY(source) in_scan;

	size_t n_counters;
	struct counter counters[];
};

/* What a count or a formula's term has gathered. */
struct slot {
	double sum;       /* for a count, what it is in debt; for a term, this interval's value */
	uint32_t blocked; /* counters that should feed it, and do not */
	bool fed;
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
	CLAIMS_PER_METRIC,
};

struct part_times {
	struct series *enabled;
	struct series *running;
	/* Twins keep these in the first. */
	uint64_t ran_at;
	bool unmeasured; /* the target has run, but never with this part on the PMU */
};

struct target {
	struct group *group;
	const char *labels;
	const char *info_labels;
	bool bound; /* it holds its series */
	bool live;  /* it has a source */
	uint64_t gone_at;
	uint64_t synced_in; /* the change in which it was last read for a handover */
	LIST_HEAD(, source) sources;
	TAILQ_ENTRY(target) in_group; /* among the live or the lingering */

	struct slot *slots;
	double *smoothed;       /* a slot each, from the first formula's on */
	struct window *windows; /* a formula each */
	struct claim *claims;   /* a count each, then CLAIMS_PER_METRIC a formula */
	struct part_times *times;
	struct series *info;
	struct sampled *sampled;

	/* Scan. */
	size_t n_planned_sources;
	bool touched;
	bool overlaps;
	struct target *next_touched;
};

struct scan {
	struct group *group;
	TAILQ_HEAD(, source) changed;
	struct target *touched;
	struct target **touched_end;
	size_t series_limit;
	bool retries; /* refused opens are due another try */
	int failure;

	uint64_t *dropped; /* digests of the labels that found no room */
	size_t n_dropped;
	size_t dropped_capacity;
	size_t n_untried;
	bool out_of_series;

	struct cpuset *part_cpus; /* of a hybrid CPU's PMUs, read once a scan */
	struct availability report;
};

/* How a part fares over all the sources of its group. */
struct part_health {
	size_t n_starved;
	size_t n_refused;
	int refusal; /* the latest, with its member and place */
	uint32_t refused_member;
	struct counter_place refused_place;
};

enum scan_state {
	SCAN_IDLE,
	SCAN_RUNNING,
	SCAN_UNAPPLIED, /* done, but there was no memory for its series */
};

struct group {
	struct collector *collector;
	struct plan *plan; /* the one that it began under, which may be an earlier one */
	const struct plan_group *planned;
	uint32_t position;
	bool retired;
	bool has_levels;

	const struct scope_ops *ops; /* NULL if there is nothing to count */
	struct scope_context context;
	void *state;
	enum reason create_reason;
	char *create_detail;

	TAILQ_HEAD(, source) sources;
	TAILQ_HEAD(target_list, target) live;
	struct target_list lingering; /* oldest first */
	size_t n_live;
	size_t n_dropped;
	size_t n_descriptors; /* that its sources want, refused ones included */
	struct availability report;
	size_t n_refused;
	bool status_changed;
	bool out_of_series; /* max_series, not max_targets, dropped them */
	bool logged_drop;
	uint64_t logged_note; /* its digest */
	uint64_t synced_in;

	/* A pass reads every source, in slices. */
	uint64_t next_sample;
	uint64_t next_drain; /* a ring may fill before the next sample */
	uint64_t drain_period;
	double fullest_ring; /* in this pass */
	struct source *cursor;
	uint64_t pass_began;
	uint64_t usual_pass; /* how long a sample's pass is expected to take */
	bool in_pass;
	bool pass_samples;
	bool pass_refreshes;
	bool wants_refresh;

	struct job scanning;
	struct job ending;
	enum scan_state scan_state;
	bool wants_scan;
	int scan_failure;
	uint64_t quiet_until; /* about failed scans */
	uint64_t retry_at;
	uint64_t retry_delay;

	/* Scan. */
	struct scan scan;
	struct map targets;
	size_t n_planned_targets;
	atomic_size_t n_series;

	struct part_health parts[];
};

struct collector {
	struct kernel *kernel;
	struct executor *executor;
	struct store *store;
	struct plan *plan;
	struct group **groups;
	size_t n_groups;
	atomic_size_t n_series; /* that targets have set aside */
	uint64_t change;        /* counts the scans and reloads that were applied */
	bool whole_run;
	uint64_t doubts_cgroup_times_until;
	bool wants_new_plan;
	uint64_t next_split; /* not before then does a part that starves bring a new plan */

	uint64_t epoch; /* samples are due at whole intervals from it, so groups wake together */
	uint64_t last_tick;
	uint64_t reading_began;
	bool reading_valid;
	size_t turn;

	struct health *health;
	struct inventory *inventory;
};

/* source.c: opening and closing. source_open() returns as scan_open(). */
int source_open(struct scan *scan, const struct source_spec *spec, struct source **ret);
void source_free(struct source *source);
void source_free_later(struct source *source, struct executor *executor);
size_t source_count_refusals(const struct source *source);

/* source-read.c: from readings to the target. With `final`, no delta waits. */
void source_read(struct source *source, uint64_t now, bool final);
void source_attach(struct source *source, struct target *target);
void source_detach(struct source *source);

/* twins.c. Gives each twin's reading the enabled time that was spent on its own kind of core. */
void twins_divide_time(const struct source *source, struct counter *twins, struct reading *readings,
		       size_t n);

/* target.c. target_new() is the worker's; the group's map holds the target. */
struct target *target_new(struct group *group, const char *labels, const char *info_labels);
int target_bind(struct target *target);
void target_unbind(struct target *target);
void target_free(struct target *target);
void target_take_ownership(const struct claim *owner);

/* Reads all that count the target's series, so that another can take over. True if others do. */
bool target_sync(struct target *target, uint64_t now);
void target_elect(struct target *target);

/* Moves it among the live or the lingering if it has gained its first source or lost its last. */
void target_settle(struct target *target, uint64_t now);

/* tally.c: the slots. `deltas` has a scaled value for each member of the part. */
void tally_add(struct target *target, const struct plan_part *part, const double *deltas);
void tally_block(struct target *target, const struct plan_part *part, bool blocked);
void tally_withhold(struct target *target, const struct plan_part *part);
void tally_levels(struct target *target);
void tally_begin(struct target *target, uint64_t now);
void tally_sample(struct target *target, uint64_t now);
void tally_end(struct target *target, uint64_t now);

/* scan.c. scan_run() is the worker's; scan_bind() may fail, and then scan_apply() cannot. */
int scan_run(struct scan *scan);
int scan_bind(struct scan *scan);
void scan_apply(struct scan *scan, uint64_t now);

/* group.c. group_new() is the worker's, and leaves its first scan to be applied.
 * Even when it fails, a group that it gave must be retired. */
int group_new(struct collector *collector, struct plan *plan, size_t index, size_t series_limit,
	      struct group **ret, struct error *error);
void group_consider_scan(struct group *group, uint64_t now);
void group_read_external(struct group *group); /* once a change */
void group_expire(struct group *group, uint64_t now);
void group_retire(struct group *group, uint64_t now);

/* sampler.c */
void sampler_schedule(struct group *group, uint64_t now);

/* status.c. Of a group that was just made: true, with the cause, if some of it cannot count. */
bool group_first_trouble(const struct group *group, struct error *cause);
