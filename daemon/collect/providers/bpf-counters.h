#pragma once

#include "daemon/collect/source.h"
#include "lib/bpf/meter.h"

/* The one set of counters that each CPU has under the BPF back end. A worker tends them. */
struct shared_counters {
	const struct plan *plan;
	struct meter *meter;
	struct cpu_counters_set *by_cpu;
	size_t n_cpus;
	size_t n_events;
	int *fds;
	struct cpuset *offered;   /* by part: the CPUs that want it and have its PMU */
	struct refusal *refusals; /* by part, then CPU */
};

/* How one part stands on the CPUs of a group. */
struct part_standing {
	bool offered;           /* one of them has its PMU */
	struct refusal lacking; /* why one of those has no counter */
};

/* Returns 0 or -ENOMEM. Release it either way. */
int shared_counters_init(struct shared_counters *counters, const struct plan *plan,
			 struct meter *meter, size_t n_cpus);
void shared_counters_release(struct shared_counters *counters);

/*
 * Opens, reopens and closes so that each part counts on the online CPUs that the plan wants it on.
 * What is refused is tried again by the next call. Returns 0, or -errno if sysfs cannot be read.
 */
int shared_counters_follow(struct shared_counters *counters);

/* As of the last call of that. `part` is a number of the plan's meter. */
struct part_standing shared_counters_standing(const struct shared_counters *counters, size_t part,
					      const struct cpuset *cpus);
