/* pmcd once: counts for a while, or counts a command, and prints the exposition. */
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>

#include "daemon/cli/cli.h"
#include "daemon/cli/run.h"
#include "daemon/collect/schedule.h"
#include "daemon/collect/scopes/all.h"
#include "daemon/config/load.h"
#include "daemon/format/formats.h"
#include "daemon/log/log.h"

#define DEFAULT_DURATION NSEC_PER_SEC

static int load_config(const struct options *options, const struct child *child,
		       struct config **ret, struct error *error)
{
	const struct config_flags flags = {
		.events = options->events,
		.presets = options->presets,
		.command = child->pid,
		.command_name = child->pid ? basename(child->name) : NULL,
	};

	if (!child->pid && flags.events.count == 0 && flags.presets.count == 0)
		return config_load(&all_scopes, options->config_file, ret, error);
	if (options->config_file)
		log_warning("the groups of %s are not counted, as -e and --preset take their place",
			    options->config_file);
	return config_from_flags(&all_scopes, &flags, ret, error);
}

static void log_failure(const struct child *child)
{
	if (WIFSIGNALED(child->status))
		log_warning("%s was ended by signal %d (%s)", child->name, WTERMSIG(child->status),
			    strsignal(WTERMSIG(child->status)));
	else if (WEXITSTATUS(child->status) != 0)
		log_warning("%s failed with exit status %d", child->name,
			    WEXITSTATUS(child->status));
}

static int count(struct run *run, uint64_t duration, struct error *error)
{
	const int r = run->child.pid ? child_start(&run->child, error) : 0;
	uint64_t deadline = UINT64_MAX;

	if (r < 0)
		return r;
	if (duration || !run->child.pid)
		deadline = run_now(run) + (duration ?: DEFAULT_DURATION);
	run_until(run, deadline);
	collector_finish(run->local.collector);
	if (run_stop_command(run))
		log_failure(&run->child);
	return 0;
}

static int print_exposition(struct run *run, struct error *error)
{
	CLEANUP(buffer_release) struct buffer text = {0};
	CLEANUP(snapshot_release) struct snapshot snapshot = {0};

	if (snapshot_take(&snapshot, &run->local.store) < 0)
		return error_no_memory(error);
	format_append(formats[0], &snapshot, &text);
	if (!buffer_text(&text))
		return error_no_memory(error);
	/* Closing tracepoints takes a while, and the reader need not wait for that. */
	if (fwrite(text.data, 1, text.length, stdout) != text.length || fflush(stdout) != 0) {
		const int cause = errno;

		clearerr(stdout);
		return error_set(error, -EIO, "cannot write the output: %s", strerror(cause));
	}
	return 0;
}

static int once(struct run *run, const struct options *options, struct error *error)
{
	const struct plan_options how = {.event_dirs = options->event_dirs, .refuse_typos = true};
	struct config *config = NULL;

	if (run->child.pid && options->config_file)
		return error_set(error, -EINVAL,
				 "a config file says itself what to count: for a command, name the "
				 "events with -e or --preset");
	run->local.whole_run = true;

	int r = load_config(options, &run->child, &config, error);
	if (r == 0)
		r = local_collector_start(&run->local, config, &how, error);
	if (r == 0 && local_collector_counts_anything(&run->local))
		r = count(run, options->duration, error);
	if (r == 0)
		r = print_exposition(run, error);
	if (r == 0 && !local_collector_counts_anything(&run->local))
		r = error_set(error, -ENODEV, "none of the events can be counted here%s",
			      run->child.socket >= 0 ? ", so the command was not run" : "");
	return r;
}

enum exit_status command_once(const struct options *options, struct kernel *kernel)
{
	CLEANUP(run_release) struct run run;
	struct error error;
	/* Standard output is for the exposition alone. */
	const int r = run_prepare(&run, kernel, &options->arguments, STDERR_FILENO, &error)
			      ?: once(&run, options, &error);

	return r < 0 ? cli_fail(r, &error) : EXIT_FINE;
}
