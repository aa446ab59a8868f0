#pragma once

/* What `pmcd stat` counted in one stretch of time, ready to be printed. */

#include "daemon/cli/local-collector.h"
#include "daemon/figures/figures.h"

/* A count or a formula, on one target. */
struct stat_line {
	const char *name;
	const char *metric; /* what the daemon would export it as */
	const char *target; /* its labels, as in "cgroup=/a"; empty for the host or a process */
	const char *unit;   /* "" for a plain number */
	double value;
	double rate;     /* a second; NAN for a formula or a level */
	double coverage; /* NAN if it is not known */
	bool is_formula;

	const char *stem;            /* a count's own, or that of a formula's first term */
	const struct figure *figure; /* the one that it stands for, if any */
	const struct plan_vendor_metric *vendor; /* NULL unless it is a vendor's metric */
	const struct stat_line *parent;          /* in the top-down tree */
	bool is_top_down;
	bool over_threshold;
	bool is_bottleneck;
};

/* Its metric's name, less pmcd_SCOPE_. */
const char *stat_line_measure(const struct stat_line *line);

/* A count or a formula that has no value. */
struct stat_absence {
	const char *name;
	const char *reason;
	const char *detail;
};

struct stat_result {
	const char *subject;
	bool is_work; /* as in struct terms */
	double start; /* in seconds since the counting began */
	double seconds;
	struct stat_line *lines;
	size_t n_lines;
	struct stat_absence *absences;
	size_t n_absences;
	struct arena arena;
};

/* Each total as it was when the last result was taken. Start from {0}. */
struct stat_totals {
	struct map by_series;
	struct arena arena;
};

void stat_totals_release(struct stat_totals *totals);

/*
 * Fills in the lines and absences of a result whose other members are set, and brings the totals
 * up to date. With `only_basics`, no absence is listed but those of the first group and of the
 * events behind IPC. Returns 0 or -ENOMEM.
 */
int stat_result_take(struct stat_result *result, const struct local_collector *local,
		     struct stat_totals *totals, bool only_basics);
void stat_result_release(struct stat_result *result);
