#pragma once

/*
 * The figures that people are shown, such as CPU use and IPC, and the thresholds that turn them
 * into a diagnosis. `pmcd stat`, `pmcd top` and the page all work from these tables.
 */

#include <stdbool.h>
#include <stddef.h>

/* In the order of their columns. */
enum figure_id {
	FIGURE_CPU,
	FIGURE_WAIT,
	FIGURE_IPC,
	FIGURE_IPC_USER,
	FIGURE_IPC_KERNEL,
	FIGURE_LLC_MPKI,
	FIGURE_THROTTLED,
	FIGURE_BRANCH_MPKI,
	FIGURE_RETIRING,
	FIGURE_BAD_SPECULATION,
	FIGURE_FRONT_END,
	FIGURE_BACK_END,
	FIGURE_LIGHT_OPERATIONS,
	FIGURE_HEAVY_OPERATIONS,
	FIGURE_MISPREDICTS,
	FIGURE_MACHINE_CLEARS,
	FIGURE_FETCH_LATENCY,
	FIGURE_FETCH_BANDWIDTH,
	FIGURE_MEMORY,
	FIGURE_CORE,
	N_FIGURES,
};

/* What a figure can blame. An earlier cause hides a later one. */
enum cause {
	CAUSE_NONE,
	CAUSE_QUOTA,
	CAUSE_RUN_QUEUE,
	CAUSE_PIPELINE,
	N_CAUSES,
};

enum {
	FIGURE_MAX_NAMES = 5,
};

/*
 * A count is named as in its metric, less pmcd_SCOPE_ and _total. The value is the rate of the
 * first of `counts` that is counted, times `factor`, over the sum of the rates of `per`. Without
 * those rates it is the first of `gauges` that the daemon exports.
 */
struct figure {
	const char *name;
	const char *title;
	const char *help;
	const char *counts[FIGURE_MAX_NAMES];
	const char *per[FIGURE_MAX_NAMES];
	const char *gauges[FIGURE_MAX_NAMES];
	double factor;

	const struct figure *parent; /* in the top-down tree */
	double threshold;            /* it is worth a look above this */
	const char *verdict;         /* a few words; NULL to use its parent's */
	const char *meaning;         /* one sentence, for when it is the bottleneck */
	enum cause cause;
	bool percent;
	bool needs_work; /* it means nothing where the clock also runs while a CPU is idle */
};

extern const struct figure figures[N_FIGURES];

/* A target is busy if one of these counts rises at least this fast. Ends in a NULL count. */
extern const struct busy_rate {
	const char *count;
	double rate;
} busy_rates[];

/* What is known of one target. Each call gives NAN for what is not. */
struct terms {
	double (*rate)(const struct terms *terms, const char *count);
	double (*gauge)(const struct terms *terms, const char *name);
	bool is_work; /* its clocks run only while it does */
};

/* NAN if its terms are not counted, or it would divide by zero. */
double figure_value(const struct figure *figure, const struct terms *terms);

/* The figure that stands for this gauge, or NULL. */
const struct figure *figure_of_gauge(const char *name);

bool figure_is_top_down(const struct figure *figure);
