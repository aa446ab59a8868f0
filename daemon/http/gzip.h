#pragma once

#include "lib/base/buffer.h"

/* A compressor's working memory. configure picks the library behind it. */
struct gzip;

/* An ending that many bodies share. Whoever changes the text empties `packed`. */
struct gzip_tail {
	struct buffer text;
	struct buffer packed; /* kept by a compressor that can splice it */
};

/* NULL when out of memory. */
struct gzip *gzip_new(void);

/* Takes NULL. */
void gzip_free(struct gzip *gzip);

/*
 * Appends one gzip member of `head` and then the tail. It may append the tail to `head` as well.
 * Returns 0 or -ENOMEM.
 */
int gzip_pack(struct gzip *gzip, struct buffer *head, struct gzip_tail *tail, struct buffer *out);
