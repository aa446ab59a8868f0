/* pmcd stat: counts a command, a process, a cgroup or the host, and prints a table. */
#include <stdio.h>
#include <string.h>

#include "daemon/cli/cli.h"
#include "daemon/cli/run.h"
#include "daemon/cli/stat/metrics.h"
#include "daemon/cli/stat/print.h"
#include "daemon/cli/stat/tree.h"
#include "daemon/collect/schedule.h"
#include "daemon/collect/scopes/all.h"
#include "daemon/collect/status.h"
#include "daemon/config/load.h"
#include "daemon/figures/readable.h"
#include "daemon/log/log.h"

/* How soon the end of a process that is not a child is noticed. */
#define LOOK_PERIOD (50 * NSEC_PER_MSEC)

#define LIST(...)                                                 \
	((struct string_list){(const char *const[]){__VA_ARGS__}, \
			      ARRAY_SIZE(((const char *const[]){__VA_ARGS__}))})

struct counting {
	const struct options *options;
	struct run run;
	struct stat_metrics metrics;
	struct stat_totals totals;
	struct buffer subject;
	struct buffer absences; /* as they were last printed */
	FILE *out;
	bool utf8;
	bool not_run; /* the command's exec failed */
	uint64_t began;
	uint64_t stretch_began;
};

static void counting_release(struct counting *counting)
{
	run_release(&counting->run);
	stat_metrics_release(&counting->metrics);
	stat_totals_release(&counting->totals);
	buffer_release(&counting->subject);
	buffer_release(&counting->absences);
	if (counting->options->output && counting->out)
		fclose(counting->out);
}

static bool names_events(const struct options *options)
{
	return options->events.count + options->presets.count + options->metrics.count > 0;
}

static bool counts_host(const struct options *options)
{
	return options->all_cpus || !(options->pid || options->cgroup || options->arguments.count);
}

/* With -a, -p or -G, a command only says for how long to count. */
static bool counts_command(const struct options *options)
{
	return !counts_host(options) && !options->pid && !options->cgroup;
}

static int start_collector(struct counting *counting, struct string_list events,
			   struct string_list presets, struct error *error)
{
	const struct options *options = counting->options;
	const struct plan_options how = {.event_dirs = options->event_dirs, .refuse_typos = true};
	CLEANUP(buffer_release) struct buffer glob = {0};
	struct config *config = NULL;

	/* A bare name, such as that of a unit, is looked for in the whole tree. */
	if (options->cgroup)
		buffer_printf(&glob, "%s%s", strchr(options->cgroup, '/') ? "" : "/**/",
			      options->cgroup);
	if (!buffer_text(&glob))
		return error_no_memory(error);

	const struct config_flags flags = {
		.events = events,
		.presets = presets,
		.vendor_metrics = counting->metrics.names,
		.scope = options->pid      ? "process"
			 : options->cgroup ? "cgroup"
					   : "system",
		.pid = (pid_t)options->pid,
		.cgroup = options->cgroup ? glob.data : NULL,
		.command = counts_command(options) ? counting->run.child.pid : 0,
	};
	local_collector_stop(&counting->run.local);
	return config_from_flags(&all_scopes, &flags, &config, error)
		       ?: local_collector_start(&counting->run.local, config, &how, error);
}

static int start_named(struct counting *counting, struct error *error)
{
	const struct options *options = counting->options;
	size_t asked;

	if (stat_metrics_start(&counting->metrics, &options->metrics) < 0)
		return error_no_memory(error);
	do {
		const int r = start_collector(counting, options->events, options->presets, error);

		if (r < 0)
			return r;
		asked = counting->metrics.names.count;
		if (stat_metrics_add_parents(&counting->metrics,
					     collector_plan(counting->run.local.collector)) < 0)
			return error_no_memory(error);
	} while (counting->metrics.names.count > asked);
	return 0;
}

#define KERNEL_EVENTS "context-switches", "cpu-migrations", "page-faults"

