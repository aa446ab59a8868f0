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

char *buffer_reserve(struct buffer *buffer, size_t more)
{
	if (!buffer->failed && more < buffer->capacity - buffer->length)
		return buffer->data + buffer->length;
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

const char *buffer_text(struct buffer *buffer)
{
	char *end = buffer_reserve(buffer, 0);

	if (!end)
		return NULL;
	*end = '\0';
	return buffer->data;
}

void buffer_clear(struct buffer *buffer)
{
	buffer->length = 0;
	buffer->failed = false;
}

void buffer_release(struct buffer *buffer)
{
	free(buffer->data);
	*buffer = (struct buffer){0};
}
