#pragma once

#include "daemon/collect/source.h"
#include "lib/bpf/meter.h"

/* The one set of counters that each CPU has under the BPF back end. They belong to the worker. */
struct shared_counters {
	const struct group_context *context;
	struct meter *meter;
	struct cpu_counters_set *by_cpu;
	size_t n_cpus;
	size_t n_events;
	int *fds;

	struct cpuset used;                       /* every CPU that has had counters */
	bool offered[METER_MAX_EVENTS];           /* by part: one of the CPUs has its PMU */
	struct refusal lacking[METER_MAX_EVENTS]; /* by part: why one of those has no counter */
};

/* Returns 0 or -ENOMEM. Release it either way. */
int shared_counters_init(struct shared_counters *counters, const struct group_context *context,
			 struct meter *meter, size_t n_cpus);
void shared_counters_release(struct shared_counters *counters);

/*
 * Opens, reopens and closes so that exactly these CPUs count. Returns 0, or -errno with the reason
 * for the first thing that is lacking; the next call tries that again.
 */
int shared_counters_follow(struct shared_counters *counters, const struct cpuset *cpus,
			   enum reason *reason, struct error *error);
