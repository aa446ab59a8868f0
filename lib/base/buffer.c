#include "lib/base/buffer.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

int array_reserve(void *array_pointer, size_t *capacity, size_t needed, size_t item_size)
{
	void *array;

	if (needed <= *capacity)
		return 0;

	const size_t grown = MAX(needed, *capacity + *capacity / 2 + 8);
	memcpy(&array, array_pointer, sizeof(array));
	array = reallocarray(array, grown, item_size);
	if (!array)
		return -ENOMEM;
	memcpy(array_pointer, &array, sizeof(array));
	*capacity = grown;
	return 0;
}

HOT char *buffer_reserve(struct buffer *buffer, size_t more)
{
	if (buffer->failed || more >= SIZE_MAX / 2 ||
	    ARRAY_RESERVE(buffer->data, buffer->capacity, buffer->length + more + 1) < 0) {
		buffer->failed = true;
		return NULL;
	}
	return buffer->data + buffer->length;
}

void buffer_append(struct buffer *buffer, const void *bytes, size_t length)
{
	char *end = buffer_reserve(buffer, length);

	if (!end || length == 0)
		return;
	memcpy(end, bytes, length);
	buffer->length += length;
}

void buffer_puts(struct buffer *buffer, const char *text)
{
	buffer_append(buffer, text, strlen(text));
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	const int length = vsnprintf(NULL, 0, format, arguments);
	va_end(arguments);

	char *end = buffer_reserve(buffer, (size_t)length);
	if (!end)
		return;
	va_start(arguments, format);
	vsnprintf(end, (size_t)length + 1, format, arguments);
	va_end(arguments);
	buffer->length += (size_t)length;
}

static ptrdiff_t growth(const struct buffer_edit *edit)
{
	return (ptrdiff_t)edit->inserted - (ptrdiff_t)edit->removed;
}

static void shift_text_after(struct buffer *buffer, const struct buffer_edit *edit, bool last,
			     ptrdiff_t shift)
{
	const size_t start = edit->at + edit->removed;
	char *text = buffer->data + start;

	memmove(text + shift, text, (last ? buffer->length : edit[1].at) - start);
}

HOT void buffer_splice(struct buffer *buffer, const struct buffer_edit *edits, size_t n_edits,
		       const char *bytes)
{
	ptrdiff_t total = 0;
	ptrdiff_t shift = 0;

	for (size_t i = 0; i < n_edits; i++)
		total += growth(&edits[i]);
	if (!buffer_reserve(buffer, (size_t)MAX(total, 0)))
		return;

	/* In this order nothing is overwritten before it has moved. */
	for (size_t i = 0; i < n_edits; i++) {
		shift += growth(&edits[i]);
		if (shift < 0)
			shift_text_after(buffer, &edits[i], i + 1 == n_edits, shift);
	}
	for (size_t i = n_edits; i-- > 0; shift -= growth(&edits[i]))
		if (shift > 0)
			shift_text_after(buffer, &edits[i], i + 1 == n_edits, shift);

	for (size_t i = 0, used = 0; i < n_edits; shift += growth(&edits[i++])) {
		if (edits[i].inserted > 0)
			memcpy(buffer->data + edits[i].at + shift, bytes + used, edits[i].inserted);
		used += edits[i].inserted;
	}
	buffer->length += (size_t)total;
}

const char *buffer_text(struct buffer *buffer)
{
	char *end = buffer_reserve(buffer, 0);

	if (!end)
		return NULL;
	*end = '\0';
	return buffer->data;
}

HOT void buffer_clear(struct buffer *buffer)
{
	buffer->length = 0;
	buffer->failed = false;
}

void buffer_release(struct buffer *buffer)
{
	free(buffer->data);
	*buffer = (struct buffer){0};
}
