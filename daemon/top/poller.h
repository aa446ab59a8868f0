#pragma once

/* Makes a frame of each reading of a source. */

#include <pthread.h>

#include "daemon/top/frame.h"
#include "daemon/top/source.h"

/* Start from {0} with the first three members set. */
struct poller {
	struct reading_source *source;
	struct kernel *kernel;
	uint64_t chosen_period; /* 0: a second, or longer for a large exposition */

	struct answer answer;
	uint64_t next_poll;
	pthread_t thread;
	bool has_thread;

	/* Under a lock while the thread runs: see poller_look(). */
	struct frame *frame;
	uint64_t period;
	struct error failure; /* of the last poll; empty if it worked */
};

/* Reads the source now. Returns 0, or fails as the source or frame_new() does. */
int poller_poll(struct poller *poller);

/* Sleeps until the next poll is due, or the poller is stopped. */
void poller_wait(struct poller *poller);

/* Goes on polling on a thread, after a first poll that worked. Returns false if it cannot. */
bool poller_start(struct poller *poller);

/* Gives the newest frame, which the caller releases, and how polling goes. */
struct frame *poller_look(struct poller *poller, uint64_t *period, struct error *failure);

/* Stops the thread, and frees the source too. */
void poller_release(struct poller *poller);
