#include "lib/base/error.h"

#include <stdarg.h>
#include <stdio.h>

void error_format(struct error *error, const char *format, ...)
{
	/* Formatted aside, so that an argument may be the error's own text. */
	struct error fresh;
	va_list arguments;

	if (!error)
		return;
	va_start(arguments, format);
	vsnprintf(fresh.text, sizeof(fresh.text), format, arguments);
	va_end(arguments);
	*error = fresh;
}
