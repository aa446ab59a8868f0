#pragma once

/*
 * How `pmcd pause` reaches a daemon: an abstract Unix socket named "pmcd/PID/RANDOM". It needs no
 * directory, and the random part keeps another user from taking the name first.
 */

#include <sys/types.h>

#include "lib/base/error.h"

enum pause_verb {
	PAUSE_BEGIN = 1, /* for the duration */
	PAUSE_HOLD,      /* the same, but only while this connection lasts */
	PAUSE_RELEASE,   /* ends this connection's hold */
	PAUSE_RESUME,    /* ends every pause */
};

struct pause_request {
	uint64_t verb;
	uint64_t duration; /* in microseconds */
};

enum pause_result {
	PAUSE_DONE, /* the counters are closed, or open again */
	PAUSE_FAILED,
	PAUSE_HOLD_ENDED, /* by its time or by another client; this one comes unasked */
};

struct pause_reply {
	uint32_t result;
	struct error sentence;
};

/* Returns the listening socket or -errno. */
int pause_socket_listen(void);

/* The pid of the only daemon in this network namespace. Returns 0 or -errno. */
int pause_socket_find(pid_t *ret, struct error *error);

/* Returns a socket whose peer is that process, or -errno. */
int pause_socket_connect(pid_t pid, struct error *error);
