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
