#pragma once

#include <pthread.h>

#include "daemon/collect/providers/bpf-counters.h"
#include "lib/bpf/ledger.h"
#include "lib/bpf/lives.h"

/* The one BPF program, with its counters, that serves all the groups of a plan. */
struct shared_meter {
	struct plan *plan; /* the one that it began under; later ones have the same parts */
	atomic_uint holders;

	/* The workers', under the lock. */
	pthread_mutex_t lock;
	struct shared_counters counters;
	uint64_t followed_at;
	struct map cgroups; /* for bpf-cgroups.c */

	/* They do not change once it has started. */
	struct meter *meter;
	struct meter_part *parts;

	/* The loop's. */
	struct branch *branches;
	struct cpuset cgroup_cpus; /* every CPU whose rows a group has taken */
	struct lives lives;
	int half;
	uint64_t read_at;
	struct refusal unread; /* a CPU that gave nothing to the last reading */
};

/* It loads nothing yet. NULL when out of memory. */
struct shared_meter *shared_meter_new(struct plan *plan);
struct shared_meter *shared_meter_hold(struct shared_meter *shared);

/* Worker. Takes NULL. */
void shared_meter_release(struct shared_meter *shared);
DEFINE_CLEANUP(struct shared_meter *, shared_meter_release)

/* Worker. Loads the program, if that has not been done. If it fails, only release it. */
int shared_meter_start(struct shared_meter *shared, struct error *error);

/* Whether it can serve the groups of that plan too. */
bool shared_meter_serves(const struct shared_meter *shared, const struct plan *plan);

/* Loop. Takes a reading for all groups, unless the last one began at `as_of` or later. */
void shared_meter_read(struct shared_meter *shared, uint64_t as_of);

/* Loop. Lets the threads that are running now be seen as followed, if any may have become so. */
void shared_meter_refresh(struct shared_meter *shared);
