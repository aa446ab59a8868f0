#pragma once

#include <sys/queue.h>

#include "lib/base/map.h"
#include "lib/host/cgroup-mount.h"

struct cgroup_node {
	struct cgroup_node *parent;
	uint64_t inode; /* a cgroup that is made again at the same path is a new node */
	unsigned depth; /* below the mount */
	bool selected;
	void *data; /* the user's, like the next */
	void *quota_data;

	bool searched; /* a glob may match below it */
	bool gone;
	unsigned long walk; /* the last that saw it */
	TAILQ_ENTRY(cgroup_node) link;
	char path[];
};

TAILQ_HEAD(cgroup_nodes, cgroup_node);

struct cgroup_filter {
	const char *const *globs;
	size_t n_globs;
	const char *const *excludes;
	size_t n_excludes;
	unsigned kinds; /* enum workload; 0 takes any cgroup */
};

/* The cgroups that a filter selects, and those on the way to them. */
struct cgroup_tree {
	struct cgroup_nodes nodes; /* in the order of their finding, so a parent comes first */
	struct cgroup_nodes gone;  /* what the last walk no longer found; freed by the next */

	const struct cgroup_mount *mount;
	struct cgroup_filter filter;
	struct map by_path;
	unsigned long walks;
};

/* The mount and the globs outlive it. */
void cgroup_tree_init(struct cgroup_tree *tree, const struct cgroup_mount *mount,
		      const struct cgroup_filter *filter);
void cgroup_tree_release(struct cgroup_tree *tree);

/*
 * Brings the tree up to date, reading only directories below which a glob may match. After a
 * failure (-errno) it may lack new cgroups.
 */
int cgroup_tree_walk(struct cgroup_tree *tree);

/* Opens the directory for perf_event_open. Returns it, -ESRCH if the cgroup is gone, or -errno. */
int cgroup_tree_open(const struct cgroup_tree *tree, const struct cgroup_node *node);
