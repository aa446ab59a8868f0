#pragma once

#include "lib/cpu/encoding.h"

/* What the scheduler knows and no perf event counts. Such a code has a type that no PMU has. */
#define SCHEDULER_EVENT_TYPE UINT32_MAX

/* The code's config. */
enum scheduler_event {
	SCHEDULER_WAIT,
	SCHEDULER_THROTTLED,
	SCHEDULER_PREEMPTED_BY_SELF,
	SCHEDULER_PREEMPTED_BY_NEIGHBOUR,
	SCHEDULER_PREEMPTED_BY_SYSTEM,
	SCHEDULER_PREEMPTED_OTHERS,
};

static inline bool is_scheduler_event(const struct event_code *code)
{
	return code->type == SCHEDULER_EVENT_TYPE;
}

static inline bool counts_preemptions(const struct event_code *code)
{
	return is_scheduler_event(code) && code->config >= SCHEDULER_PREEMPTED_BY_SELF;
}
