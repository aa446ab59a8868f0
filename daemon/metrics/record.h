#pragma once

/*
 * Fields one after another in a buffer, with no pointer among them, so that a copy of the bytes
 * can be read in another process. The reader takes the fields in the order of their writing.
 */

#include <string.h>

#include "lib/base/buffer.h"

struct record_reader {
	const char *at;
	const char *end;
};

static inline struct record_reader record_read(const struct buffer *bytes)
{
	return (struct record_reader){bytes->data,
				      bytes->data ? bytes->data + bytes->length : NULL};
}

/* NULL is written as the empty text. */
static inline void record_put_text(struct buffer *out, const char *text)
{
	buffer_append(out, text ?: "", strlen(text ?: "") + 1);
}

/* NULL if the bytes end too soon, and then for every later field. */
static inline const void *record_take(struct record_reader *reader, size_t size)
{
	const char *field = reader->at;

	reader->at = field && size <= (size_t)(reader->end - field) ? field + size : NULL;
	return reader->at ? field : NULL;
}

static inline bool record_copy(struct record_reader *reader, void *ret, size_t size)
{
	const void *field = record_take(reader, size);

	if (field)
		memcpy(ret, field, size);
	return field != NULL;
}

static inline const char *record_take_text(struct record_reader *reader)
{
	return reader->at ? record_take(reader,
					strnlen(reader->at, (size_t)(reader->end - reader->at)) + 1)
			  : NULL;
}

/* An array is aligned for 64-bit items, so that it can be read where it lies. */
static inline void record_put_array(struct buffer *out, const void *items, size_t size)
{
	if (size == 0)
		return;
	buffer_append(out, &(uint64_t){0}, -out->length % sizeof(uint64_t));
	buffer_append(out, items, size);
}

static inline const void *record_take_array(struct record_reader *reader, size_t size)
{
	if (size > 0)
		record_take(reader, -(uintptr_t)reader->at % sizeof(uint64_t));
	return record_take(reader, size);
}
