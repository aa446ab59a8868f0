#pragma once

#include <stdatomic.h>

#include "daemon/config/config.h"
#include "daemon/metrics/series.h"
#include "lib/events/event.h"

enum {
	/* Kinds of core in one machine. */
	MAX_CORE_TYPES = 8,
};

/*
 * A target keeps one slot for each count of its group, and then one for each term of each
 * formula. An addend says what a member of a kernel group adds to a slot. One with the weight 0
 * says only that the slot depends on the member, by way of a piece.
 */
struct plan_addend {
	uint32_t member;
	uint32_t slot;
	double weight;
	bool level; /* the member's value is a level to be summed, not a count that rises */
};

/* What becomes one kernel group at each place. */
struct plan_part {
	enum event_class class;
	const char *pmu;
	const struct pmu *const *units; /* as in struct route */
	size_t n_units;
	bool per_package;

	/*
	 * On a hybrid CPU, consecutive parts count the same things on each kind of core. This is
	 * the number of the first, and how many there are; otherwise its own number, and 1.
	 */
	size_t first_of_set;
	size_t n_core_types;

	const struct event_code *codes;
	const char *const *names;
	const struct counter_needs *needs;
	size_t n_members;
	/* The last member is a cpu-clock, which counts the time that the part is on the PMU. */
	bool has_clock;
	const struct plan_addend *addends;
	size_t n_addends;

	/* The share of the time that it should get, beside the rest of the config; NAN if unknown.
	 */
	double coverage;
	/* If not 0, its counters stop at some value above this, so they are reopened here. */
	uint64_t reopen_at;

	bool from_file; /* it is one of the scheduler's totals, and no kernel group */
	/* Under BPF: its number in the plan's meter, and another group's part that it is one with.
	 */
	size_t in_meter;
	struct plan_part *same_as;
};

/* One event behind a count. */
struct plan_use {
	const char *spelling;
	const char *pmu;
	const struct encoding *encoding;
	double weight;
	size_t part;
};

struct plan_count {
	const char *label; /* the user's spelling, or the `as` */
	const char *stem;
	struct family_spec family;
	const char *by; /* if not NULL, a label that tells it from others of its family */
	bool gives_ipc;
	bool ruled_out;  /* by `when`, so its absence is no failure */
	bool superseded; /* ruled out, and another entry of the group has its name */
	const struct plan_use *uses;
	size_t n_uses;
	enum reason reason;
	const char *detail; /* with REASON_NONE, it may still name the cores that lack the event */
};

/* A count that is a formula has one of these, or on a hybrid CPU one for each kind of core. */
struct plan_piece {
	const struct formula *formula;
	size_t first_slot;
	/* What its value is added to: its count's slot, and then the terms that use that count. */
	const uint32_t *feeds;
	size_t n_feeds;
};

/* What the vendor says of a metric. */
struct plan_vendor_metric {
	const char *description;
	const char *unit;                /* the base unit that it is exported in, or NULL */
	const char *vendor_unit;         /* free text, or "" */
	unsigned level;                  /* in the top-down tree, from 1; else 0 */
	const char *parent;              /* in that tree, or NULL */
	const struct formula *threshold; /* over the names of metrics; may be NULL */
};

struct plan_metric {
	const char *name;
	const struct formula *formula;
	double scale; /* from the formula's value to the exported one */
	size_t first_slot;
	const struct plan_vendor_metric *vendor; /* NULL for a formula of the config */
	const char *pmu;       /* if it is for one kind of core: the label `pmu` of its series */
	const uint32_t *parts; /* those that add to it, if it has a coverage */
	size_t n_parts;
	struct family_spec last;
	struct family_spec average;
	struct family_spec coverage;     /* with no name unless its events may take turns */
	struct family_spec distribution; /* with no name if it was not asked for */
	enum reason reason;
	const char *detail;
	bool own_reason; /* no count of the group shows the reason */
};

/* A `sample` group has one count, whose family takes the records; these go with it. */
struct plan_sample {
	struct family_spec lost;
	struct family_spec throttles;
	size_t ring_size;
	size_t n_series;
};

/* How a group of tasks or cgroups came by the `backend` of its config, which is never auto. */
struct plan_backend {
	bool is_automatic;
	const char *note;
	enum reason failure; /* why it cannot have BPF, if it asked for that */
	const char *cause;
};

