#pragma once

/* Between the cgroup scope, which finds the cgroups, and its two back ends, which have them
 * counted. */

#include "daemon/collect/scopes/scope.h"
#include "lib/host/cgroup-tree.h"

/* What a back end is shown. It changes only in a scan. */
struct cgroup_view {
	const struct group_context *context;
	struct cgroup_mounts mounts;
	struct cgroup_tree tree;
	struct cpuset cpus;   /* the group's, of those online */
	struct error trouble; /* why something is absent as of this scan; else empty */
	bool needs_pass;      /* each cgroup is to be looked at, even if none has come or gone */
};

/* A back end keeps what it has for a cgroup in the node's `data`, which is NULL otherwise. */
struct cgroup_backend_ops {
	/* Worker. Returns as scope_ops.create. */
	int (*create)(struct cgroup_view *view, void **state, enum reason *reason,
		      struct error *error);
	/* Worker, first in each scan: follows `cpus`, and CPUs that went off and on. */
	int (*follow_cpus)(void *state);
	/* Worker, for each cgroup to count, parents first, in each scan in which something has
	 * changed. Returns as scan_open(). */
	int (*count)(void *state, struct scan *scan, struct cgroup_node *node);
	/* Worker. The node has data. Without a scan, the group is being destroyed. */
	void (*drop)(void *state, struct scan *scan, struct cgroup_node *node);
	/* As in scope_ops; the first is optional. */
	struct provider *(*provider)(void *state);
	void (*destroy)(void *state);
};

/* The labels of one cgroup. Start from {0}. */
struct cgroup_labels {
	struct buffer own;
	struct buffer info;
};

/* Fills in the labels of the spec. Returns 0 or -ENOMEM. */
int cgroup_labels_build(struct cgroup_labels *labels, const char *path, struct source_spec *spec);
void cgroup_labels_release(struct cgroup_labels *labels);
