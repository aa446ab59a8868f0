#pragma once

#include "lib/base/cpuset.h"
#include "lib/kernel/kernel.h"

/* Where a CPU sits. What sysfs does not say is -1. */
struct cpu_position {
	long core;
	long die;
	long l3;
	long socket;
	long node;
};

/* Each returns 0 or -errno. */
int topology_online(const struct kernel *kernel, struct cpuset *ret);

/* The CPUs under isolcpus= or nohz_full=, which a reading would disturb. */
int topology_isolated(const struct kernel *kernel, struct cpuset *ret);

/* Keeps the CPUs among `wanted`, or with NULL, those that are not isolated. */
int topology_narrow(const struct kernel *kernel, const struct cpuset *wanted, struct cpuset *cpus);

/* The online CPUs, narrowed. */
int topology_select(const struct kernel *kernel, const struct cpuset *wanted, struct cpuset *ret);

int topology_position(const struct kernel *kernel, int cpu, struct cpu_position *ret);

/* The lowest online CPU of this one's core, and of its L3 cache; -1 if sysfs does not say. */
int topology_first_sibling(const struct kernel *kernel, int cpu, int *ret);
int topology_first_of_l3(const struct kernel *kernel, int cpu, int *ret);

/* Notices a change of the online CPUs with no allocation. */
struct online_watch {
	int fd;
	uint64_t digest;
	struct cpuset cpus;  /* as last seen */
	unsigned n_possible; /* 0 if that is unknown */
};

void online_watch_init(struct online_watch *watch, struct kernel *kernel);
bool online_watch_changed(struct online_watch *watch, struct kernel *kernel);
void online_watch_release(struct online_watch *watch);
