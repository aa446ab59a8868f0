#pragma once

#include "lib/count/counter.h"

/*
 * Measures how long a task runs on one kind of core, and takes no counter. It is a software event
 * in a group with a hardware event that is never started, which binds the group to that PMU.
 */
enum {
	CORE_TIMER_DESCRIPTORS = 2,
};

struct core_timer {
	int fds[CORE_TIMER_DESCRIPTORS];
	uint64_t enabled; /* on any core, as of the last read */
	uint64_t on_type;
};

/* `kind` is any event of that kind of core. Both return 0 or -errno. */
int core_timer_open(struct kernel *kernel, const struct event_code *kind,
		    const struct counter_place *place, struct core_timer *ret);
int core_timer_read(struct kernel *kernel, struct core_timer *timer);

void core_timer_close(struct kernel *kernel, const struct core_timer *timer);
