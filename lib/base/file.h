#pragma once

#include <sys/types.h>

#include "lib/base/buffer.h"

/* Replaces the buffer's text with the file's. Returns 0, -EFBIG past `limit` bytes, or -errno. */
int file_read(const char *path, size_t limit, struct buffer *out);

/*
 * Reads a short sysfs or procfs file, whose path is given as by printf, without its final
 * newline. Returns the length, -EFBIG if it does not fit, or -errno.
 */
int file_read_line(char *out, size_t size, const char *format, ...) PRINTF_LIKE(3, 4);

/* The same, for a file that holds one decimal number. Returns 0 or -errno. */
int file_read_long(long *ret, const char *format, ...) PRINTF_LIKE(2, 3);

/* Writes a path as by printf into PATH_MAX bytes. Returns 0 or -ENAMETOOLONG. */
int path_format(char *out, const char *format, ...) PRINTF_LIKE(2, 3);
