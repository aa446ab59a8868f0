#pragma once

#include "tests/unit/support/sim.h"

/*
 * Processes and threads for the simulated kernel: their files in procfs, the inheritance of their
 * counters, and the records of their forks, execs and names. One sim at a time may have them.
 */
struct sim_tasks {
	bool before_5_13;  /* inherit_thread is refused */
	bool hides_layout; /* as for a reader that may not trace the tasks */
	/* Optional: runs around the open of a task's group leader, to stage a race. */
	void (*before_open)(struct sim *sim, pid_t tid);
	void (*after_open)(struct sim *sim, pid_t tid);
};

/* Takes over sim->activity and starts process 1. The settings may be changed at any time. */
struct sim_tasks *sim_start_tasks(struct sim *sim);

struct sim_process {
	pid_t pid;
	pid_t parent; /* the thread that forks it; default 1 */
	const char *name;
	const char *cmdline; /* spaces part the arguments; default: the name */
	const char *cgroup;  /* default "/" */
};

/* A task begins fully busy, so a second of it is a second of task-clock. */
void sim_spawn(struct sim *sim, struct sim_process process);
void sim_spawn_thread(struct sim *sim, pid_t maker, pid_t tid, const char *name);

/* Unlike sim_spawn(), with no exec: the child has its parent's name, program and counters. */
void sim_fork(struct sim *sim, pid_t parent, pid_t pid);

void sim_set_busy(struct sim *sim, pid_t tid, double share);

void sim_rename(struct sim *sim, pid_t tid, const char *name);

/* The kernel reports neither of these. */
void sim_set_cmdline(struct sim *sim, pid_t pid, const char *cmdline);
void sim_set_cgroup(struct sim *sim, pid_t pid, const char *cgroup);

/* The other threads end, and this one becomes the leader. A setuid program loses its counters. */
void sim_exec(struct sim *sim, pid_t tid, const char *name, bool setuid);

/* A leader stays as a zombie until the last thread has ended. */
void sim_end_thread(struct sim *sim, pid_t tid);
void sim_end_process(struct sim *sim, pid_t pid);

/* How many open group leaders count this thread, whether put on it or inherited. */
size_t sim_counters_on(struct sim *sim, pid_t tid);
