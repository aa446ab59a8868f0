#include "daemon/collect/scopes/task-scope.h"

#include <string.h>

#include "lib/base/text.h"

enum {
	INIT_PID = 1,
};

static const char *member_label(const struct member *member)
{
	return member->match->name ?: member->name;
}

void member_labels(struct task_scope *scope, const struct member *member)
{
	if (scope->labels.failed)
		buffer_release(&scope->labels);
	buffer_clear(&scope->labels);
	labels_add(&scope->labels, "process", member_label(member));
}

int member_attach(struct task_scope *scope, struct member *member, struct scan *scan, pid_t tid,
		  const struct task_stat *stat, enum inherit inherit)
{
	const struct source_spec spec = {
		.labels = buffer_text(&scope->labels),
		.place = {.kind = PLACE_TASK, .cpu = -1, .tid = tid, .inherit = inherit},
	};
	CLEANUP(freep) struct thread *thread = calloc(1, sizeof(*thread));
	struct task_stat after;

	if (!thread || !spec.labels)
		return -ENOMEM;
	if (stat->ended || (tid == member->pid && stat->start != member->start))
		return -ESRCH;
	thread->tid = tid;
	thread->start = stat->start;
	memcpy(thread->name, stat->name, sizeof(thread->name));

	int r = scan_open(scan, &spec, &thread->source);
	if (r < 0)
		return r;
	/* The id may have passed to another task since it was looked up. */
	r = task_read_stat(scope->kernel, member->pid, tid, &after);
	if (r == 0 && after.start != stat->start)
		r = -ESRCH;
	if (r == 0)
		r = map_put(&member->threads, &thread->tid, sizeof(thread->tid), thread);
	if (r < 0)
		scan_close(scan, thread->source);
	else
		thread = NULL;
	return r;
}

/* With no scan, the source is left for the collector to close. */
void member_detach(struct member *member, struct scan *scan, struct thread *thread)
{
	if (scan)
		scan_close(scan, thread->source);
	map_remove(&member->threads, &thread->tid, sizeof(thread->tid));
	free(thread);
}

void member_detach_all(struct member *member, struct scan *scan)
{
	size_t cursor = 0;

	for (struct thread *thread; (thread = map_next(&member->threads, &cursor));)
		member_detach(member, scan, thread);
	map_release(&member->threads);
	task_list_release(&member->unsure);
}

static void remove_member(struct task_scope *scope, struct member *member, struct scan *scan)
{
	member_detach_all(member, scan);
	map_remove(&scope->by_pid, &member->pid, sizeof(member->pid));
	TAILQ_REMOVE(&scope->members, member, link);
	free(member);
}

static struct member *add_member(struct task_scope *scope, const struct process *process)
{
	struct member *member = calloc(1, sizeof(*member));

	if (!member)
		return NULL;
	member->pid = process->pid;
	member->start = process->start;
	member->execs = process->execs;
	if (map_put(&scope->by_pid, &member->pid, sizeof(member->pid), member) < 0) {
		free(member);
		return NULL;
	}
	TAILQ_INSERT_TAIL(&scope->members, member, link);
	return member;
}

static int judge(struct task_scope *scope, struct process *process, struct scan *scan)
{
	struct member *member = map_get(&scope->by_pid, &process->pid, sizeof(process->pid));
	const struct config_match *match;
	const int r = matcher_select(&scope->matcher, process, &match);

	if (r < 0)
		return r;
	if (member && (!match || member->start != process->start))
		remove_member(scope, STEAL(member), scan);
	if (!match)
		return 0;
	if (member && strcmp(member_label(member), match->name ?: process->name) != 0)
		member->renamed = true;
	if (!member && !(member = add_member(scope, process)))
		return -ENOMEM;
	member->match = match;
	memcpy(member->name, process->name, sizeof(member->name));
	return 0;
}

static int judge_changes(struct task_scope *scope, struct scan *scan)
{
	if (scope->rejudge)
		scope->version = 0;
	scope->rejudge = false;
	for (struct process *process = process_table_changes(scope->matcher.table, scope->version);
	     process; process = TAILQ_NEXT(process, by_version)) {
		const int r = judge(scope, process, scan);

		if (r < 0)
			return r;
		scope->version = process->version;
	}
	return 0;
}

/* Those that were dropped are left to the table's rotation, like any other process. */
static int examine_members(struct task_scope *scope, struct scan *scan)
{
	struct process_table *table = scope->matcher.table;

	for (struct member *member = TAILQ_FIRST(&scope->members), *next; member; member = next) {
		const int r = member->dropped ? 0 : process_table_examine(table, member->pid);
		const struct process *process = process_table_find(table, member->pid);

		if (r < 0)
			return r;
		next = TAILQ_NEXT(member, link);
		if (!process || process->ended)
			remove_member(scope, member, scan);
	}
	return 0;
}

