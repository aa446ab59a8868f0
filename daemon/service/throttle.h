#pragma once

#include <systemd/sd-event.h>

#include "lib/base/pace.h"

/* A socket in the loop whose peer cannot make the collector work faster than a set rate. */
struct throttle {
	uint64_t spacing; /* microseconds for each use, once a burst is spent */
	uint64_t burst;

	sd_event_source *source;
	sd_event_source *timer;
	struct pace pace;
};

/* Watches the socket, which stays the caller's, for input. Returns 0 or more, or -errno. */
int throttle_start(struct throttle *throttle, sd_event *loop, int fd,
		   sd_event_io_handler_t on_input, void *data);
void throttle_stop(struct throttle *throttle);

/* Counts a use. If that was the last allowed for now, the socket rests until the next. */
void throttle_count(struct throttle *throttle);
