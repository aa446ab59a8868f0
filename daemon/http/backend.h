#pragma once

#include "daemon/metrics/snapshot.h"

enum subject {
	SUBJECT_METRICS, /* a fresh reading */
	SUBJECT_STATUS,
	SUBJECT_HEALTH, /* that it is answered is all */
	N_SUBJECTS,
};

/* All that the server knows of where its answers come from. */
struct http_backend {
	/*
	 * Each call is answered by one http_answered(), from within it or later. A subject is not
	 * asked for again before that.
	 */
	void (*ask)(void *data, enum subject subject);
	/* The last answers, valid until the next question for them. NULL if memory ran out. */
	const struct snapshot *(*metrics)(void *data);
	const struct buffer *(*status)(void *data); /* the records of daemon/metrics/status.h */
	void *data;
};
