#pragma once

/*
 * What the collector and the front say to each other, over two stream sockets. On one the collector
 * gives orders, and on the other the front asks questions. Both run the same program, so structs
 * travel as they are. All that the front can send is a `struct message`.
 */

#include <stdbool.h>

#include "daemon/http/backend.h"

/* The front's argv[0], by which the program knows its role, and its name in `ps`. */
#define FRONT_NAME "pmcd-front"

/* Where the front finds the sockets. It has no other use for these two numbers. */
enum {
	FRONT_ORDERS_FD = STDIN_FILENO,
	FRONT_QUESTIONS_FD = STDOUT_FILENO,
};

enum order_type {
	/* The first. It is answered once for each measure, and once more when the front is ready.
	 */
	ORDER_START,
	/* A byte for each listening socket follows, which carries it, and then the web config. */
	ORDER_PREPARE,
	ORDER_COMMIT,
	ORDER_DISCARD,
};

struct order {
	uint32_t type;
	int32_t log_threshold; /* START */
	uint64_t heartbeat;    /* START: microseconds between signs of life; 0 for none */
	uint32_t n_sockets;    /* PREPARE */
	uint32_t web_size;     /* PREPARE: as packed */
};

/* What confines the front, in the order in which it is applied. */
enum measure {
	MEASURE_NOT_ROOT,
	MEASURE_NO_CAPABILITIES,
	MEASURE_NO_NEW_PRIVILEGES,
	MEASURE_FILTER,
	N_MEASURES,
};

enum message_type {
	MESSAGE_DONE = 1, /* with an order; the value is 0 or an errno */
	MESSAGE_QUESTION, /* the value is an enum subject */
	MESSAGE_ALIVE,
};

#define NO_STEADY_VERSION UINT64_MAX

struct message {
	uint32_t type;
	uint32_t value;
	uint64_t steady_version; /* QUESTION: of the steady families that the front has */
};

/* Two runs of records follow: the live and any new steady families, or the status and nothing. */
struct answer {
	uint32_t subject;
	uint32_t failed; /* for lack of memory */
	uint64_t steady_version;
	uint64_t sizes[2];
};

/* The front's side. False if the collector has gone. */
bool message_send(int fd, const struct message *message);

/*
 * The collector's side; it does not wait. Returns 0, -EAGAIN, -EPIPE if the front has gone, or
 * -EBADMSG. Descriptors that come with a message are dropped by the kernel.
 */
int message_receive(int fd, struct message *ret);
