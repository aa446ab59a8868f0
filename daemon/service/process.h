#pragma once

#include <dirent.h>
#include <time.h>

#include "daemon/metrics/series.h"

enum process_metric {
	PROCESS_CPU,
	PROCESS_RESIDENT,
	PROCESS_VIRTUAL,
	PROCESS_OPEN_FDS,
	PROCESS_MAX_FDS,
	PROCESS_START_TIME,
	N_PROCESS_METRICS,
};

/* The front's files are opened before it changes its user, which would close them to us. */
struct front_files {
	pid_t pid; /* 0 if there is no front */
	clockid_t clock;
	int statm_fd;
	DIR *table;
};

/* The process_* series that Prometheus's client libraries export, summed over both processes. */
struct process_metrics {
	struct series *series[N_PROCESS_METRICS];
	unsigned descriptor_limit;
	/* Kept open, so that a gathering looks up no path and needs no free descriptor. */
	int statm_fd;
	int table_fd;
	struct front_files front;
	uint64_t cpu_of_past_fronts; /* in nanoseconds */
	uint64_t next_gathering;
};

/* NULL when out of memory. */
struct process_metrics *process_metrics_new(struct store *store, unsigned descriptor_limit);
void process_metrics_free(struct process_metrics *metrics);

void process_metrics_add_front(struct process_metrics *metrics, pid_t pid);

/* Its CPU time, in nanoseconds, stays in the total. */
void process_metrics_drop_front(struct process_metrics *metrics, uint64_t cpu_time);

/* Gathers the values, unless that was done within the last 5 seconds. */
void process_metrics_refresh(struct process_metrics *metrics, uint64_t now);

/* Counts the open descriptors among the first `n_slots`, at most the soft limit. Or -errno. */
long process_count_descriptors(unsigned n_slots);
