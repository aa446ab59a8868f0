#pragma once

#include <signal.h>
#include <stdbool.h>

#include "lib/base/error.h"

/* A command to be counted. It waits before its exec, so that counters can be put on it first. */
struct child {
	const char *name;
	pid_t pid;  /* 0 if there is none, or once it has been reaped */
	int socket; /* to the child while it waits; else -1 */
	int status; /* from waitpid(), once it has been reaped */
};

/* What the command starts with. pmcd has changed its own signals and limit by then. */
struct child_settings {
	sigset_t signal_mask;
	struct sigaction on_sigchld;
	unsigned descriptor_limit;
	int stdout_fd;
};

/* The first forks it, and the second lets it exec. Each returns 0 or -errno. */
int child_prepare(struct child *child, const char *const *arguments,
		  const struct child_settings *settings, struct error *error);
int child_start(struct child *child, struct error *error);

/* Whether it has ended. It does not wait. */
bool child_reap(struct child *child);

/* As a shell gives it, once the command is reaped or child_start() has failed with that code. */
int child_exit_status(const struct child *child, int start_result);

/* Ends a command that was never started. One that runs is left running. */
void child_release(struct child *child);
