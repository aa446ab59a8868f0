#pragma once

#include "daemon/collect/series.h"

enum exposition_format {
	FORMAT_TEXT, /* 0.0.4 */
	FORMAT_OPENMETRICS,
};

#define N_FORMATS 2

const char *exposition_content_type(enum exposition_format format);

/* Appends every series that is present. Returns 0 or -ENOMEM. */
int exposition_render(struct store *store, enum exposition_format format, struct buffer *out);

/* The same text in two pieces. The second, which ends it, follows store->steady_version. */
int exposition_render_live(struct store *store, enum exposition_format format, struct buffer *out);
int exposition_render_steady(struct store *store, enum exposition_format format,
			     struct buffer *out);
