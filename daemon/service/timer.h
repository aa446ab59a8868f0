#pragma once

/* One-shot timers on CLOCK_MONOTONIC, in microseconds. */

#include <systemd/sd-event.h>

#define TIMER_NEVER UINT64_MAX

/* It is not yet due. Returns 0 or more, or -errno. */
static inline int timer_new(sd_event *loop, sd_event_source **ret, sd_event_time_handler_t on_time,
			    void *data)
{
	return sd_event_add_time(loop, ret, CLOCK_MONOTONIC, TIMER_NEVER, 1, on_time, data);
}

/* When the timer's loop last woke. */
static inline uint64_t timer_now(sd_event_source *timer)
{
	uint64_t now = 0;

	sd_event_now(sd_event_source_get_event(timer), CLOCK_MONOTONIC, &now);
	return now;
}

static inline void timer_set(sd_event_source *timer, uint64_t due)
{
	sd_event_source_set_time(timer, due);
	sd_event_source_set_enabled(timer, SD_EVENT_ONESHOT);
}

static inline void timer_set_in(sd_event_source *timer, uint64_t delay)
{
	timer_set(timer, timer_now(timer) + delay);
}
