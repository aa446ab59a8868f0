#include "daemon/collect/scopes/cgroup-reach.h"

enum {
	/* So few cpusets are cheaper to read than a whole hierarchy is to watch. */
	MOST_POLLED = 32,
};

/* A cgroup's CPUs follow its ancestors' and any partition's, so every cpuset is watched. */
static bool cpusets_may_have_changed(struct cgroup_reach *reach, const struct kernel *kernel,
				     const struct cgroup_mount *mount)
{
	static const char *const everything[] = {"/**"};
	struct cgroup_tree *tree = &reach->cpusets;

	if (mount->version == 0)
		return false;
	if (reach->mode == CPUSETS_POLLED && reach->n_reads > MOST_POLLED) {
		cgroup_tree_init(tree, mount,
				 &(struct cgroup_filter){.globs = everything, .n_globs = 1});
		cgroup_tree_listen(tree, kernel, true);
		reach->mode = CPUSETS_WATCHED;
	}
	if (reach->mode != CPUSETS_WATCHED)
		return true;

	const int r = cgroup_tree_walk(tree);
	const bool written = atomic_exchange(&tree->listener.cpuset_written, false);
	if (tree->refusal == 0)
		return r < 0 || written || tree->changed || !tree->is_current;
	cgroup_tree_release(tree);
	reach->mode = CPUSETS_UNWATCHABLE;
	return true;
}

bool cgroup_reach_update(struct cgroup_reach *reach, const struct kernel *kernel,
			 const struct cgroup_mounts *mounts, const struct cpuset *online,
			 const struct cpuset *cpus)
{
	const bool cpus_changed =
		!cpuset_equal(online, &reach->online) || !cpuset_equal(cpus, &reach->cpus);
	/* Linux mends the cpusets a moment after a CPU has come or gone. */
	bool changed = cpus_changed || reach->cpus_just_changed;

	reach->online = *online;
	reach->cpus = *cpus;
	reach->is_limited = !cpuset_equal(cpus, online);
	reach->cpus_just_changed = cpus_changed;
	if (reach->is_limited)
		changed |= cpusets_may_have_changed(reach, kernel, &mounts->cpuset);
	if (changed) {
		reach->round++;
		reach->n_reads = 0;
	}
	return changed;
}

int cgroup_reach_test(struct cgroup_reach *reach, const struct cgroup_mounts *mounts,
		      struct cgroup_node *node)
{
	struct cpuset allowed;

	if (!reach->is_limited)
		return 1;
	if (node->reach_round == reach->round)
		return node->within_reach;

	const int r = cgroup_read_cpus(mounts, node->path, &allowed);
	if (r < 0 && r != -ENOENT && r != -EACCES)
		return r;
	reach->n_reads++;
	node->reach_round = reach->round;
	node->within_reach = cpuset_overlaps(r == 0 ? &allowed : &reach->online, &reach->cpus);
	return node->within_reach;
}

void cgroup_reach_release(struct cgroup_reach *reach)
{
	if (reach->mode == CPUSETS_WATCHED)
		cgroup_tree_release(&reach->cpusets);
}
