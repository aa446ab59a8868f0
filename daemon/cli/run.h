#pragma once

#include "daemon/cli/child.h"
#include "daemon/cli/local-collector.h"

/* Counting that lasts until a deadline, Ctrl-C, or the end of a command. */
struct run {
	struct local_collector local;
	struct child child;
	sigset_t signals;  /* blocked, and waited for */
	int ending_signal; /* for a command that outlives the run; 0 if the terminal sent it one */
};

/*
 * Blocks the signals that end a run, and forks the command if `command` names one. Its standard
 * output is `stdout_fd`. Returns 0 or -errno. The run must be released in either case.
 */
int run_prepare(struct run *run, struct kernel *kernel, const struct string_list *command,
		int stdout_fd, struct error *error);
void run_release(struct run *run);

/* The kernel's clock, in nanoseconds. */
uint64_t run_now(const struct run *run);

/* Counts until the deadline. False if a signal or the end of the command came first. */
bool run_until(struct run *run, uint64_t deadline);

/* Asks a command that still runs to end, and waits a second for that. False if it goes on. */
bool run_stop_command(struct run *run);
