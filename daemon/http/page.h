#pragma once

#include "daemon/metrics/status.h"

/* The page may load only its own files, and its scripts cannot turn text into markup. */
#define PAGE_POLICY                                                                         \
	"default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "         \
	"connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; " \
	"require-trusted-types-for 'script'"

/* A file of daemon/http/page, built in, or the tables of daemon/figures that the page applies. */
struct asset {
	const char *type;
	const void *bytes;
	size_t length;
};

bool page_find_asset(const char *path, struct asset *ret);

/* Appends the page, whose table of events needs no script. */
void page_append_html(struct buffer *out, const struct buffer *status);
