#include "daemon/cli/cli.h"

#include <stdio.h>

#include "lib/base/text.h"

enum exit_status cli_fail(int code, const struct error *error)
{
	char line[2 * sizeof(error->text)];

	/* With no prefix, an editor can follow the FILE:LINE:COL of a config error. */
	fprintf(stderr, "%s\n", text_printable(error->text, line, sizeof(line)));
	return code == -EINVAL ? EXIT_USAGE : EXIT_CANNOT;
}
