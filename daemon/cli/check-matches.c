#include "daemon/cli/check-matches.h"

#include <stdio.h>

#include "daemon/collect/scopes/task-match.h"
#include "lib/host/cgroup-tree.h"

/* Each is false if it cannot tell. */

static bool selects_no_cgroup(const struct config_group *group, const struct kernel *kernel)
{
	const struct cgroup_filter filter = {group->cgroups.items, group->cgroups.count,
					     group->exclude.items, group->exclude.count,
					     group->kinds};
	const struct cgroup_node *node;
	struct cgroup_mounts mounts;
	struct cgroup_tree tree;

	if (cgroup_mounts_find(kernel, &mounts, NULL) < 0)
		return false;
	cgroup_tree_init(&tree, &mounts.perf, &filter);

	bool none = cgroup_tree_walk(&tree) == 0;
	TAILQ_FOREACH (node, &tree.nodes, link)
		none &= !node->selected;
	cgroup_tree_release(&tree);
	return none;
}

static bool selects_no_process(const struct config_group *group, struct kernel *kernel)
{
	CLEANUP(matcher_release) struct matcher matcher;
	const struct config_match *match = NULL;
	bool renamed = false;

	if (matcher_init(&matcher, kernel, group) < 0)
		return false;
	process_table_lock(matcher.table);

	int r = matcher_refresh(&matcher, &renamed);
	for (struct process *process = process_table_changes(matcher.table, 0);
	     process && r == 0 && !match; process = TAILQ_NEXT(process, by_version))
		r = matcher_select(&matcher, process, &match);
	process_table_unlock(matcher.table);
	return r == 0 && !match;
}

void check_warn_of_empty_groups(const struct plan *plan, struct kernel *kernel)
{
	for (size_t i = 0; i < plan->n_groups && !plan->host->described; i++) {
		const struct config_group *group = plan->groups[i].config;
		const bool of_tasks = group->scope->place == PLACE_TASK;

		if (of_tasks ? selects_no_process(group, kernel)
			     : group->scope->place == PLACE_CGROUP &&
				       selects_no_cgroup(group, kernel))
			fprintf(stderr, "warning: group %s matches no %s on this host now\n",
				group->name, of_tasks ? "process" : "cgroup");
	}
}
