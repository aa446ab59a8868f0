#include "lib/events/sources/libpfm-environment.h"

#include <errno.h>

#include "lib/base/text.h"

static char **original;
static char **replacement;

int libpfm_set_environment(void)
{
	static char every_model[] = "LIBPFM_ENCODE_INACTIVE=1";
	static char no_tracepoints[] = "LIBPFM_DISABLED_PMUS=perf";
	size_t n = 0;

	while (environ && environ[n])
		n++;
	replacement = calloc(n + 3, sizeof(char *));
	if (!replacement)
		return -ENOMEM;

	char **next = replacement;
	*next++ = every_model;
	*next++ = no_tracepoints;
	for (size_t i = 0; i < n; i++)
		if (!text_after(environ[i], "LIBPFM_"))
			*next++ = environ[i];
	original = environ;
	environ = replacement;
	return 0;
}

void libpfm_restore_environment(void)
{
	if (!replacement)
		return;
	environ = original;
	free(STEAL(replacement));
}
