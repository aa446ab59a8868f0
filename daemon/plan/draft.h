#pragma once

/* What the steps of planning hand to each other. */

#include "daemon/plan/plan.h"
#include "lib/count/counter.h"
#include "lib/cpu/rotation.h"
#include "lib/events/catalog.h"

struct planner {
	struct plan *plan;
	const struct plan_options *options;
	struct catalog *catalog;
	struct arena scratch; /* for what the finished plan does not need */
	size_t trial_capacity;
	struct map kept_tracepoints; /* the ids of those in plan->trial_fds */
	size_t warning_capacity;
	const char **warnings;
	struct map vendor_formulas; /* those that were parsed, by their text */
	size_t n_vendor_metrics;
	unsigned n_typo_searches;
	size_t n_wildcard_events; /* beyond the entries that they stand for */
	bool warned_of_guests;
	int bpf_refusal; /* of the trial load, if that has failed */
	struct error bpf_cause;
	struct draft *drafts; /* one for each group */
	struct error *error;
};

struct draft_term {
	const char *spelling;
	enum event_class class;
	const struct route *route;
	const struct encoding *encoding;
	double weight; /* from the raw count to the unit of its count */
	bool pinned;
	bool in_formula; /* as in struct config_term */
};

/* How a count is had on one core type. With no terms it is not. */
struct draft_sum {
	struct draft_term *terms;
	size_t n_terms;
};

/* A formula, written out for a group. */
struct draft_formula {
	const struct formula *formula;
	struct draft_count **terms;
	/* The kinds of core that it is for, a bit each; or 0 for those that have its terms. */
	unsigned core_types;
	bool take_turns;     /* if its events do not fit on the counters at once */
	bool must_not_group; /* they take turns even if they seem to fit */
	bool placed;
	enum reason reason;
	const char *detail;
	bool own_reason; /* no count of the group shows it */
};

/* A counter's formula, for some kinds of core. */
struct draft_piece {
	const struct config_variant *variant;
	struct draft_formula formula;
	size_t first_slot;
	struct draft_piece *next;
};

struct draft_count {
	const struct config_count *config;
	struct plan_count *planned;
	struct draft_sum sums[MAX_CORE_TYPES];
	struct draft_piece *pieces; /* where one applies, the sum lists its events with weight 0 */
	bool may_be_partial;        /* a formula for some kinds of core uses it */
	struct plan_use *uses;
	const char *unit;
	const char *description;
	const char *event_stem; /* of a plain event, whatever its `as` */
	const char *mode;       /* "", "_user" or "_kernel" */
	bool pmu_named;
	uint64_t spelled;    /* a digest of what the config says that it is */
	uint64_t worked_out; /* the same, up to the last formula that applies; 0 for a sum */
};

struct draft_metric {
	struct plan_metric *planned;
	struct draft_formula formula;
	const struct origin *origin;
};

struct draft {
	struct planner *planner;
	const struct config_group *config;
	struct plan_group *planned;
	const char *core_types[MAX_CORE_TYPES]; /* core PMUs; one NULL on a host that has none */
	size_t n_core_types;
	struct draft_count *counts;
	struct draft_metric *metrics;
	struct map by_stem;
	struct map formula_events;
	const struct census *census;    /* NULL until a formula needs it */
	struct map selections;          /* what `match` selects, by the label that it gives */
	struct glob_start *glob_starts; /* of `cgroups`, sorted */
	const char *trial_pmu;          /* the last PMU that was tried, and where */
	int trial_cpu;
	struct plan_part *parts; /* NULL until it is fitted */
	bool is_paused;          /* a pause has taken some of its events */
};

/* The steps, in order. Each returns as plan_build(). */
int draft_resolve_counts(struct draft *draft, const struct config_count *configs, size_t n);
int draft_add_metrics(struct draft *draft);
int draft_resolve_sample(struct draft *draft); /* in place of those two */
int drafts_yield_vendor_names(struct planner *planner);
int draft_fit(struct draft *draft);
int draft_index_matches(struct draft *draft);
int draft_index_globs(struct draft *draft);
int drafts_predict_coverage(struct planner *planner);
int drafts_check_names(struct planner *planner, const struct draft *drafts, size_t n_drafts);

