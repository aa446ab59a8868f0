#include "lib/base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>

enum {
	READ_CHUNK = 4096,
	/* Without O_NONBLOCK, a FIFO in a file's place would hang the open. */
	READ_FLAGS = O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK,
};

static ssize_t read_some(int fd, void *into, size_t size)
{
	const ssize_t got = TEMP_FAILURE_RETRY(read(fd, into, size));

	return got < 0 ? -errno : got;
}

int file_read(const char *path, size_t limit, struct buffer *out)
{
	CLEANUP(closep) const int fd = open(path, READ_FLAGS);

	/* A pipe that has a writer, such as /dev/stdin, is waited for. */
	if (fd < 0 || fcntl(fd, F_SETFL, 0) < 0)
		return -errno;
	buffer_clear(out);
	while (out->length <= limit) {
		char *end = buffer_reserve(out, READ_CHUNK);
		if (!end)
			return -ENOMEM;

		const ssize_t got = read_some(fd, end, out->capacity - out->length - 1);
		if (got <= 0) {
			*end = '\0';
			return (int)got;
		}
		out->length += (size_t)got;
	}
	return -EFBIG;
}

PRINTF_LIKE(2, 0) static int path_vformat(char *out, const char *format, va_list arguments)
{
	const int length = vsnprintf(out, PATH_MAX, format, arguments);

	return length < 0 || length >= PATH_MAX ? -ENAMETOOLONG : 0;
}

int path_format(char *out, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	const int r = path_vformat(out, format, arguments);
	va_end(arguments);
	return r;
}

PRINTF_LIKE(3, 0)
static int read_line(char *out, size_t size, const char *format, va_list arguments)
{
	char path[PATH_MAX];

	if (path_vformat(path, format, arguments) < 0)
		return -ENAMETOOLONG;

	CLEANUP(closep) const int fd = open(path, READ_FLAGS);
	if (fd < 0)
		return -errno;

	ssize_t length = read_some(fd, out, size);
	if (length < 0)
		return (int)length;
	if ((size_t)length == size)
		return -EFBIG;
	if (length > 0 && out[length - 1] == '\n')
		length--;
	out[length] = '\0';
	return (int)length;
}

int file_read_line(char *out, size_t size, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	const int r = read_line(out, size, format, arguments);
	va_end(arguments);
	return r;
}

int file_read_long(long *ret, const char *format, ...)
{
	char text[32] = "";
	char *end;
	va_list arguments;

	va_start(arguments, format);
	const int r = read_line(text, sizeof(text), format, arguments);
	va_end(arguments);
	if (r < 0)
		return r;
	errno = 0;

	const long value = strtol(text, &end, 10);
	if (errno != 0 || end == text || *end)
		return -EINVAL;
	*ret = value;
	return 0;
}
