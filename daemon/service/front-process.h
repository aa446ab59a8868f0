#pragma once

/*
 * The front as the collector sees it: a child that takes orders. An order blocks until it is done,
 * for ORDER_PATIENCE_SEC at most.
 */

#include <sys/types.h>

#include "daemon/service/protocol.h"
#include "lib/base/error.h"

enum {
	ORDER_PATIENCE_SEC = 15,
};

struct front_process {
	pid_t pid; /* 0 if there is none */
	int orders;
	int questions;
	int refusals[N_MEASURES]; /* the errno of each measure that did not take */
};

/* Runs this program anew, so that the front has none of the collector's memory. 0 or -errno. */
int front_process_spawn(struct front_process *front);

/*
 * Each of these returns 0; a positive errno if the front could not obey; or -EPIPE, -ETIMEDOUT or
 * -EBADMSG, after which it must be ended.
 */
int front_process_confine(struct front_process *front, uint64_t heartbeat);
int front_process_prepare(const struct front_process *front, const int *sockets, size_t n_sockets,
			  const struct buffer *packed_web_config);
int front_process_order(const struct front_process *front, enum order_type type);

/*
 * Kills and reaps it. `code` is what went wrong with it, and `story`, which may be NULL, says so in
 * words that follow "the front". Returns its CPU time in nanoseconds.
 */
uint64_t front_process_end(struct front_process *front, int code, struct error *story);

/* What the front can still do without a measure, and the remedy. */
struct measure_text {
	const char *lack;
	const char *fix;
};
extern const struct measure_text measure_texts[N_MEASURES];
