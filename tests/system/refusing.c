/* refusing CALL[:FIRST_ARGUMENT]... -- COMMAND...: runs the command where those calls get EPERM. */
#include <err.h>
#include <errno.h>
#include <seccomp.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
	int at = 1;

	for (; at < argc && strcmp(argv[at], "--") != 0; at++) {
		const char *name = strsep(&argv[at], ":");
		const scmp_datum_t first = argv[at] ? strtoull(argv[at], NULL, 10) : 0;

		if (seccomp_rule_add(filter, SCMP_ACT_ERRNO(EPERM),
				     seccomp_syscall_resolve_name(name), argv[at] != NULL,
				     SCMP_A0(SCMP_CMP_EQ, first, 0)) < 0)
			errx(EXIT_FAILURE, "cannot refuse %s", name);
	}
	if (at + 1 >= argc || seccomp_load(filter) < 0)
		errx(EXIT_FAILURE, "no command, or no filter");
	execvp(argv[at + 1], &argv[at + 1]);
	err(EXIT_FAILURE, "%s", argv[at + 1]);
}