static int follow_member(struct task_scope *scope, struct member *member, struct scan *scan)
{
	const struct process *process = process_table_find(scope->matcher.table, member->pid);

	member->exec = member->execs != process->execs;
	member->n_threads = process->n_threads;

	const int r = scope->follow(scope, member, scan);
	if (r < 0 && r != -ESRCH && r != -EDQUOT)
		return r;
	member->dropped = r == -EDQUOT && member->threads.count == 0;
	member->execs = process->execs;
	member->renamed = false;
	return 0;
}

static int scan_processes(struct task_scope *scope, struct scan *scan)
{
	int r = matcher_refresh(&scope->matcher, &scope->rejudge);

	if (r == 0)
		r = examine_members(scope, scan);
	if (r == 0)
		r = judge_changes(scope, scan);
	scope->full = false;
	for (struct member *member = TAILQ_FIRST(&scope->members); member && r == 0;
	     member = TAILQ_NEXT(member, link))
		r = follow_member(scope, member, scan);
	return r;
}

/* A reload waits for a first scan, so that one waits neither for the table nor for any file. */
int task_scope_scan(void *state, struct scan *scan)
{
	struct task_scope *scope = state;

	if (!scan_is_first(scan))
		process_table_lock(scope->matcher.table);
	else if (process_table_lock_or_replace(&scope->matcher.table) < 0)
		return -ENOMEM;
	task_time_every_read(scan_is_first(scan));

	const int r = scan_processes(scope, scan);
	task_time_every_read(false);
	process_table_unlock(scope->matcher.table);
	return r;
}

void task_scope_settle(void *state)
{
	struct task_scope *scope = state;
	const char *complaint = scope->matcher.complaint.text;

	error_format(&scope->note, "%s%s%s", scope->caveat ?: "",
		     scope->caveat && *complaint ? "; " : "", complaint);
}

const char *task_scope_note(const void *state)
{
	const struct task_scope *scope = state;

	return scope->note.text[0] ? scope->note.text : NULL;
}

void task_scope_destroy(void *state)
{
	struct task_scope *scope = state;
	size_t cursor = 0;

	for (struct member *member; (member = map_next(&scope->by_pid, &cursor));)
		remove_member(scope, member, NULL);
	map_release(&scope->by_pid);
	matcher_release(&scope->matcher);
	buffer_release(&scope->labels);
	task_list_release(&scope->listing);
	free(scope);
}

/* In a cgroup namespace, procfs gives paths from the namespace's root and not the hierarchy's. */
static int check_cgroup_paths(const struct group_context *context, struct error *error)
{
	CLEANUP(buffer_release) struct buffer scratch = {0};
	CLEANUP(buffer_release) struct buffer paths = {0};
	const struct config_group *group = context->group->config;
	bool wanted = false;

	for (size_t i = 0; i < group->n_matches; i++)
		wanted = wanted || group->matches[i].cgroup;

	const int r =
		wanted ? task_read_cgroups(context->kernel, INIT_PID, INIT_PID, &scratch, &paths)
		       : -ESRCH;
	if (r < 0)
		return r == -ESRCH ? 0
				   : error_set(error, r, "cannot read procfs: %s", strerror(-r));
	if (!text_after(paths.data, "/../") && !text_after(paths.data, "/..\n"))
		return 0;
	return error_set(
		error, -EXDEV,
		"pmcd has a cgroup namespace of its own, which hides the paths that `cgroup` "
		"matches: run it in the host's (--cgroupns=host), or match by another key");
}

struct task_scope *task_scope_new(const struct group_context *context)
{
	struct task_scope *scope = calloc(1, sizeof(*scope));

	if (!scope)
		return NULL;
	scope->kernel = context->kernel;
	scope->group = context->group->config;
	TAILQ_INIT(&scope->members);
	return scope;
}

int task_scope_create(const struct group_context *context, task_follower *follow,
		      struct task_scope **ret, enum reason *reason, struct error *error)
{
	struct task_stat init;
	int r = task_check_namespace(context->kernel, error);

	if (r == 0)
		r = check_cgroup_paths(context, error);
	if (r < 0) {
		*reason = task_failure(r) == -ESRCH ? REASON_UNSUPPORTED : REASON_LIMIT;
		return r;
	}

	struct task_scope *scope = task_scope_new(context);
	if (!scope)
		return error_no_memory(error);
	scope->follow = follow;
	if (matcher_init(&scope->matcher, scope->kernel, scope->group) < 0) {
		task_scope_destroy(scope);
		return error_no_memory(error);
	}
	if (task_read_stat(scope->kernel, INIT_PID, INIT_PID, &init) == -ESRCH)
		scope->caveat = "procfs hides the processes of other users (hidepid, or "
				"ProtectProc= in the unit), so they cannot match";
	*ret = scope;
	return 0;
}
