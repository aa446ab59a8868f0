#pragma once

#include <systemd/sd-event.h>

#include "lib/base/macros.h"

/*
 * Waits for sd-event's sources, a timeout, and shortcuts: descriptors that are served without
 * sd-event. Most wake-ups are a sample or a scrape, and on cold caches a turn of sd-event would
 * cost them a twentieth more.
 */
struct loop;

struct shortcut {
	void (*on_readable)(void *data);
	void *data;
};

/* Returns 0 or -errno. */
int loop_new(struct loop **ret);

/* Takes NULL. */
void loop_free(struct loop *loop);

sd_event *loop_events(const struct loop *loop);

/* The shortcut is in use until the descriptor is closed, between two runs. Returns 0 or -errno. */
int loop_add_shortcut(struct loop *loop, int fd, struct shortcut *shortcut);

/* Whoever sets a timer of sd-event from outside its handlers must say so. */
void loop_timers_changed(struct loop *loop);

/*
 * Waits up to that many microseconds, or with UINT64_MAX for good. Then runs at most one handler
 * of sd-event, and each shortcut that is ready. Returns how many ran, or -errno.
 */
int loop_run(struct loop *loop, uint64_t timeout);