struct plan_group {
	const struct config_group *config;
	struct plan_backend backend;
	bool ruled_out; /* by its `when` */
	const struct plan_count *counts;
	size_t n_counts;
	const struct plan_piece *pieces;
	size_t n_pieces;
	const struct plan_metric *metrics;
	size_t n_metrics;
	const struct plan_part *parts;
	size_t n_parts;
	size_t n_slots;
	/* On a hybrid CPU, an event of each core type, to measure a task's time on that type. */
	const struct event_code *core_type_events;
	size_t n_core_type_events;
	/* A task's time is measured apart, as that of a pinned part stops when it finds no room. */
	bool has_task_clock;
	const struct plan_sample *sample; /* NULL for a group that only counts */
	struct family_spec enabled;
	struct family_spec running;
	size_t series_per_target;
	uint64_t digest; /* equal for groups that would open and export the same */
};

/* A kernel group that each CPU has once, for all the groups that count it through BPF. */
struct plan_shared_part {
	struct plan_part *part;
	bool for_tasks;     /* and so on every CPU, as a thread may run on any */
	bool on_usual_cpus; /* on those that are not isolated */
	struct cpuset listed_cpus;
};

/* What the one BPF program is loaded with. It has no parts if no group needs it. */
struct plan_meter {
	struct plan_shared_part *parts;
	size_t n_parts;
	size_t capacity;
	size_t n_members;
	size_t n_rows;
	size_t n_threads;
	bool follows_strangers; /* some entry of `match` names no process */
	uint64_t digest;
};

struct plan_options {
	struct string_list event_dirs; /* before the config's own */
	bool refuse_typos;             /* a name that no CPU has is an error, not a warning */
	bool trust_tracepoints; /* try only the permission for them, and save the slow closes */
	bool untried;           /* open nothing, and trust the tables */
	bool paused;            /* leave the hardware events out */
	int bpf_refusal;        /* why the program did not load for an earlier plan; else 0 */
	struct error bpf_cause;
};

/* A config, resolved for one host. Nothing changes it once it is built. */
struct plan {
	struct config *config;
	struct host *host;
	struct plan_options options;
	const struct plan_group *groups; /* one for each of the config's */
	size_t n_groups;
	struct plan_meter meter;
	struct string_list warnings;
	const char *event_files_version; /* NULL if no event file was read */
	/* Its kinds of core, or what its formulas assume, may change with the online CPUs. */
	bool depends_on_online_cpus;
	struct arena arena;
	/* Tracepoints that were tried stay open until they are counted, as a last close is slow. */
	int *trial_fds;
	size_t n_trial_fds;
	atomic_uint holders;
};

/* Whether the group's counters are bound to tasks, and not to CPUs. */
bool plan_follows_tasks(const struct config_group *group);

/* Whether Linux switches the group's counters along with a task or a cgroup. */
bool plan_is_switched(const struct config_group *group);

/* NULL if the group has no part that is read from a file. It has one at most. */
const struct plan_part *plan_file_part(const struct plan_group *group);

/* What to show when BPF fails with this -errno. */
enum reason plan_reason_for_no_bpf(int code);

/* Whether the part reads PERF_METRICS, which is only right for counters that stay on a CPU. */
bool plan_part_reads_metrics(const struct plan_part *part);

/*
 * Starts a pinned part again, which Linux stops when it once finds no room. One that is known to
 * find none is left alone: each failed try also stops the pinned groups that were opened after it.
 */
void plan_part_resume(const struct plan_part *part, struct kernel *kernel, int leader_fd);

bool plan_part_adds_to(const struct plan_part *part, const struct plan_metric *metric);

/* The least expected coverage among the metric's `parts`; NAN if one is unknown. */
double plan_metric_coverage(const struct plan_group *group, const struct plan_metric *metric);

/*
 * Whether the vendor's threshold surely holds for a metric of the group. values[i] is the exported
 * value of group->metrics[i], or NAN. A threshold may name metrics that the group lacks.
 */
bool plan_over_threshold(const struct plan_group *group, size_t metric, const double *values);

struct plan *plan_hold(struct plan *plan);
void plan_release(struct plan *plan);
DEFINE_CLEANUP(struct plan *, plan_release)
