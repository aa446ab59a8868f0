#pragma once

/* What the BPF program and its loader agree on. It is compiled for both, so it includes nothing. */

enum {
	METER_MAX_EVENTS = 96,
	METER_MAX_MEMBERS = 2 * METER_MAX_EVENTS, /* each may have a clock in its group */
	METER_MAX_WORDS = 3 * METER_MAX_EVENTS,
	/* Rows are allocated in blocks: for each CPU, two halves of this many rows. */
	METER_BLOCK_ROWS = 128,
	/* The deepest level at which a cgroup is found from its descendants. */
	METER_MAX_LEVEL = 63,
};

/* What the flush program does, after it has credited the running cgroup. */
enum meter_order {
	METER_TURN,    /* go on in the other half, and return the one that is left */
	METER_REFRESH, /* only take notice of changes in the watched cgroups */
	METER_START,
	METER_STOP,
};

/* What it returns in place of a half. */
enum {
	METER_BUSY = 2,   /* it interrupted the program */
	METER_NARROW = 3, /* the kernel's pointers have 32 bits */
};

enum meter_role {
	METER_COUNT,
	METER_LAGGED_COUNT, /* counts a switch only after the hook has run */
	METER_CLOCK,        /* counts the time that its group is on the PMU */
};

/* A row holds, for each kernel group, the enabled time, the running time and its events' counts. */
struct meter_event {
	unsigned short word; /* of its count; for a clock, that of the running time */
	unsigned char role;
	unsigned char always_runs; /* it leads a group that has no clock, as it needs no counter */
};

struct meter_settings {
	unsigned int n_events;
	unsigned int version; /* of the hierarchy */
	struct meter_event events[METER_MAX_MEMBERS];
};
