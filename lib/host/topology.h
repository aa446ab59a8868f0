#pragma once

#include "lib/base/cpuset.h"
#include "lib/kernel/kernel.h"

/* Where a CPU sits. What sysfs does not say is -1. */
struct cpu_position {
	long core;
	long l3;
	long socket;
	long node;
};

/* Each returns 0 or -errno. */
int topology_online(const struct kernel *kernel, struct cpuset *ret);

/* The CPUs under isolcpus= or nohz_full=, which a reading would disturb. */
int topology_isolated(const struct kernel *kernel, struct cpuset *ret);

/* The online CPUs among `wanted`, or with NULL, those that are not isolated. */
int topology_select(const struct kernel *kernel, const struct cpuset *wanted, struct cpuset *ret);

int topology_position(const struct kernel *kernel, int cpu, struct cpu_position *ret);
