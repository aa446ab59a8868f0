#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "lib/base/error.h"

/*
 * How the daemon's last load of its config went. A signal brings no answer, so the daemon leaves
 * this in its $RUNTIME_DIRECTORY for `pmcd reload`.
 */
struct outcome {
	pid_t pid;
	uint64_t began; /* CLOCK_MONOTONIC, in nanoseconds, before any file was read */
	bool failed;
	struct error error;
};

/* Does nothing without a runtime directory. Returns 0 or -errno. */
int outcome_write(const struct outcome *outcome);

/* Without $RUNTIME_DIRECTORY it looks in that of the shipped unit. Returns 0 or -errno. */
int outcome_read(struct outcome *ret, struct error *error);
