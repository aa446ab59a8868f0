#pragma once

#include "daemon/collect/discovery.h"

enum {
	/* One reading ends a dead counter's counts, the next finds it dead, and a third follows. */
	TICKS_AFTER_HOTPLUG = 3,
};

/* A pass reads every source of a group, in slices. */
struct pass {
	uint64_t next_tick;
	uint64_t next_drain; /* a ring or a map may fill before the next tick */
	uint64_t drain_period;
	uint64_t usual_length;  /* of a tick's pass */
	bool scrape_waits;      /* for the next pass */
	unsigned wakeful_ticks; /* that it takes in any case */

	bool under_way;
	bool is_tick;
	bool serves_scrape;
	uint64_t began;
	uint64_t as_of;
	struct source *cursor;
};

/* When the group is scanned again. */
struct rescan {
	enum {
		SCAN_IDLE,
		SCAN_RUNNING,   /* a worker has the discovery */
		SCAN_UNAPPLIED, /* done, but its changes are not in force yet */
	} state;
	struct scan_limits limits;
	struct job job;
	uint64_t retry_at;
	uint64_t retry_delay;
};

/* What was said of the group, so that it is not said again. */
struct group_log {
	bool drop;
	bool no_match;
	bool uncounted;
	uint64_t note;        /* its digest */
	uint64_t quiet_until; /* about failed scans */
};

/* A running group. It is the loop's, which lends `discovery` to a worker for each scan. */
struct group {
	struct group_state state;
	struct plan *plan; /* the one that it began under, which may be an earlier one */
	struct discovery discovery;

	struct source_list sources;
	struct target_list live;
	struct target_list lingering; /* oldest first */
	struct target_list evicted; /* their series are gone, and the scan is yet to forget them */
	size_t n_live;
	size_t n_lingering;
	uint64_t uncounted;          /* CPU time that scans have reported, and no series has yet */
	struct scan_outcome outcome; /* of the last scan that was applied */

	struct pass pass;
	struct rescan rescan;
	struct group_log log;
	struct job ending;
	struct part_health parts[];
};

/*
 * On a worker. Opens what the plan's group counts, and leaves that first scan to be applied. Even
 * when it fails, a group that it gave must be retired.
 */
int group_new(struct collector *collector, struct plan *plan, size_t index,
	      struct shared_meter *meter, size_t series_limit, struct group **ret,
	      struct error *error);

/* Reads the group's provider, if that reads all its sources at once. Returns whether it does. */
bool group_read_provider(struct group *group, uint64_t as_of);

/* Hands its series on or releases them, and has the workers close and free the rest. */
void group_retire(struct group *group, uint64_t now);
