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
