#pragma once

/* What the BPF program and its loader agree on. It is compiled for both. */

#include <linux/types.h>

enum {
	METER_MAX_MEMBERS = 512, /* of all kernel groups, with their clocks */
	METER_MAX_WORDS = 768,
	METER_MAX_SELECTIONS = 16,
	/* Rows are allocated in blocks: for each CPU, two halves of this many rows. */
	METER_BLOCK_ROWS = 128,
	/* The deepest level at which a cgroup is found from its descendants. */
	METER_MAX_LEVEL = 63,
	METER_NO_ROW = -1,
	METER_NAME_SIZE = 16,
	METER_TEXT_SIZE = 256,
};

/* What the flush program does, after it has credited whatever is running. */
enum meter_order {
	METER_TURN_TO_0, /* go on in that half */
	METER_TURN_TO_1,
	METER_REFRESH, /* only take notice of changes in what is watched */
	METER_START,
	METER_STOP,
};

/* What it returns if it could not. */
enum {
	METER_BUSY = 1,   /* it interrupted the program */
	METER_NARROW = 2, /* the kernel's pointers have 32 bits */
};

enum meter_role {
	METER_COUNT,
	METER_LAGGED_COUNT, /* counts a switch only after the hook has run */
	METER_CLOCK,        /* counts the time that its group is on the PMU */
	METER_WAIT,         /* no counter: the time spent in a run queue */
	METER_PREEMPTIONS,  /* no counter: the program adds to its word at each preemption */
};

/*
 * Counts are kept as words. For each kernel group they are the enabled time, the running time and
 * its events' counts.
 */
struct meter_event {
	__u16 word; /* of its count; for a clock, that of the running time */
	__u8 role;
	__u8 always_runs; /* it leads a group that has no clock, as it needs no counter */
};

/* The words in which one selection of cgroups counts preemptions. */
struct meter_selection {
	__u16 by_self;
	__u16 by_neighbour;
	__u16 by_system;
	__u16 of_others;
};

struct meter_settings {
	__u32 n_events;
	__u32 n_words;
	__u32 n_task_words; /* the first of them; 0 if no task is followed */
	__u32 version;      /* of the cgroup hierarchy; 0 if no cgroup is watched */
	__u32 follows_strangers;
	__u32 measures_wait;
	__u32 n_selections;
	struct meter_selection selections[METER_MAX_SELECTIONS];
	struct meter_event events[METER_MAX_MEMBERS];
};

/* What the daemon sees of a CPU without interrupting it. */
struct meter_cpu {
	__u32 half;          /* that the CPU adds to */
	__u32 runs_followed; /* a thread that is followed is running */
	__u64 stretches;     /* how often it has credited one */
	__u64 lost_time;     /* of stretches that found the map full */
	__u64 lost_tasks;    /* threads and processes that a full map made it lose sight of */
	__u32 counters_move; /* as the last flush saw; 0 says nothing */
	__u32 padding[7];    /* to a cache line */
};

/* A watched cgroup's place among the others, by its row. */
struct meter_branch {
	__s32 parent;
	__u16 depth;
	__u16 selections; /* a bit for each that has the cgroup or one above it */
};

/*
 * A process's *life* lasts while all that a `match` entry can ask of it stays the same. Its id and
 * the time at which it began name it.
 */
enum life_cause {
	LIFE_FORK,
	LIFE_EXEC,
	LIFE_RENAME,
	LIFE_MOVE, /* to another cgroup */
	N_LIFE_CAUSES,
};

/* Tells the daemon of a new life, which may be over before procfs can be read. */
struct life_note {
	__u64 since;
	__u64 earlier_since; /* of the life that it continues or was forked from, or 0 */
	__u32 pid;
	__u32 earlier_pid;
	__u32 cause;
	__u32 cmdline_length; /* of the whole; 0 if it is not known */
	__u64 cgroup_length;  /* METER_TEXT_SIZE or more if the path is not known */
	char name[METER_NAME_SIZE];
	char cmdline[METER_TEXT_SIZE];
	char cgroup[METER_TEXT_SIZE]; /* the names on its path in cgroup v2, innermost first */
};

/* A *segment* is what one thread did under one name in one life, since the last reading. */
struct segment_key {
	__u64 since;
	__u32 pid;
	__u32 tid;
	__u64 nameless; /* as in the middle of an exec: it goes by the name that it had before */
	char name[METER_NAME_SIZE];
};

enum segment_flag {
	SEGMENT_ENDS_THREAD = 1 << 0,
	SEGMENT_ENDS_PROCESS = 1 << 1,
};

/* In a map, it ends after n_task_words. */
struct segment {
	__u64 until;
	__u64 time; /* on a CPU */
	__u64 flags;
	__u64 words[METER_MAX_WORDS];
};
