#include <stdio.h>
#include <string.h>
#include <time.h>

#include "daemon/cli/cli.h"
#include "daemon/cli/once-child.h"
#include "daemon/collect/collector.h"
#include "daemon/collect/schedule.h"
#include "daemon/collect/scopes/all.h"
#include "daemon/collect/stage.h"
#include "daemon/collect/status.h"
#include "daemon/config/load.h"
#include "daemon/format/formats.h"
#include "daemon/log/log.h"
#include "daemon/plan/build.h"
#include "lib/host/detect.h"

#define DEFAULT_DURATION NSEC_PER_SEC
/* How long a command may take to end once it is asked to. */
#define GRACE NSEC_PER_SEC

struct run {
	struct kernel *kernel;
	sigset_t signals; /* blocked, and waited for */
	struct child child;
	struct store store;
	struct deferred_executor jobs;
	struct collector *collector;
};

static void run_release(struct run *run)
{
	child_release(&run->child);
	if (run->collector)
		collector_free(run->collector);
	store_release(&run->store);
}

static void catch_signals(struct run *run, struct inheritance *before)
{
	/* With SIGCHLD ignored, the kernel would send none, and discard the command's status. */
	sigaction(SIGCHLD, &(const struct sigaction){.sa_handler = SIG_DFL}, &before->on_sigchld);
	sigemptyset(&run->signals);
	sigaddset(&run->signals, SIGINT);
	sigaddset(&run->signals, SIGTERM);
	sigaddset(&run->signals, SIGCHLD);
	sigprocmask(SIG_BLOCK, &run->signals, &before->signal_mask);
}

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

static int build_plan(const struct run *run, const struct options *options, struct plan **ret,
		      struct error *error)
{
	const struct plan_options how = {.event_dirs = options->event_dirs, .refuse_typos = true};
	CLEANUP(config_freep) struct config *config = NULL;
	struct host *host = NULL;

	int r = load_config(options, &run->child, &config, error);
	if (r == 0)
		r = host_new(run->kernel, NULL, NULL, &host, error);
	return r < 0 ? r : plan_build(STEAL(config), host, &how, ret, error);
}

static int start_counting(struct run *run, const struct options *options, struct error *error)
{
	CLEANUP(plan_releasep) struct plan *plan = NULL;
	struct stage *stage = NULL;

	int r = build_plan(run, options, &plan, error);
	if (r < 0)
		return r;
	run->collector = collector_new(run->kernel, &run->jobs.executor, &run->store);
	if (!run->collector)
		return error_no_memory(error);
	collector_measure_whole_run(run->collector);
	r = collector_stage(run->collector, plan, &stage, error);
	if (r < 0)
		collector_discard(run->collector, stage);
	else
		r = collector_commit(run->collector, stage, error);
	run->jobs.executor.drain(&run->jobs.executor);
	return r;
}

static bool counts_anything(const struct collector *collector)
{
	const struct plan *plan = collector_plan(collector);

	for (size_t group = 0; group < plan->n_groups; group++)
		for (size_t count = 0; count < plan->groups[group].n_counts; count++)
			if (collector_count_status(collector, group, count).reason == REASON_NONE)
				return true;
	return false;
}

static uint64_t now(const struct run *run)
{
	return run->kernel->now(run->kernel);
}

/* Returns the signal that came before the deadline, or 0. */
static int wait_for_signal(const struct run *run, uint64_t deadline, siginfo_t *info)
{
	const uint64_t start = now(run);
	const uint64_t wait = deadline > start ? MIN(deadline - start, 3600 * NSEC_PER_SEC) : 0;
	const struct timespec timeout = {(time_t)(wait / NSEC_PER_SEC),
					 (long)(wait % NSEC_PER_SEC)};
	const int number = sigtimedwait(&run->signals, info, &timeout);

	return MAX(number, 0);
}

/* Returns the signal that a command which still runs has yet to be sent, or 0. */
static int count_until(struct run *run, uint64_t deadline)
{
	for (bool busy = false;;) {
		siginfo_t info;
		const uint64_t next = busy ? 0 : MIN(deadline, collector_next_tick(run->collector));
		const int number = wait_for_signal(run, next, &info);

		/* A terminal sends its Ctrl-C to the command as well. */
		if (number == SIGINT || number == SIGTERM)
			return info.si_code == SI_KERNEL ? 0 : number;
		if (run->child.pid && child_reap(&run->child))
			return 0;
		if (now(run) >= deadline)
			return SIGTERM;
		busy = collector_work(run->collector);
		run->jobs.executor.drain(&run->jobs.executor);
	}
}

static void stop_command(struct run *run, int number)
{
	const uint64_t deadline = now(run) + GRACE;
	siginfo_t info;

	if (number)
		kill(run->child.pid, number);
	while (!child_reap(&run->child)) {
		if (wait_for_signal(run, deadline, &info) != SIGCHLD) {
			log_warning("%s goes on running as process %d", run->child.name,
				    run->child.pid);
			return;
		}
	}
}

static int count(struct run *run, uint64_t duration, struct error *error)
{
	const int r = run->child.pid ? child_start(&run->child, error) : 0;
	uint64_t deadline = UINT64_MAX;

	if (r < 0)
		return r;
	if (duration || !run->child.pid)
		deadline = now(run) + (duration ?: DEFAULT_DURATION);

	const int unsent = count_until(run, deadline);
	collector_finish(run->collector);
	if (run->child.pid)
		stop_command(run, unsent);
	return 0;
}

static int print_exposition(struct run *run, struct error *error)
{
	CLEANUP(buffer_release) struct buffer text = {0};
	CLEANUP(snapshot_release) struct snapshot snapshot = {0};

	if (snapshot_take(&snapshot, &run->store) < 0)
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
	struct inheritance inheritance = {
		.descriptor_limit = run->kernel->inherited_descriptor_limit,
	};
	const bool has_command = options->arguments.count > 0;
	int r = 0;

	if (has_command && options->config_file)
		return error_set(error, -EINVAL,
				 "a config file says itself what to count: for a command, name the "
				 "events with -e or --preset");
	catch_signals(run, &inheritance);
	if (has_command)
		r = child_prepare(&run->child, options->arguments.items, &inheritance, error);
	if (r == 0)
		r = start_counting(run, options, error);
	if (r == 0 && counts_anything(run->collector))
		r = count(run, options->duration, error);
	if (r == 0)
		r = print_exposition(run, error);
	if (r == 0 && !counts_anything(run->collector))
		r = error_set(error, -ENODEV, "none of the events can be counted here%s",
			      run->child.channel >= 0 ? ", so the command was not run" : "");
	return r;
}

enum exit_status command_once(const struct options *options, struct kernel *kernel)
{
	CLEANUP(run_release) struct run run = {.kernel = kernel, .child.channel = -1};
	struct error error;

	store_init(&run.store);
	deferred_executor_init(&run.jobs);

	const int r = once(&run, options, &error);
	return r < 0 ? cli_fail(r, &error) : EXIT_FINE;
}
