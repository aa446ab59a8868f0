/*
 * The process scope. Each thread that a process has when it is found gets a source, which the
 * threads that it makes later inherit. A source outlives its own thread, as its heirs add to it.
 */
#include "daemon/collect/scopes/task-threads.h"

enum {
	ATTACH_ATTEMPTS = 3,
};

/* Opens a source for each thread of scope->listing. */
static int attach_listed(struct task_scope *scope, struct member *member, struct scan *scan)
{
	for (size_t i = 0; i < scope->listing.count; i++) {
		const pid_t tid = scope->listing.entries[i].id;
		struct task_stat stat;
		int r = task_read_stat(scope->kernel, member->pid, tid, &stat);

		if (r == 0)
			r = member_attach(scope, member, scan, tid, &stat, INHERIT_THREADS);
		if (r < 0 && r != -ESRCH)
			return r;
	}
	return 0;
}

/* Leaves in member->unsure the threads that are not in scope->listing. */
static int find_latecomers(struct task_scope *scope, struct member *member)
{
	struct task_list *unsure = &member->unsure;
	const int r = task_list_threads(scope->kernel, member->pid, unsure);
	size_t kept = 0;

	for (size_t i = 0; r == 0 && i < unsure->count; i++)
		if (!task_list_has(&scope->listing, unsure->entries[i].id))
			unsure->entries[kept++] = unsure->entries[i];
	unsure->count = kept;
	if (kept == 0)
		task_list_release(unsure);
	return r;
}

/*
 * A thread that begins meanwhile has inherited a counter or not, depending on whether its maker
 * had one yet, and nothing tells which. To give it one could count it twice, so all start over.
 * If threads never stop coming, the last attempt stands until one of them proves to be lasting.
 */
static int attach(struct task_scope *scope, struct member *member, struct scan *scan)
{
	int r = 0;

	member_labels(scope, member);
	for (int attempt = 0; attempt < ATTACH_ATTEMPTS; attempt++) {
		member_detach_all(member, scan);
		r = task_list_threads(scope->kernel, member->pid, &scope->listing);
		if (r == 0)
			r = attach_listed(scope, member, scan);
		if (r == 0)
			r = find_latecomers(scope, member);
		if (r < 0 || member->unsure.count == 0)
			break;
	}
	/* Some of its threads must not pass for the process. */
	if (r < 0)
		member_detach_all(member, scan);
	return r;
}

/* Returns 1, 0 or -errno. */
static int has_lasting_latecomer(const struct task_scope *scope, struct member *member)
{
	for (size_t i = 0; i < member->unsure.count; i++) {
		struct task_stat stat;
		const int r = task_read_stat(scope->kernel, member->pid,
					     member->unsure.entries[i].id, &stat);

		if (r != -ESRCH)
			return r < 0 ? r : 1;
	}
	task_list_release(&member->unsure);
	return 0;
}

static bool has_broken_source(const struct member *member, const struct scan *scan)
{
	size_t cursor = 0;

	for (const struct thread *thread; (thread = map_next(&member->threads, &cursor));)
		if (scan_should_reopen(scan, thread->source))
			return true;
	return false;
}

/* Finds out without reading procfs. Returns 0, or -EDQUOT if there is still no room. */
static int ask_for_room(struct task_scope *scope, const struct member *member, struct scan *scan)
{
	struct found_source *source = NULL;

	member_labels(scope, member);

	const struct source_spec spec = {
		.labels = buffer_text(&scope->labels),
		.place = {.kind = PLACE_TASK, .cpu = -1, .tid = member->pid},
	};
	const int r = spec.labels ? scan_open(scan, &spec, &source) : -ENOMEM;
	if (r == 0)
		scan_close(scan, source);
	return r == -ESRCH ? 0 : r;
}

static int follow_by_inheritance(struct task_scope *scope, struct member *member, struct scan *scan)
{
	int r = member->dropped ? ask_for_room(scope, member, scan) : 0;

	if (r < 0)
		return r;
	/* The exec of a setuid program ends every counter, and looks like any other. */
	if (member->threads.count == 0 || member->exec || member->renamed ||
	    has_broken_source(member, scan))
		return attach(scope, member, scan);
	r = has_lasting_latecomer(scope, member);
	return r > 0 ? attach(scope, member, scan) : r;
}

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
	if (context->group->config->command) {
		*state = task_scope_new(context);
		return *state ? 0 : error_no_memory(error);
	}

	const int inherits = has_thread_inheritance(context->kernel);
	struct task_scope *scope;

	if (inherits < 0)
		return error_no_memory(error);

	const int r =
		task_scope_create(context, inherits ? follow_by_inheritance : follow_each_thread,
				  &scope, reason, error);
	if (r < 0)
		return r;
	if (!inherits)
		scope->caveat =
			"this kernel is older than Linux 5.13, so each thread is counted from "
			"when it is found: that misses up to one interval of a new thread, "
			"and all of one that begins and ends within an interval";
	*state = scope;
	return 0;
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

static const struct scope_ops ops = {
	.create = process_create,
	.scan = process_scan,
	.settle = task_scope_settle,
	.destroy = task_scope_destroy,
	.note = task_scope_note,
};

const struct scope scope_process = {
	.name = "process",
	.keys = SCOPE_KEY_MAX_TARGETS | SCOPE_KEY_MATCH,
	.place = PLACE_TASK,
	.targets = TARGETS_DISCOVERED,
	.sums = true,
	.counts_commands = true,
	.ops = &ops,
};
