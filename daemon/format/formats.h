#pragma once

#include "daemon/format/format.h"

enum {
	MAX_FORMATS = 8,
};

/* Ends in NULL. The first is for a client that asks for none of them. */
extern const struct format *const formats[MAX_FORMATS + 1];

/* Appends a whole snapshot. */
void format_append(const struct format *format, const struct snapshot *snapshot,
		   struct buffer *out);

/* The same in two pieces. The second changes only with the snapshot's `steady_version`. */
void format_append_live(const struct format *format, const struct snapshot *snapshot,
			struct buffer *out);
void format_append_steady(const struct format *format, const struct snapshot *snapshot,
			  struct buffer *out);
