#pragma once

/*
 * The provider in which each CPU has one set of counters, and a BPF program shares their counts out
 * among cgroups. A source is a cgroup on all CPUs, named by its spec's cgroup_id.
 */

#include "daemon/collect/source.h"
#include "lib/bpf/layout.h"
#include "lib/host/cgroup-mount.h"

/* Worker. Loads the program. Returns 0, or -errno with the reason and a sentence. */
int bpf_provider_new(const struct group_context *context, const struct cgroup_mount *mount,
		     struct provider **ret, enum reason *reason, struct error *error);
void bpf_provider_free(struct provider *provider);

/* First in each scan. A part that does not open is absent until it does, and *trouble says why. */
void bpf_provider_follow_cpus(struct provider *provider, const struct cpuset *cpus,
			      struct error *trouble);

/*
 * Loop, once a scan's changes are in force. True means that sources came or went: then each one
 * must be placed anew, parents first. `parent` is that of the nearest ancestor that has one.
 */
bool bpf_provider_settle(struct provider *provider);
void bpf_provider_place(struct provider *provider, struct source *source, struct source *parent);
