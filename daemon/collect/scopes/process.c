/* The process scope: all that an entry of `match` selects adds to one target. */
#include "daemon/collect/scopes/process-inherit.h"
#include "daemon/collect/scopes/task-sources.h"
#include "daemon/collect/scopes/task-threads.h"

/* A kernel refuses bits that it does not know. Returns 1, 0 or -ENOMEM. */
static int has_thread_inheritance(struct kernel *kernel)
{
	const struct event_code nothing = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.exclude_kernel = true,
	};
	const struct counter_place self = {
		.kind = PLACE_TASK,
		.cpu = -1,
		.inherit = INHERIT_THREADS,
	};
	size_t refused;
	int fd;

	const int r = counter_try(kernel, &nothing, 1, &self, &fd, &refused);
	if (r == 0)
		counter_close(kernel, &fd, 1);
	return r == -ENOMEM ? r : r != -EINVAL;
}

static int process_create(const struct group_context *context, void **state, enum reason *reason,
			  struct error *error)
{
	const struct plan_group *group = context->group;

	if (group->config->command) {
		*state = task_scope_new(context);
		return *state ? 0 : error_no_memory(error);
	}

	/* A thread's wait cannot be inherited, and its CPU time must be of the same threads. */
	const bool may_inherit = plan_follows_tasks(group->config) && !plan_file_part(group);
	const int inherits = may_inherit ? has_thread_inheritance(context->kernel) : 0;

	if (inherits < 0)
		return error_no_memory(error);

	const int r = task_scope_create(context, inherits ? &by_inheritance : &each_thread, NULL,
					state, reason, error);
	if (r == 0 && may_inherit && !inherits)
		((struct task_scope *)*state)->caveat = "this kernel is older than Linux 5.13, so "
							"new threads cannot inherit counters";
	return r;
}

/* `pmcd once -- CMD` has one source, which all that it starts inherit. It needs no procfs. */
static int scan_command(struct task_scope *scope, struct scan *scan)
{
	const struct config_match *command = &scope->group->matches[0];

	if (scope->command)
		return 0;
	member_labels(scope, &(const struct member){.match = command});

	const struct source_spec spec = {
		.labels = buffer_text(&scope->labels),
		.place = {.kind = PLACE_TASK,
			  .cpu = -1,
			  .tid = command->pid,
			  .inherit = INHERIT_ALL,
			  .from_exec = true},
	};
	return spec.labels ? scan_open(scan, &spec, &scope->command) : -ENOMEM;
}

static int process_scan(void *state, struct scan *scan)
{
	struct task_scope *scope = state;

	return scope->group->command ? scan_command(scope, scan) : task_scope_scan(scope, scan);
}

static const struct scope_ops ops = TASK_SCOPE_OPS(process_create, process_scan);

const struct scope scope_process = {
	.name = "process",
	.keys = SCOPE_KEY_MAX_TARGETS | SCOPE_KEY_MATCH | SCOPE_KEY_BACKEND,
	.place = PLACE_TASK,
	.targets = TARGETS_DISCOVERED,
	.sums = true,
	.counts_commands = true,
	.ops = &ops,
};
