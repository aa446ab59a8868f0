#include <fcntl.h>
#include <stdio.h>

#include "daemon/cli/options-table.h"
#include "daemon/cli/options.h"
#include "daemon/log/log.h"
#include "daemon/service/front/front.h"
#include "daemon/service/protocol.h"
#include "lib/events/sources/libpfm-environment.h"

static enum exit_status (*const commands[N_COMMANDS])(const struct options *, struct kernel *) = {
	[COMMAND_SERVE] = command_serve,   [COMMAND_CHECK] = command_check,
	[COMMAND_ONCE] = command_once,     [COMMAND_LIST] = command_list,
	[COMMAND_ENCODE] = command_encode, [COMMAND_PROBE] = command_probe,
	[COMMAND_RELOAD] = command_reload, [COMMAND_STAT] = command_stat,
	[COMMAND_TOP] = command_top,       [COMMAND_PAUSE] = command_pause,
	[COMMAND_RESUME] = command_resume,
};

/*
 * If a standard stream is closed, a counter or a socket would take its number and get its text.
 * The stand-in is read-only, so that writing to it still fails.
 */
static void reserve_standard_streams(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDONLY) != fd)
			return;
}

static enum exit_status run(int argc, char **argv)
{
	CLEANUP(invocation_release) struct invocation invocation = {0};
	struct kernel kernel;
	struct error error;

	int r = options_parse(argc, argv, &invocation, &error);
	if (r == 0 && invocation.options.log_level &&
	    log_set_level(invocation.options.log_level) < 0)
		r = error_set(&error, -EINVAL,
			      "--log.level takes debug, info, warn or error, not \"%s\"",
			      invocation.options.log_level);
	if (r < 0)
		return cli_fail(r, &error);

	if (invocation.help) {
		options_print_help(invocation.command, stdout);
		return EXIT_FINE;
	}
	if (invocation.version) {
		puts(PACKAGE_STRING);
		return EXIT_FINE;
	}
	if (libpfm_set_environment() < 0) {
		log_error("out of memory");
		return EXIT_FAILURE;
	}
	kernel_init_linux(&kernel, invocation.options.sysfs, invocation.options.procfs);
	return commands[invocation.command](&invocation.options, &kernel);
}

/* Output that was cut short, as on a full disk, must not pass for a whole answer. */
static enum exit_status finish_output(enum exit_status status)
{
	if (fflush(stdout) != 0)
		fprintf(stderr, "cannot write the output: %m\n");
	else if (!ferror(stdout))
		return status;
	else if (status == EXIT_FINE)
		fprintf(stderr, "cannot write the output\n");
	return status == EXIT_FINE ? EXIT_CANNOT : status;
}

int main(int argc, char **argv)
{
	if (argc == 1 && strcmp(argv[0], FRONT_NAME) == 0)
		front_run();
	reserve_standard_streams();
	return (int)finish_output(run(argc, argv));
}
