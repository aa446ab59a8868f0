#pragma once

#include "tests/unit/support/sim.h"

/* Cgroup trees for the simulated kernel. A sim_event's `cgroup` is the inode given here. */
enum sim_cgroup_layout {
	SIM_CGROUP_V2,
	SIM_CGROUP_V1,    /* perf_event and cpuset hierarchies, and an empty v2 beside them */
	SIM_CGROUP_MIXED, /* perf_event in v2, at "unified"; cpuset in v1 */
};

/* Makes the hierarchies and lists them in mountinfo. It comes before the other calls. */
void sim_mount_cgroups(struct sim *sim, enum sim_cgroup_layout layout);

/* Makes a cgroup such as "/system.slice/a.service", with its ancestors. No inode is used twice. */
ino_t sim_add_cgroup(struct sim *sim, const char *format, ...) PRINTF_LIKE(2, 3);

/* Removes a cgroup and all below it. Their events keep their values, and count no more. */
void sim_remove_cgroup(struct sim *sim, const char *format, ...) PRINTF_LIKE(2, 3);

/* Gives a cgroup a cpuset. Only pmcd takes notice: the `activity` hook says where it runs. */
void sim_confine_cgroup(struct sim *sim, const char *path, const char *cpus);

/* How many cgroup events are open on a CPU, or with -1, on all. */
size_t sim_count_cgroup_events(const struct sim *sim, int cpu);
