#pragma once

#include "lib/host/cgroup-tree.h"

/*
 * Which cgroups can run on a group's CPUs. A cgroup's cpuset is read once, and again only when some
 * cpuset may have changed. Start from {0}.
 */
struct cgroup_reach {
	struct cpuset online;
	struct cpuset cpus; /* the group's, of those online */

	bool is_limited; /* some online CPU is not the group's */
	bool cpus_just_changed;
	unsigned long round; /* an answer of an earlier one is out of date */
	size_t n_reads;      /* in this round */
	enum {
		CPUSETS_POLLED,
		CPUSETS_WATCHED,
		CPUSETS_UNWATCHABLE,
	} mode;
	struct cgroup_tree cpusets;
};

/* First in each scan. Returns whether the CPUs or any answer may differ from the last scan's. */
bool cgroup_reach_update(struct cgroup_reach *reach, const struct kernel *kernel,
			 const struct cgroup_mounts *mounts, const struct cpuset *online,
			 const struct cpuset *cpus);

/* Returns 1 if the cgroup can run on one of the group's CPUs, 0 if not, or -errno. */
int cgroup_reach_test(struct cgroup_reach *reach, const struct cgroup_mounts *mounts,
		      struct cgroup_node *node);
void cgroup_reach_release(struct cgroup_reach *reach);
