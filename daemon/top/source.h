#pragma once

#include <stdatomic.h>

#include "daemon/cli/cli.h"
#include "lib/base/buffer.h"

#define DEFAULT_ADDRESS "127.0.0.1:19185"

/* What a daemon serves at one moment. Start from {0}. */
struct answer {
	struct buffer metrics;
	struct buffer status; /* empty if it could not be had */
	uint64_t time;        /* on the kernel's clock */
};

/* Where the figures come from. One thread at a time reads it. */
struct reading_source {
	const char *name; /* holds no password */
	/* Returns 0, -ECONNREFUSED if nothing listens there, -EACCES for a password, or -errno. */
	int (*read)(struct reading_source *source, struct answer *answer, struct error *error);
	void (*free)(struct reading_source *source);
	atomic_bool cancelled; /* any thread may set it, to end a read that hangs */
};

/* A daemon at a URL or at HOST:PORT. Returns 0, -ENOMEM, or -EINVAL for a wrong address. */
int http_source_new(const char *address, const struct options *options, struct kernel *kernel,
		    struct reading_source **ret, struct error *error);

/* If the URL names a user and no password, asks for that at the terminal. Returns whether it did.
 */
bool http_source_ask_password(struct reading_source *source);

/* Counters of this process's own. Returns 0, -EPERM if it may not count, or -errno. */
int local_source_new(const struct options *options, struct kernel *kernel,
		     struct reading_source **ret, struct error *error);
