#include "daemon/config/origin.h"

#include <stdarg.h>
#include <stdio.h>

#include "lib/base/text.h"

int config_fail(struct error *error, const struct origin *origin, const char *format, ...)
{
	struct error cause;
	va_list arguments;

	if (!error)
		return -EINVAL;
	va_start(arguments, format);
	vsnprintf(cause.text, sizeof(cause.text), format, arguments);
	va_end(arguments);

	if (origin->line > 0)
		error_format(&cause, "%s:%u:%u: %s", origin->file, origin->line, origin->column,
			     cause.text);
	else
		error_format(&cause, "%s: %s", origin->file, cause.text);
	text_printable(cause.text, error->text, sizeof(error->text));
	return -EINVAL;
}
