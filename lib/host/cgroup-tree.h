#pragma once

#include <sys/queue.h>

#include "lib/base/map.h"
#include "lib/host/cgroup-mount.h"
#include "lib/host/cgroup-news.h"

struct cgroup_node {
	struct cgroup_node *parent;
	uint64_t inode; /* a cgroup that is made again at the same path is a new node */
	unsigned depth; /* below the mount */
	bool selected;
	void *data; /* the user's, like the next three */
	void *quota_data;
	unsigned long reach_round;
	bool within_reach;

	bool searched; /* a glob may match below it */
	bool gone;
	bool is_current; /* its children are known, and its watch tells of any change */
	struct cgroup_watch watch;
	unsigned long walk;    /* the last that saw it */
	unsigned long listing; /* the last walk that looked for its children */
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
	bool changed;              /* the last walk found or lost a cgroup */
	bool is_current;           /* every node is, so a walk has nothing to do without news */
	int refusal; /* why the last walk left cgroups without a watch, as -errno; else 0 */

	const struct cgroup_mount *mount;
	struct cgroup_filter filter;
	struct map by_path;
	unsigned long walks;
	struct cgroup_listener listener;
};

/* The mount and the globs outlive it. */
void cgroup_tree_init(struct cgroup_tree *tree, const struct cgroup_mount *mount,
		      const struct cgroup_filter *filter);
void cgroup_tree_release(struct cgroup_tree *tree);

/*
 * From now on, the kernel tells the tree which directories have changed, and a walk reads only
 * those and any that got no watch. The tree must then stay where it is in memory.
 */
void cgroup_tree_listen(struct cgroup_tree *tree, const struct kernel *kernel,
			bool follows_cpusets);

/*
 * Brings the tree up to date, reading only directories below which a glob may match. After a
 * failure (-errno) it may lack new cgroups.
 */
int cgroup_tree_walk(struct cgroup_tree *tree);

/* Opens the directory for perf_event_open. Returns it, -ESRCH if the cgroup is gone, or -errno. */
int cgroup_tree_open(const struct cgroup_tree *tree, const struct cgroup_node *node);
