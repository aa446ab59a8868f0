#pragma once

#include "daemon/collect/source.h"
#include "lib/bpf/gatherer.h"
#include "lib/count/core-timer.h"

/* What a kernel group of a CPU keeps, so that it can be read along with others. */
struct shared_read {
	struct gathered gathered;
	uint64_t taken_at; /* its last reading, by either way */
};

/* One part's kernel group. */
struct counter {
	struct source_part *part;
	int *fds;
	struct reading *baseline; /* what has been added up; it has no values unless it is open */
	uint64_t seen_enabled;    /* at the last read */
	uint64_t progressed_at;
	uint64_t baseline_at;
	uint64_t lost; /* on a hybrid CPU: a task's time on its core type in which it did not run */
	uint64_t starved_at;
	uint64_t stale_time;
	bool needs_baseline;
	bool idle; /* since the read before the last */
};

/* A source that is measured by perf events of its own. */
struct perf_source {
	struct source source;
	struct kernel *kernel;
	struct counter *counters;         /* one for each of source.parts */
	struct shared_read *shared_reads; /* the same, but NULL unless the place is a CPU */
	struct core_timer *timers; /* one for each of the group's core_type_events that opened */
	size_t n_timers;
	int clock_fd;          /* with the group's has_task_clock, a dummy event; else -1 */
	uint64_t task_enabled; /* its enabled time */
};

/* As provider_ops.read. */
void perf_source_read(struct source *source, uint64_t now, bool final);

/* As counter_read(). In a pass, the counters of a CPU share one interrupt where they can. */
int perf_read_counter(struct perf_source *perf, const struct counter *counter, struct reading *ret);

/* Gives the reading of each core type the part of their one enabled time that was spent there. */
void perf_divide_time(const struct perf_source *perf, struct counter *counters,
		      struct reading *readings, size_t n);
