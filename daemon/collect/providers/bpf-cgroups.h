#pragma once

/* The BPF provider whose source is a cgroup on all CPUs, named by its spec's `cgroup`. */

#include "daemon/collect/providers/bpf.h"
#include "lib/host/cgroup-tree.h"

enum {
	/* Leaves room for the levels above a mount that shows only a branch. */
	BPF_DEEPEST_CGROUP = METER_MAX_LEVEL * 3 / 4,
};

/* Worker. Returns 0, or -errno with the reason and a sentence. */
int bpf_cgroups_new(const struct group_context *context, const struct cgroup_mount *mount,
		    struct provider **ret, enum reason *reason, struct error *error);
void bpf_cgroups_free(struct provider *provider);