static inline unsigned draft_all_core_types(const struct draft *draft)
{
	return (1U << draft->n_core_types) - 1;
}

enum priority draft_priority(const struct draft *draft);

/*
 * What the groups that were fitted so far keep from this one all the time. Returns how many needs
 * that is, at most PART_MAX_MEMBERS.
 */
size_t draft_counters_taken(const struct draft *draft, const char *pmu, struct counter_needs *ret);

/* With `paused`, refuses the counts and formulas that need a core or an uncore PMU. */
void draft_pause(struct draft *draft);

/* errata.c: what a group must do without, and what a part needs, for the sake of its driver. */
void draft_avoid_errata(struct draft *draft);
void planner_prepare_driver(const struct planner *planner);
void part_avoid_errata(const struct host *host, struct plan_part *part, struct event_code *codes);

/* If two groups of a scope could sum different things under equal labels: what, and the remedy. */
const char *drafts_overlap(const struct draft *a, const struct draft *b);

/* False for a scope whose labels name the very thing that is counted. */
bool draft_may_overlap(const struct draft *draft);

/* NULL if the event has no route on that kind of core. */
const struct route *draft_route_on_core_type(const struct resolution *resolution,
					     const char *core_type);

/* Refuses a count that `when` excludes. Returns 0 or -ENOMEM. */
int draft_rule_out(const struct draft *draft, struct draft_count *count);

/* Takes the count's terms away, for that reason. */
void draft_refuse(struct draft_count *count, enum reason reason, const char *detail);

/* Gives a resolved count its stem and family, and lets formulas find it. Returns as plan_build().
 */
int draft_name_count(struct draft *draft, struct draft_count *count);

/* NULL if the group has no such count so far. */
struct draft_count *draft_stem(const struct draft *draft, const char *stem);

/* Stores the config error for a stem that the group lacks, and returns -EINVAL. */
int draft_refuse_stem(struct draft *draft, const char *stem, const struct origin *origin);

/* Adds a formula to the group's, for which there is room, and gives it slots. */
struct plan_metric *draft_append_metric(struct draft *draft, const char *name,
					const struct draft_formula *formula,
					const struct origin *origin);

/* Fills in the families of the formula that was appended last. Returns 0 or -ENOMEM. */
int draft_name_metric(const struct draft *draft, const char *stem, const char *unit,
		      const char *meaning, struct plan_metric *planned);

/* Whether two counts, of any groups, are the same thing as far as this host can tell. */
bool draft_same_count(const struct draft_count *a, const struct draft_count *b);

/* Fills in a family named pmcd_SCOPE_STEM[_UNIT]. Returns 0 or -ENOMEM. */
int draft_family(const struct draft *draft, const char *stem, const char *unit,
		 enum family_type type, const char *help, struct family_spec *ret);

/* Adds "FILE:LINE:COL: text" to the plan's warnings. Returns 0 or -ENOMEM. */
int planner_warn(struct planner *planner, const struct origin *origin, const char *text);

/*
 * Asks the kernel whether it takes these codes as one group on the route's PMU. Returns 0,
 * -ENOMEM, or a positive errno with the place that refused in *place.
 */
int trial_group(struct draft *draft, const struct route *route, const struct event_code *codes,
		size_t n, struct counter_place *place);

/*
 * Whether the group gets onto the PMU when only pinned groups come before it. Drivers accept some
 * groups that they never run. Returns 1, also where that cannot be tried; 0; or -ENOMEM.
 */
int trial_run(struct draft *draft, const struct route *route, const struct event_code *codes,
	      size_t n);

/* Picks the first encoding that the kernel takes. With none, *ret is NULL and *refusal says why. */
int trial_route(struct draft *draft, const char *spelling, const struct route *route,
		const struct encoding **ret, struct route *refusal);
