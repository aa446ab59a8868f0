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

/*
 * The same text in pieces: each family that is not steady, once the store is compacted, and then
 * the ending, which follows store->steady_version.
 */
int exposition_render_family(struct family *family, enum exposition_format format,
			     struct buffer *out);
int exposition_render_steady(struct store *store, enum exposition_format format,
			     struct buffer *out);

/* Begins to fetch what rendering the family, and those after it, will need. Takes NULL. */
void exposition_prefetch(const struct family *family);
