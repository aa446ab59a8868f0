#pragma once

#include <jansson.h>

#include "lib/events/sources/mapfile.h"

enum {
	MAX_EVENT_FILE_SIZE = 64 << 20,
	MAX_EVENT_FILE_VALUES = 500000,
};

/* The object of an event or a metric, and the standard Arm one that fills its gaps. */
struct record {
	const json_t *own;
	const json_t *standard;
	bool malformed;
};

/* NULL, or "", if the record has no such field. */
const json_t *record_field(const struct record *record, const char *key);
const char *record_text(const struct record *record, const char *key);

/*
 * Visits the records of a JSON file. The visitor returns 0 or -ENOMEM. If `wanted` is given, a file
 * whose text it rejects is not parsed. Returns 0, -EINVAL for a broken file, or -errno.
 */
int records_each(const struct mapped_file *file, bool (*wanted)(const char *text),
		 int (*visit)(struct record *record, void *data), void *data, struct error *error);
