#pragma once

#include <regex.h>
#include <stdatomic.h>

#include "daemon/config/listen.h"
#include "daemon/config/origin.h"
#include "daemon/config/scope.h"
#include "daemon/formula/formula.h"
#include "lib/base/cpuset.h"
#include "lib/host/host.h"

enum {
	CONFIG_MAX_EVENTS = 4096,
};

/* One addend of a count: an event, or the stem of an entry of the group's `events`. */
struct config_term {
	double weight;
	const char *spelling;  /* NULL if `stem` is set */
	const char *modifiers; /* from keys such as cmask, as in struct event_request */
	const char *filter;    /* of a tracepoint, or NULL */
	const char *stem;
	bool in_formula; /* a formula names it, and it is not exported */
	struct origin origin;
};

/* An entry of a variant's `events`: what its formula calls an event. */
struct config_event {
	const char *name;
	struct config_term term;
};

/* One way to get a count. */
struct config_variant {
	struct string_list when; /* globs on the model; none means any */
	struct string_list pmus; /* kinds of core, such as cpu_atom; none means any */
	enum {
		SMT_EITHER,
		SMT_OFF,
		SMT_ON,
	} smt;
	/* A weighted sum has terms. A variant that was written as a formula has that, or both. */
	const struct config_term *terms;
	size_t n_terms;
	const struct formula *formula;
	const struct config_event *events;
	size_t n_events;
	bool take_turns;
	struct origin origin; /* of the formula */
};

/* Whether one of the globs of a `when` matches the host's CPU, or there is none. */
bool config_when_holds(const struct host *host, const struct string_list *globs);

/* Whether the variant's conditions hold on a kind of core; with a NULL pmu, on any kind. */
bool config_variant_applies(const struct config_variant *variant, const struct host *host,
			    const char *pmu);

/*
 * An entry of `events` or `counters`. Both are "the first variant that this CPU can count": a
 * plain event is one variant with one term of weight 1, and `event: [a, b]` is two.
 */
struct config_count {
	const char *as; /* NULL: the event's own stem */
	/* NULL: the event's own. With one, the weights convert raw counts to it. */
	const char *unit;
	const char *help;      /* NULL: the event's description */
	const char *otherwise; /* why no variant applies, and what to do; may be NULL */
	bool from_preset;      /* its names need not be known here */
	bool follows;          /* it stands in one pair of braces with the count before it */
	bool weak;             /* those may be counted apart, if they do not fit together */
	const struct config_variant *variants;
	size_t n_variants;
	struct origin origin;
};

/* An entry of `metrics`. The plan checks its terms, as stems depend on the host. */
struct config_metric {
	const char *name;
	const char *help; /* may be NULL */
	struct formula formula;
	bool take_turns; /* its events need not be on the counters at once */
	struct origin origin;
};

/* An entry of `histograms`. The plan checks that it names a formula or an IPC. */
struct config_histogram {
	const char *name;
	const double *bounds; /* rising and finite */
	size_t n_bounds;
	struct origin origin;
};

/* An entry of `match`. Every key that is set must hold. */
struct config_match {
	const char *name;
	pid_t pid;
	const char *pidfile;
	const char *comm; /* a glob */
	const char *cmdline;
	const regex_t *cmdline_regex;
	const char *unit;   /* a glob */
	const char *cgroup; /* a glob */
	struct origin origin;
};

struct config_thread_name {
	const char *pattern;
	const regex_t *regex;
	const char *as;
};

enum backend {
	BACKEND_AUTO,
	BACKEND_BPF,
	BACKEND_KERNEL,
};

struct config_sample {
	enum {
		SAMPLE_NONE,
		SAMPLE_LOAD_LATENCY,
		SAMPLE_BRANCHES,
	} kind;
	uint64_t period;
	unsigned threshold;
	uint64_t branch_filter; /* PERF_SAMPLE_BRANCH_* kinds, without the privilege bits */
	bool user;
	bool kernel;
	struct origin origin;
};

/* The words of a group's `export`. */
enum export_kind {
	EXPORT_COUNTS,
	EXPORT_FORMULAS,
	EXPORT_AVERAGES,
	EXPORT_COVERAGE,
	N_EXPORT_KINDS,
};

extern const char *const export_names[N_EXPORT_KINDS];

struct config_group {
	const char *name;
	const struct scope *scope;
	uint64_t interval;         /* nanoseconds; its own or the file's */
	const struct cpuset *cpus; /* NULL: every online CPU that is not isolated */
	struct string_list when;
	bool required;
	bool pinned;
	unsigned unexported; /* a bit for each kind that `export` leaves out */
	size_t max_targets;

	const struct config_count *counts; /* `events`, then `counters` */
	size_t n_counts;
	const struct config_metric *metrics;
	size_t n_metrics;
	struct string_list vendor_metrics; /* metrics or their groups */
	struct origin vendor_metrics_origin;
	const struct config_histogram *histograms;
	size_t n_histograms;
	struct config_sample sample;

	const struct config_match *matches;
	size_t n_matches;
	const struct config_thread_name *thread_names;
	size_t n_thread_names;
	/* Set by `pmcd once -- CMD`: matches[0].pid is counted from its exec, with its children. */
	bool command;

	unsigned kinds;             /* enum workload; 0 takes any cgroup */
	struct string_list cgroups; /* if `kinds` stands alone, one glob that matches all */
	struct string_list exclude;
	enum backend backend;

	uint64_t digest; /* equal for groups that say the same, wherever they stand */
	struct origin origin;
};

/* False if the groups' `kinds` leave them no cgroup in common. */
bool config_kinds_meet(const struct config_group *a, const struct config_group *b);

static inline bool group_exports(const struct config_group *group, enum export_kind kind)
{
	return !(group->unexported & (1U << kind));
}

/* A checked config. Nothing changes it once it is loaded. */
struct config {
	const char *path; /* NULL for the built-in default */
	const struct listen_address *listen;
	size_t n_listen;
	uint64_t linger; /* nanoseconds */
	size_t max_series;
	bool exclude_guest;
	struct string_list event_dirs; /* the default directory included */
	const struct config_group *groups;
	size_t n_groups;
	uint64_t digest;
	struct pattern *patterns; /* the compiled expressions, which the arena cannot free */
	struct arena arena;
	atomic_uint holders;
};

/* Each hold is undone by one more config_free(). */
struct config *config_hold(struct config *config);
void config_free(struct config *config);
DEFINE_CLEANUP(struct config *, config_free)
