#pragma once

#include "daemon/collect/series.h"

enum exposition_format {
	FORMAT_TEXT, /* 0.0.4 */
	FORMAT_OPENMETRICS,
};

/* Appends every series that is present. Returns 0 or -ENOMEM. */
int exposition_render(struct store *store, enum exposition_format format, struct buffer *out);
