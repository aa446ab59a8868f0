#pragma once

/*
 * What the two providers have in common in which each CPU has one set of counters, and a BPF
 * program shares their counts out: bpf-cgroups.h among cgroups, and bpf-tasks.h among threads.
 */

#include "daemon/collect/providers/bpf-meter.h"

/* One group's use of the shared meter. It is the first member of each provider's own struct. */
struct bpf_provider {
	struct provider provider;
	struct shared_meter *shared;
	struct ledger ledger;
	uint32_t *numbers; /* in the plan's group, of each of the ledger's parts */

	/* As the last scan found them. */
	struct cpuset found_cpus;
	struct part_standing *found;

	struct part_standing *standings; /* the loop's copy */
};

/* The first member of each provider's own source. */
struct bpf_source {
	struct source source;
	struct account account;
};

/*
 * Worker. Returns 0, or -errno with the reason and a sentence. Release it either way.
 */
int bpf_provider_init(struct bpf_provider *bpf, const struct provider_ops *ops,
		      const struct group_context *context, enum reason *reason,
		      struct error *error);
void bpf_provider_release(struct bpf_provider *bpf);

/*
 * Worker, first in each scan: follows CPUs that come and go. A part that does not open is absent
 * until it does. Returns 0 or -errno.
 */
int bpf_provider_follow_cpus(struct provider *provider);

/* Loop: takes over what the last scan found. */
void bpf_provider_settle(struct bpf_provider *bpf);

/* A zeroed block of `size` bytes, with its parts behind it. NULL when out of memory. */
struct bpf_source *bpf_source_new(const struct bpf_provider *bpf, size_t size);

/* Loop: moves the counts of the source's account to its target. */
void bpf_source_credit(const struct bpf_provider *bpf, struct bpf_source *source);
