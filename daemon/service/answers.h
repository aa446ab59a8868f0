#pragma once

/*
 * The collector's end of the front's questions. It never waits for the front, and holds at most
 * one answer for it, whatever the front sends or leaves unread.
 */

#include <sys/uio.h>

#include "daemon/service/protocol.h"
#include "daemon/service/throttle.h"

enum {
	MESSAGE_SPACING_USEC = 500,
	MESSAGE_BURST = 100,
};

struct answer_source {
	/* Asks for a fresh reading. True: it is there. False: answers_reading_done() will follow.
	 */
	bool (*refresh)(void *data);
	/* The metrics as they are now, valid until the next call. NULL when out of memory. */
	const struct snapshot *(*metrics)(void *data);
	/* Appends the records of daemon/metrics/status.h. */
	void (*status)(void *data, struct buffer *out);
	void *data;
};

struct answers {
	struct answer_source source;
	/* With -EPIPE if the front has gone, or -EBADMSG. It must call answers_stop(). */
	void (*on_failure)(struct answers *answers, int code);
	bool heard; /* set by each message */

	int fd;
	struct throttle throttle;
	enum {
		QUESTION_NONE,
		QUESTION_AWAITS_READING,
		QUESTION_DUE,
	} questions[N_SUBJECTS];
	uint64_t steady_version; /* that the front has */

	bool sending;
	struct answer answer;
	struct iovec unsent[3];
	struct buffer status;
};

/* Set the first two members and zero the rest. The socket stays the caller's. Fails with -errno. */
int answers_start(struct answers *answers, sd_event *loop, int fd);

/* It can then be started again. */
void answers_stop(struct answers *answers);

void answers_reading_done(struct answers *answers);
