#include "daemon/collect/scopes/task-scope.h"

#include <string.h>

#include "daemon/collect/providers/bpf-tasks.h"
#include "daemon/collect/scopes/task-lives.h"
#include "lib/base/text.h"

enum {
	INIT_PID = 1,
};

bool task_scope_is_ending(const struct task_scope *scope, const struct process *process)
{
	struct task_stat stat;

	return process->ended || process->live_tid == 0 ||
	       task_read_stat(scope->kernel, process->pid, process->live_tid, &stat) < 0 ||
	       stat.exiting;
}

static void reject(struct task_scope *scope, pid_t pid, const struct process *process)
{
	if (!scope->lives || scope->n_scans == 1)
		return;

	const struct rejection rejection = {pid, !process || task_scope_is_ending(scope, process),
					    process ? process->read_at
						    : scope->matcher.table->round_time};
	buffer_append(&scope->rejections, &rejection, sizeof(rejection));
}

static void remove_member(struct task_scope *scope, struct member *member, struct scan *scan)
{
	scope->method->forget(scope, member, scan);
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
	member->found_late =
		scope->last_scan_began != 0 && process->start >= scope->last_scan_began;
	if (map_put(&scope->by_pid, &member->pid, sizeof(member->pid), member) < 0) {
		free(member);
		return NULL;
	}
	TAILQ_INSERT_TAIL(&scope->members, member, link);
	return member;
}

static int judge(struct task_scope *scope, struct process *process, struct scan *scan)
{
	struct member *member = task_scope_find(scope, process->pid);
	const struct config_match *match;
	const int r = matcher_select(&scope->matcher, process, &match);

	if (r < 0)
		return r;
	if (member && (!match || member->start != process->start))
		remove_member(scope, STEAL(member), scan);
	if (member && strcmp(member_label(member), match->name ?: process->name) != 0)
		member->renamed = true;
	if (match && !member && !(member = add_member(scope, process)))
		return -ENOMEM;
	if (member) {
		member->match = match;
		memcpy(member->name, process->name, sizeof(member->name));
	} else {
		reject(scope, process->pid, process);
	}
	if (scope->method->judged)
		scope->method->judged(scope, process, member);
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
		if (process && !process->ended)
			continue;
		reject(scope, member->pid, process);
		remove_member(scope, member, scan);
	}
	return 0;
}

int task_scope_follow(struct task_scope *scope, struct member *member, struct scan *scan)
{
	const struct process *process = process_table_find(scope->matcher.table, member->pid);

	if (member->followed_in == scope->n_scans)
		return 0;
	member->followed_in = scope->n_scans;
	member->exec = member->execs != process->execs;
	member->n_threads = process->n_threads;
	member->parent = process->parent;
	member->leader_time = process->leader_time;
	member->read_at = process->read_at;

	const int r = scope->method->follow(scope, member, scan);
	if (r < 0 && r != -ESRCH && r != -EDQUOT)
		return r;
	member->dropped = r == -EDQUOT && member->threads.count == 0;
	member->execs = process->execs;
	member->renamed = false;
	return 0;
}

static int follow_members(struct task_scope *scope, struct scan *scan)
{
	int r = 0;

	scope->full = false;
	do {
		scope->follows_again = false;
		for (struct member *member = TAILQ_FIRST(&scope->members); member && r == 0;
		     member = TAILQ_NEXT(member, link))
			r = task_scope_follow(scope, member, scan);
	} while (scope->follows_again && r == 0);
	return r;
}

