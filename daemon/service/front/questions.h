#pragma once

/* The server's backend in the front. It asks the collector, and ends the process if that is gone.
 */

#include "daemon/http/http.h"
#include "daemon/service/protocol.h"

struct questions {
	struct http *http;
	struct snapshot snapshot;
	struct buffer status;
	bool open[N_SUBJECTS];
	bool failed[N_SUBJECTS];

	struct answer answer; /* that is arriving */
	uint64_t received;    /* of it and of its records */
};

struct http_backend questions_backend(struct questions *questions);

/* Returns 0 or more, or -errno. */
int questions_start(struct questions *questions, sd_event *loop, struct http *http);
