/* pmcd top: hands over to the program that is built from daemon/top. */
#include <limits.h>
#include <string.h>

#include "daemon/cli/cli.h"
#include "lib/base/file.h"

#define PROGRAM "/pmcd-top"

#ifdef HAVE_TOP
enum exit_status command_top(const struct options *options, UNUSED struct kernel *kernel)
{
	char own_path[PATH_MAX] = "";
	char beside[PATH_MAX];
	struct error error;

	/* In a build tree it lies beside pmcd. */
	if (readlink("/proc/self/exe", own_path, sizeof(own_path) - 1) > 0 &&
	    path_format(beside, "%.*s" PROGRAM, (int)(basename(own_path) - own_path - 1),
			own_path) == 0)
		execv(beside, options->argv);
	execv(PKGLIBEXECDIR PROGRAM, options->argv);
	return cli_fail(error_set(&error, -ENOENT, "cannot run " PKGLIBEXECDIR PROGRAM ": %m"),
			&error);
}
#else
enum exit_status command_top(UNUSED const struct options *options, UNUSED struct kernel *kernel)
{
	struct error error;

	return cli_fail(
		error_set(&error, -ENOTSUP,
			  "this pmcd was built without `top`, which needs ncursesw and libcurl"),
		&error);
}
#endif
