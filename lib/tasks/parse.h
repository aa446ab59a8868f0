#pragma once

#include <sys/types.h>

#include "lib/base/buffer.h"

enum {
	TASK_NAME_SIZE = 64, /* kernel threads have longer names than the 15 bytes of others */
	TASK_CMDLINE_LIMIT = 256 * 1024,
};

/* The unit of the times in procfs, on all but Alpha. */
#define TASK_TICK (10 * NSEC_PER_MSEC)

struct task_stat {
	char name[TASK_NAME_SIZE];
	uint64_t start; /* with the id, it tells this task from any other */
	/* A digest of what an exec changes, as far as we may see it; 0 with no program loaded. */
	uint64_t image;
	uint64_t layout;        /* likewise, and the same for a child until it execs */
	uint64_t cpu_time;      /* in nanoseconds, cut to whole ticks like the next */
	uint64_t children_time; /* of the process's children that have ended and were waited for */
	pid_t parent;
	bool forked;        /* it has made no exec since its fork */
	uint32_t n_threads; /* a leader that has ended is still among them */
	bool exiting;       /* its command line and cgroups are no longer to be trusted */
	bool ended;
};

/* The text of a `stat` file. Returns 0 or -EINVAL. */
int task_parse_stat(const char *text, struct task_stat *ret);

/* Turns the bytes of a `cmdline` file into one string with spaces between the arguments. */
void task_parse_cmdline(struct buffer *bytes);

/*
 * From the text of a `cgroup` file, appends the distinct paths in the unified, systemd and
 * perf_event hierarchies, each with a newline after it.
 */
void task_parse_cgroups(const char *text, struct buffer *paths);

/* The number on the first line of a pid file. Returns 0 or -EINVAL. */
int task_parse_pidfile(const char *text, pid_t *ret);

/* The id that was given out last, from the text of `loadavg`. Returns 0 or -EINVAL. */
int task_parse_last_id(const char *text, pid_t *ret);