static int scan_processes(struct task_scope *scope, struct scan *scan)
{
	const int r = scope->provider ? bpf_provider_follow_cpus(scope->provider) : 0;

	scope->n_scans++;
	scope->last_scan_began = scope->scan_began;
	scope->scan_began = task_ticks_now(scope->kernel);
	return r
		?: matcher_refresh(&scope->matcher, &scope->rejudge)
		?: examine_members(scope, scan)
		?: judge_changes(scope, scan)
		?: follow_members(scope, scan);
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

struct provider *task_scope_provider(void *state)
{
	return ((struct task_scope *)state)->provider;
}

int task_scope_conclude(void *state, struct scan *scan)
{
	struct task_scope *scope = state;

	if (!scope->lives)
		return 0;

	const int r = task_lives_conclude(
		scope->lives, &scope->members, (const void *)scope->rejections.data,
		scope->rejections.length / sizeof(struct rejection), scan);
	scope->rejudge |= scope->rejections.failed;
	buffer_release(&scope->rejections);
	return r;
}

void task_scope_settle(void *state)
{
	struct task_scope *scope = state;
	const char *const parts[] = {scope->planned->backend.note,
				     scope->method ? scope->method->caveat : NULL, scope->caveat,
				     scope->matcher.complaint.text};

	scope->note.text[0] = '\0';
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		if (parts[i] && *parts[i])
			error_format(&scope->note, "%s%s%s", scope->note.text,
				     scope->note.text[0] ? "; " : "", parts[i]);
}

void task_scope_retire(void *state)
{
	struct task_scope *scope = state;

	if (scope->lives)
		task_lives_stop(scope->lives);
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
	task_lives_free(scope->lives);
	if (scope->provider)
		bpf_tasks_free(scope->provider);
	buffer_release(&scope->rejections);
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
	scope->planned = context->group;
	scope->group = context->group->config;
	TAILQ_INIT(&scope->members);
	return scope;
}

/* The threads that a process has before it is followed are known only to procfs. */
static int list_roster(struct task_scope *scope, struct member *member, UNUSED struct scan *scan)
{
	if (!scope->label_thread || member->needs_no_roster)
		return 0;

	int r = task_list_threads(scope->kernel, member->pid, &scope->listing);
	buffer_release(&member->roster);
	for (size_t i = 0; r == 0 && i < scope->listing.count; i++) {
		struct listed_thread thread = {.tid = scope->listing.entries[i].id};
		struct task_stat stat;

		r = task_read_stat(scope->kernel, member->pid, thread.tid, &stat);
		if (r == 0 && !stat.ended) {
			memcpy(thread.name, stat.name, sizeof(thread.name));
			buffer_append(&member->roster, &thread, sizeof(thread));
		}
		r = r == -ESRCH ? 0 : r;
	}
	member->has_roster = r == 0 && !member->roster.failed;
	return member->roster.failed ? -ENOMEM : r;
}

static void forget_roster(UNUSED struct task_scope *scope, struct member *member,
			  UNUSED struct scan *scan)
{
	buffer_release(&member->roster);
}

static int start_bpf(struct task_scope *scope, const struct group_context *context,
		     enum reason *reason, struct error *error)
{
	static const struct task_method by_bpf = {.follow = list_roster, .forget = forget_roster};
	struct error cause;
	const int r = bpf_tasks_new(context, &scope->provider, reason, &cause);

	if (r < 0)
		return error_set(error, r, "cannot use back end bpf: %s; or set `backend: kernel`",
				 cause.text);
	scope->method = &by_bpf;
	scope->lives = task_lives_new(scope->provider, scope->label_thread);
	return scope->lives ? 0 : error_no_memory(error);
}

int task_scope_create(const struct group_context *context, const struct task_method *method,
		      thread_labeller *label, void **state, enum reason *reason,
		      struct error *error)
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
	scope->method = method;
	scope->label_thread = label;
	if (matcher_init(&scope->matcher, scope->kernel, scope->group) < 0)
		r = error_no_memory(error);
	else if (scope->group->backend == BACKEND_BPF)
		r = start_bpf(scope, context, reason, error);
	if (r < 0) {
		task_scope_destroy(scope);
		return r;
	}
	if (task_read_stat(scope->kernel, INIT_PID, INIT_PID, &init) == -ESRCH)
		scope->caveat = "procfs hides the processes of other users (hidepid, or "
				"ProtectProc= in the unit), so they cannot match";
	*state = scope;
	return 0;
}
