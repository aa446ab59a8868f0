#pragma once

/* A process that a group of scope thread, pool or process selects. It is the worker's. */

#include "daemon/collect/scan.h"
#include "lib/tasks/table.h"

/* Adds a thread's labels to those of its process. Returns 0 or -ENOMEM. */
typedef int thread_labeller(const struct config_group *group, pid_t pid, pid_t tid,
			    const char *name, struct buffer *labels);

/* A thread that has a source of the kernel back end. */
struct thread {
	pid_t tid;
	uint64_t start;
	struct found_source *source;
	struct found_source *waits; /* of its `schedstat`, if the group wants that */
	char name[TASK_NAME_SIZE];  /* the one in its labels */
	uint64_t time_at_open;      /* its CPU time then, and what it has added since */
	uint64_t time_since;
};

struct listed_thread {
	pid_t tid;
	char name[TASK_NAME_SIZE];
};

/* CPU time, in nanoseconds, as task-gaps.c keeps it. */
struct member_times {
	bool begun;
	uint64_t explained; /* from before it was wanted, or counted by sources that are closed */
	uint64_t reported;
	uint64_t of_children; /* as last seen */
	unsigned scans_to_skip;
};

/* For process-heirs.c: how a child comes to be counted by the sources of a forebear. */
struct member_lineage {
	struct member *root; /* whose sources count it, if it has none of its own */
	bool is_doubtful;    /* it may not have inherited them after all */
	LIST_ENTRY(member) link;
	LIST_HEAD(, member) heirs;
	bool bequeaths;  /* its sources pass to its children */
	bool has_strays; /* some of its children did not belong under its label */
	bool is_stale;   /* its sources must be opened again */
	uint64_t layout;
	uint64_t opened_from; /* in the ticks of a task's start */
	uint64_t opened_until;
	uint64_t opened_in; /* the scan */
};

struct member {
	pid_t pid;
	uint64_t start;
	const struct config_match *match;
	char name[TASK_NAME_SIZE];
	uint32_t execs;
	uint32_t n_threads;
	pid_t parent;
	uint64_t read_at;     /* when procfs last showed that it matches */
	uint64_t followed_in; /* the scan */
	bool found_late;      /* it began after the group did */
	TAILQ_ENTRY(member) link;

	/* What happened since its sources were last brought up to date. */
	bool renamed; /* its `process` label changed */
	bool exec;

	/* For the kernel back end. */
	bool dropped;            /* there was no room for any of it */
	struct map threads;      /* those with a source, by id */
	struct task_list unsure; /* threads that may have begun too early to inherit a counter */
	uint64_t threads_digest; /* while there are such */
	uint64_t patient_until;
	uint64_t patience;
	struct member_times times;
	struct member_lineage lineage;

	/* For the BPF back end. */
	uint64_t leader_time;
	bool has_roster;
	bool needs_no_roster;
	struct buffer roster; /* of struct listed_thread, for this scan */
};

TAILQ_HEAD(member_list, member);

/* A process that a scan found to have ended, or not to match. */
struct rejection {
	pid_t pid;
	bool ended;
	uint64_t read_at;
};

static inline const char *member_label(const struct member *member)
{
	return member->match->name ?: member->name;
}

/* A process that is named by its id passes that on to no child. */
static inline bool match_takes_children(const struct config_match *match)
{
	return !match->pid && !match->pidfile;
}
