#pragma once

#include "lib/base/arena.h"
#include "lib/base/map.h"
#include "lib/events/sources/mapfile.h"

/* One metric of the kernel's JSON files. A text that the file leaves out is "". */
struct file_metric {
	const char *name;
	const char *formula;
	const char *description;
	const char *groups; /* separated by ; */
	const char *scale_unit;
	const char *threshold;
	const char *constraint;
	const char *pmu; /* the one kind of core that it is for, or NULL */
	const char *path;

	/* Its place in the top-down tree, whose first level is 1; else 0 and NULL. */
	unsigned level;
	const struct file_metric *parent;

	struct file_metric *next;      /* in the order read */
	struct file_metric *same_name; /* for another kind of core */
};

/* Start from {0}. */
struct metric_table {
	struct file_metric *first;
	struct file_metric *last;
	size_t count;
	struct map by_name;
	struct map latencies;
	struct arena arena;
};

void metric_table_release(struct metric_table *table);

/* Adds a file's metrics, apart from those that the table has. Returns as records_each(). */
int metric_table_read(struct metric_table *table, const struct mapped_file *file,
		      struct error *error);

/* Gives each metric its parent, once all files are read. */
void metric_table_link(struct metric_table *table);

/* The metric of that name, in any letter case, for that kind of core or else for all; or NULL. */
const struct file_metric *metric_table_find(const struct metric_table *table, const char *name,
					    const char *pmu);

/* The mean retire latency in cycles that the files give for an event, or NULL. */
const double *metric_table_latency(const struct metric_table *table, const char *event);

/*
 * Whether a word of `perf stat -M` selects the metric: its name or one of its groups. TopdownLn
 * also stands for AMD's PipelineLn, and Topdown for the whole tree.
 */
bool metric_is_selected(const struct file_metric *metric, const char *word);

/* Stores table->count metrics: the top-down tree, each node before its children, then the rest. */
void metric_table_order(const struct metric_table *table, const struct file_metric **ret);