/* What this machine cannot count of the presets is left out later. */
static int start_defaults(struct counting *counting, struct error *error)
{
	const struct options *options = counting->options;
	/* The host's clock also runs while a CPU is idle, and a command's wait cannot be read. */
	const struct string_list events =
		options->cgroup ? LIST("cpu-clock", "runqueue-wait", "throttled", KERNEL_EVENTS)
		: options->pid  ? LIST("cpu-clock", "runqueue-wait", KERNEL_EVENTS)
		: counts_host(options) ? LIST(KERNEL_EVENTS)
				       : LIST("cpu-clock", KERNEL_EVENTS);
	const int r = start_collector(counting, events, LIST("ipc", "branch", "topdown"), error);

	if (r < 0 || counts_host(options) || options->cgroup ||
	    collector_count_status(counting->run.local.collector, 0, events.count - 1).reason !=
		    REASON_PERMISSION)
		return r;
	/* Users may often count their own processes, but only outside the kernel. */
	return start_collector(counting,
			       LIST("cpu-clock", "page-faults:u", "cycles:u", "instructions:u",
				    "branches:u", "branch-misses:u"),
			       options->pid ? LIST("scheduler") : (struct string_list){0}, error);
}

static bool subject_is_gone(const struct counting *counting)
{
	const struct collector *collector = counting->run.local.collector;
	const pid_t pid = (pid_t)counting->options->pid;

	if (pid && kill(pid, 0) < 0 && errno == ESRCH)
		return true;
	for (size_t i = 0;
	     !counts_command(counting->options) && i < collector_plan(collector)->n_groups; i++)
		if (collector_matches_nothing(collector, i))
			return true;
	return false;
}

static int emit(struct counting *counting, struct buffer *text, struct error *error)
{
	if (!buffer_text(text))
		return error_no_memory(error);
	if (fputs(text->data, counting->out) >= 0 && fflush(counting->out) == 0)
		return 0;

	const int cause = errno;
	clearerr(counting->out);
	return error_set(error, -EIO, "cannot write the output: %s", strerror(cause));
}

/* What is not counted is said once, and again only if it changes. */
static void append_new_absences(struct counting *counting, const struct stat_result *result,
				struct buffer *text)
{
	struct buffer absences = {0};

	stat_append_absences(&absences, result);
	text->failed |= !buffer_text(&absences) || !buffer_text(&counting->absences);
	if (!text->failed && absences.length > 0 &&
	    strcmp(absences.data, counting->absences.data) != 0)
		buffer_printf(text, "%s%s", text->length > 0 ? "\n" : "", absences.data);
	buffer_release(&counting->absences);
	counting->absences = absences;
}

/* Takes what was counted until `now`, and begins the next stretch. It prints only with `print`. */
static int close_stretch(struct counting *counting, uint64_t now, bool print, struct error *error)
{
	const struct options *options = counting->options;
	CLEANUP(buffer_release) struct buffer text = {0};
	CLEANUP(stat_result_release)
	struct stat_result result = {
		.subject = counting->subject.data,
		.is_work = !counts_host(options),
		.start = (double)(counting->stretch_began - counting->began) / NSEC_PER_SEC,
		.seconds = (double)(now - counting->stretch_began) / NSEC_PER_SEC,
	};

	if (stat_result_take(&result, &counting->run.local, &counting->totals,
			     !names_events(options)) < 0)
		return error_no_memory(error);
	collector_begin_stretch(counting->run.local.collector);
	counting->stretch_began = now;
	if (!print)
		return 0;
	stat_link_trees(&result);
	if (options->json) {
		stat_append_json(&text, &result);
	} else {
		if (result.seconds > 0)
			stat_append_table(&text, &result, counting->utf8);
		append_new_absences(counting, &result, &text);
	}
	return emit(counting, &text, error);
}

/* False if the run is over before the deadline. */
static bool count_until(struct counting *counting, uint64_t deadline)
{
	struct run *run = &counting->run;
	const uint64_t step =
		counting->options->pid || counting->options->cgroup ? LOOK_PERIOD : UINT64_MAX / 2;

	while (run_until(run, MIN(deadline, run_now(run) + step)) && !subject_is_gone(counting))
		if (run_now(run) >= deadline)
			return true;
	return false;
}

