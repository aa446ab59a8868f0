#pragma once

/* All that one screen shows: the rates between two scrapes, their figures, and their past. */

#include <jansson.h>
#include <stdatomic.h>

#include "daemon/top/table.h"

enum {
	MAX_TREND = 60,
	MAX_NOTICES = 16,
};

/* Nothing changes it once it is made, so threads may share it. */
struct frame {
	atomic_uint holders;
	uint64_t time;  /* of its reading, on CLOCK_MONOTONIC in nanoseconds */
	bool has_rates; /* false for the first, and for the first after a restart */
	struct scrape scrape;
	struct table tables[N_VIEWS];
	const char *notices[MAX_NOTICES];
	size_t n_notices;
};

/*
 * Overwrites the text of `metrics`. `status` is the daemon's /status.json. That and `previous` may
 * be NULL. Returns 0, or fails as scrape_parse().
 */
int frame_new(char *metrics, const json_t *status, uint64_t time, const struct frame *previous,
	      struct frame **ret, struct error *error);
struct frame *frame_hold(struct frame *frame);
void frame_release(struct frame *frame);
DEFINE_CLEANUP(struct frame *, frame_release)

/* NULL if that view has no target with this key. */
const struct row *frame_find_row(const struct frame *frame, size_t view, const char *key,
				 size_t key_length);
