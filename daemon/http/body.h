#pragma once

#include "daemon/format/formats.h"
#include "daemon/http/gzip.h"

/* The bytes of a reply, shared by the connections that send it. */
struct body {
	struct buffer bytes;
	struct body_pool *pool;
	size_t counted; /* its part of the pool's `bytes_held` */
	unsigned holders;
};

/* What a format made of a snapshot's steady families. */
struct steady_text {
	struct gzip_tail tail;
	uint64_t version;
	bool valid;
};

/* Makes bodies, and keeps their memory for the next. Start from {0}. */
struct body_pool {
	struct steady_text steady[MAX_FORMATS];
	struct gzip *gzip;
	struct body *plain; /* the latest of each, to be used again once nobody holds it */
	struct body *packed;
	size_t bytes_held;
	size_t n_held;
};

/* Every body must have been released. */
void body_pool_release(struct body_pool *pool);

/* The snapshot in the format with that index. NULL when out of memory. */
struct body *body_of_metrics(struct body_pool *pool, const struct snapshot *snapshot, size_t format,
			     bool gzip);

/* The same for one that has no steady families, and that no other body is made of. */
struct body *body_of_excerpt(struct body_pool *pool, const struct snapshot *snapshot, size_t format,
			     bool gzip);

/* Takes over the text, also on failure. NULL when out of memory, now or while it was written. */
struct body *body_of_text(struct body_pool *pool, struct buffer *text);

struct body *body_hold(struct body *body);

/* Takes NULL. */
void body_release(struct body *body);
