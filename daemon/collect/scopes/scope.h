#pragma once

#include "daemon/plan/plan.h"
#include "lib/count/counter.h"

/*
 * A scope finds what a group counts. It opens a *source* for each place (a CPU, a thread, a cgroup
 * on a CPU) and names the *target* that the source adds to by its labels. Sources with equal
 * labels are summed, and a target is gone when its last source is closed. Reading, scaling,
 * formulas, ownership, limits and linger are the same for every scope, and are not its concern.
 */
struct source;

/* One pass of discovery over one group. The loop applies its changes together, afterwards. */
struct scan;

struct scope_context {
	struct kernel *kernel;
	const struct host *host;
	const struct plan_group *group;
	const struct cpuset *online; /* as of the latest sample; only for calls on the loop */
};

/*
 * "Worker" calls may block; they come one at a time for all groups, while the loop goes on
 * reading. create, scan and destroy are required.
 */
struct scope_ops {
	/*
	 * Worker. The context outlives the state. Returns 0; a shortage, which fails the load; or
	 * another -errno with *reason and a sentence: then the group counts nothing, and its events
	 * say why.
	 */
	int (*create)(const struct scope_context *context, void **state, enum reason *reason,
		      struct error *error);

	/*
	 * Loop, after each periodic sample and never during the group's scan. If set, false saves
	 * waking the worker; a broken source brings a scan anyway.
	 */
	bool (*needs_scan)(void *state);

	/* Worker. After a failure, what it did so far is applied and the next scan goes on. */
	int (*scan)(void *state, struct scan *scan);

	/* Loop, once a scan's changes are in force: the time to publish them to read(). */
	void (*settle)(void *state);

	/*
	 * Loop, in each reading, for sources that were opened as `external`. It may run during a
	 * scan, and runs once more before a scan's sources are closed.
	 */
	void (*read)(void *state);

	/* Worker. Sources that are still open are closed for it. */
	void (*destroy)(void *state);

	/* Loop. A sentence for the log and the page, or NULL. */
	const char *(*note)(const void *state);

	/* The info family, if any, that has a series for each target. */
	const struct family_spec *info;
};

struct source_spec {
	const char *labels;      /* built with labels_add() */
	const char *info_labels; /* for the scope's info family */
	struct counter_place place;
	/* Not NULL: open only this part, and on this unit. Otherwise all that the place has. */
	const struct plan_part *part;
	const struct pmu *unit;
	/* Open nothing: the scope's read() brings the counts. */
	bool external;
	/*
	 * The source that this one takes over from, which is then closed. If a retry of a refused
	 * open does no better, that source stays and is returned.
	 */
	struct source *replaces;
};

/*
 * Returns 0; -ESRCH if the place is gone; -EDQUOT if max_targets or max_series leave no room, which
 * is counted and logged; or -errno. A part that the kernel refuses is no failure: its series
 * are absent, the reason is shown, and source_needs_reopen() asks for another try later.
 */
int scan_open(struct scan *scan, const struct source_spec *spec, struct source **ret);

/*
 * The source is read a last time and freed. One that was opened in this scan counts nothing, and
 * its descriptors are closed at once.
 */
void scan_close(struct scan *scan, struct source *source);

/* Makes the source add to another target from now on. Returns as scan_open(). */
int scan_relabel(struct scan *scan, struct source *source, const char *labels);

/* Counts n more targets as dropped, for a scope that knows there is no room for them. */
void scan_drop(struct scan *scan, size_t n);

/* Says why the group can count nothing now. It holds until the next scan; the text is not copied.
 */
void scan_report(struct scan *scan, enum reason reason, const char *detail);

/* Whether the source's counters died, as after hotplug, or a refused open is due another try. */
bool source_needs_reopen(const struct scan *scan, const struct source *source);

/* The errno, negative, with which the kernel refused a part of the source; else 0. */
int source_refusal(const struct source *source);

/* Why a part is not counted on a CPU. */
struct refusal {
	int code; /* -errno; 0 if it is counted */
	uint32_t member;
	int cpu;
};

/* What an external source counted on one part since its last credit. */
struct credit {
	uint64_t enabled;
	uint64_t running;
	const double *values;   /* a member each, already scaled */
	bool starved;           /* nothing could be measured: its counts are absent until it can */
	struct refusal refusal; /* likewise, and the reason that is shown */
};

/* From read(), for a source that settle() has published. An idle source is credited zeros. */
void source_credit(struct source *source, size_t part, const struct credit *credit);

extern const struct scope_ops scope_cpu; /* cpu and system */
extern const struct scope_ops scope_uncore;
extern const struct scope_ops scope_thread; /* thread and pool */
extern const struct scope_ops scope_process;
extern const struct scope_ops scope_cgroup;
