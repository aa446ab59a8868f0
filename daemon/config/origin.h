#pragma once

#include "lib/base/error.h"

/* Where in a file something was written. With no line, `file` names a flag or a preset. */
struct origin {
	const char *file;
	unsigned line;
	unsigned column;
};

/* Stores "FILE:LINE:COL: cause" and returns -EINVAL. */
int config_fail(struct error *error, const struct origin *origin, const char *format, ...)
	PRINTF_LIKE(3, 4);

struct string_list {
	const char *const *items;
	size_t count;
};
