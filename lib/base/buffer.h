#pragma once

#include <stdbool.h>

#include "lib/base/macros.h"

/*
 * Growing text. Start from {0}. Running out of memory sets `failed` and makes later calls do
 * nothing, so a writer checks once, at the end.
 */
struct buffer {
	char *data;
	size_t length;
	size_t capacity;
	bool failed;
};

/* Makes room for `more` bytes and a NUL. Returns where they go, or NULL. */
char *buffer_reserve(struct buffer *buffer, size_t more);
void buffer_append(struct buffer *buffer, const void *bytes, size_t length);
void buffer_puts(struct buffer *buffer, const char *text);
void buffer_printf(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);

/* The text so far, NUL-terminated, or NULL if memory ran out. */
const char *buffer_text(struct buffer *buffer);

/* Whether it holds so much more memory than is needed that it had better be released. */
static inline bool buffer_is_oversized(const struct buffer *buffer, size_t needed)
{
	return buffer->capacity / 4 > needed + (size_t)256 * 1024;
}

/* Empties the buffer and keeps its memory. */
void buffer_clear(struct buffer *buffer);
void buffer_release(struct buffer *buffer);

/* Makes a malloc'd array hold at least `needed` items. Returns 0 or -ENOMEM. */
int array_reserve(void *array_pointer, size_t *capacity, size_t needed, size_t item_size);
#define ARRAY_RESERVE(array, capacity, needed) \
	array_reserve(&(array), &(capacity), needed, sizeof(__typeof__(*(array))))
