/* What `pmcd top` runs. It is a program of its own, so that the daemon loads none of its libraries.
 */
#include "daemon/cli/options.h"
#include "daemon/log/log.h"
#include "daemon/top/batch.h"
#include "daemon/top/screen.h"
#include "lib/events/sources/libpfm-environment.h"

static int count_by_itself(struct poller *poller, const struct options *options,
			   struct error *error)
{
	struct error cause;

	poller->source->free(poller->source);
	poller->source = NULL;
	/* The collector's log would run across the screen, which has the same news as notices. */
	log_set_level("error");

	const int r = local_source_new(options, poller->kernel, &poller->source, &cause);
	if (r < 0)
		return error_set(error, -EPERM,
				 "no daemon answers at " DEFAULT_ADDRESS
				 ". Start one (sudo systemctl start pmcd-exporter), "
				 "name one (pmcd top HOST:PORT), or let top count by itself (sudo "
				 "pmcd top). "
				 "It cannot as it is: %s",
				 cause.text);
	return poller_poll(poller) < 0 ? error_set(error, -EIO, "%s", poller->failure.text) : 0;
}

/* Finds the source, and takes its first reading. */
static int connect_source(struct poller *poller, const struct options *options, struct error *error)
{
	const char *address = options->arguments.items[0];
	int r = http_source_new(address ?: DEFAULT_ADDRESS, options, poller->kernel,
				&poller->source, error);

	if (r < 0)
		return r;
	r = poller_poll(poller);
	if (r == -EACCES && http_source_ask_password(poller->source))
		r = poller_poll(poller);
	if (r == -ECONNREFUSED && !address)
		return count_by_itself(poller, options, error);
	return r < 0 ? error_set(error, r, "cannot read %s: %s", poller->source->name,
				 poller->failure.text)
		     : 0;
}

static int top(const struct options *options, struct error *error)
{
	struct kernel kernel;
	CLEANUP(poller_release)
	struct poller poller = {.kernel = &kernel, .chosen_period = options->interval};
	const bool batch = options->batch || !isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO);

	if (libpfm_set_environment() < 0)
		return error_no_memory(error);
	kernel_init_linux(&kernel, options->sysfs, options->procfs);
	return connect_source(&poller, options, error)
		       ?: (batch ? batch_run : screen_run)(&poller, options->filter ?: "",
							   options->frames, error);
}

int main(int argc, char **argv)
{
	CLEANUP(invocation_release) struct invocation invocation = {0};
	struct error error;
	int r = options_parse(argc, argv, &invocation, &error);

	if (r == 0 && invocation.command != COMMAND_TOP)
		r = error_set(&error, -EINVAL, "this program is run by `pmcd top`");
	r = r ?: top(&invocation.options, &error);
	return (int)(r < 0 ? cli_fail(r, &error) : EXIT_FINE);
}
