#pragma once

#include <signal.h>
#include <stdbool.h>

#include "lib/base/error.h"

/* The command of `pmcd once`. It waits before its exec, so that counters can be put on it first. */
struct child {
	const char *name;
	pid_t pid;   /* 0 if there is none, or once it has been reaped */
	int channel; /* while it waits; else -1 */
};

/* What pmcd has changed in itself, and the command must find as it was. */
struct inheritance {
	sigset_t signal_mask;
	struct sigaction on_sigchld;
	unsigned descriptor_limit;
};

/* Each returns 0 or -errno. */
int child_prepare(struct child *child, const char *const *arguments,
		  const struct inheritance *inheritance, struct error *error);
int child_start(struct child *child, struct error *error);

/* Whether it has ended. If it failed, that is logged. */
bool child_reap(struct child *child);

/* Ends a command that was never started. One that runs is left running. */
void child_release(struct child *child);
