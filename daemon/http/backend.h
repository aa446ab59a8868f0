#pragma once

#include "daemon/metrics/snapshot.h"

/* All that the server knows of where its answers come from. */
struct http_backend {
	/*
	 * Asks for a fresh reading. True: it is there already. False: the scrape waits until the
	 * service calls http_reading_done().
	 */
	bool (*refresh)(void *data);
	/* The metrics as they are now, valid until the next call. NULL when out of memory. */
	const struct snapshot *(*metrics)(void *data);
	/* Appends the records of daemon/metrics/status.h. */
	void (*status)(void *data, struct buffer *out);
	void *data;
};

/* What clients may take. Times are in microseconds. */
struct http_limits {
	size_t connections;
	uint64_t request_time; /* from a request's first byte to the last of its reply */
	uint64_t idle_time;    /* between the requests of a connection */
	size_t reply_bytes;    /* past this much in unsent replies, new ones wait */
	uint64_t reply_grace;  /* how long a slow reader may make them wait */
};
