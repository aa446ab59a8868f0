#pragma once

#include "lib/count/counter.h"

/* Tells from a CPU-wide kernel group whether its CPU has been offline, which kills it for good. */
struct hotplug_check {
	uint64_t enabled;
	uint64_t seen_at;
};

/* Right after the group is opened. */
void hotplug_check_start(struct hotplug_check *check, struct kernel *kernel);

/* Reads the group. True if its enabled time has stopped, or it has dissolved. */
bool hotplug_check_failed(struct hotplug_check *check, struct kernel *kernel, int leader_fd,
			  size_t n_members);