static int begin(struct counting *counting, struct error *error)
{
	struct run *run = &counting->run;

	counting->began = counting->stretch_began = run_now(run);
	/* Only a command's counters wait for the start. The others have run since they were opened.
	 */
	if (!counts_command(counting->options)) {
		collector_end_stretch(run->local.collector);
		if (close_stretch(counting, counting->began, false, error) < 0)
			return -ENOMEM;
	}

	const int r = run->child.pid ? child_start(&run->child, error) : 0;
	counting->not_run = r < 0;
	return r;
}

static int count(struct counting *counting, struct error *error)
{
	const struct options *options = counting->options;
	struct run *run = &counting->run;
	int r = begin(counting, error);
	const uint64_t end = options->duration ? counting->began + options->duration : UINT64_MAX;

	if (r < 0)
		return r;
	for (uint64_t due = counting->began; r == 0;) {
		/* Intervals that were missed are not made up. */
		while (options->interval && due <= run_now(run))
			due += options->interval;

		const bool is_last = !options->interval || due >= end;
		if (!count_until(counting, is_last ? end : due) || is_last)
			break;

		const uint64_t now = run_now(run);
		collector_end_stretch(run->local.collector);
		r = close_stretch(counting, now, true, error);
	}

	const uint64_t now = run_now(run);
	collector_finish(run->local.collector);
	if (!options->log_level)
		log_set_level("warn");
	run_stop_command(run);
	return r ?: close_stretch(counting, now, true, error);
}

static int describe_subject(struct counting *counting, struct error *error)
{
	const struct options *options = counting->options;

	if (options->all_cpus + (options->pid != 0) + (options->cgroup != NULL) > 1)
		return error_set(error, -EINVAL, "give only one of -a, -p and -G");
	if (options->pid)
		buffer_printf(&counting->subject, "Process %u", options->pid);
	else if (options->cgroup)
		buffer_printf(&counting->subject, "Cgroup %s", options->cgroup);
	else
		buffer_puts(&counting->subject,
			    counts_host(options) ? "This host" : counting->run.child.name);
	return buffer_text(&counting->subject) ? 0 : error_no_memory(error);
}

/* A command keeps standard output to itself. */
static int open_output(struct counting *counting, struct error *error)
{
	const struct options *options = counting->options;

	counting->utf8 = readable_use_locale();
	if (options->output)
		counting->out = fopen(options->output, "we");
	else
		counting->out = options->json && options->arguments.count == 0 ? stdout : stderr;
	return counting->out ? 0
			     : error_set(error, -EIO, "cannot write to %s: %m", options->output);
}

static int start(struct counting *counting, struct error *error)
{
	const struct options *options = counting->options;

	counting->run.local.whole_run = true;

	const int r = names_events(options) ? start_named(counting, error)
					    : start_defaults(counting, error);
	if (r < 0)
		return r;
	if (options->pid && subject_is_gone(counting))
		return error_set(error, -ESRCH,
				 "there is no process %u; a thread's id does not name its process",
				 options->pid);
	if (subject_is_gone(counting))
		return error_set(
			error, -ESRCH,
			"no cgroup matches %s; /proc/PID/cgroup gives the path of a process's own",
			options->cgroup);
	if (local_collector_counts_anything(&counting->run.local))
		return 0;
	return close_stretch(counting, 0, true, error)
		       ?: error_set(error, -ENODEV, "none of the events can be counted here%s",
				    options->arguments.count ? ", so the command was not run" : "");
}

enum exit_status command_stat(const struct options *options, struct kernel *kernel)
{
	CLEANUP(counting_release) struct counting counting = {.options = options};
	const struct child *child = &counting.run.child;
	struct error error;

	/* The table says what the collector's warnings would. */
	if (!options->log_level)
		log_set_level("error");

	const int r = run_prepare(&counting.run, kernel, &options->arguments, STDOUT_FILENO, &error)
		?: describe_subject(&counting, &error) ?: open_output(&counting, &error) ?: start(&counting, &error) ?: count(&counting, &error);
	const enum exit_status failure = r < 0 ? cli_fail(r, &error) : EXIT_FINE;

	return r < 0 && !counting.not_run ? failure : (enum exit_status)child_exit_status(child, r);
}
