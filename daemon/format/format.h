#pragma once

#include "daemon/metrics/snapshot.h"

/* A way to write metrics down. Running out of memory marks the buffer. */
struct format {
	const char *media_type; /* with `version`, what an Accept header asks for */
	const char *version;
	const char *content_type;
	void (*append_family)(struct buffer *out, struct snapshot_family *family);
	const char *ending; /* may be NULL */
};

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
