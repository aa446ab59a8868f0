#include "daemon/collect/scopes/task-sources.h"

#include <string.h>

#include "daemon/collect/scopes/task-gaps.h"
#include "lib/base/file.h"

void member_labels(struct task_scope *scope, const struct member *member)
{
	if (scope->labels.failed)
		buffer_release(&scope->labels);
	buffer_clear(&scope->labels);
	labels_add(&scope->labels, "process", member_label(member));
}

static void close_sources(struct scan *scan, const struct thread *thread)
{
	scan_close(scan, thread->source);
	if (thread->waits)
		scan_close(scan, thread->waits);
}

static int open_waits(const struct task_scope *scope, pid_t pid, struct scan *scan,
		      struct thread *thread)
{
	char path[PATH_MAX];

	if (!plan_file_part(scope->planned))
		return 0;
	return path_format(path, "%s/%d/task/%d/schedstat", scope->kernel->procfs, pid, thread->tid)
		       ?: scan_open(
				  scan,
				  &(struct source_spec){.labels = scope->labels.data, .file = path},
				  &thread->waits);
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
	if (inherit == INHERIT_NONE)
		task_read_thread_time(scope->kernel, member->pid, tid, &thread->time_at_open);

	int r = scan_open(scan, &spec, &thread->source);
	if (r < 0)
		return r;
	/* The id may have passed to another task since it was looked up. */
	r = open_waits(scope, member->pid, scan, thread)
		    ?: task_read_stat(scope->kernel, member->pid, tid, &after);
	if (r == 0 && after.start != stat->start)
		r = -ESRCH;
	if (r == 0)
		r = map_put(&member->threads, &thread->tid, sizeof(thread->tid), thread);
	if (r < 0)
		close_sources(scan, thread);
	else
		thread = NULL;
	return r;
}

int thread_relabel(const struct task_scope *scope, struct scan *scan, struct thread *thread)
{
	const int r = scan_relabel(scan, thread->source, scope->labels.data);

	return r == 0 && thread->waits ? scan_relabel(scan, thread->waits, scope->labels.data) : r;
}

void member_detach(struct member *member, struct scan *scan, struct thread *thread)
{
	if (scan) {
		gaps_close_thread(member, thread);
		close_sources(scan, thread);
	}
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

void member_forget(struct task_scope *scope, struct member *member, struct scan *scan)
{
	member_detach_all(member, scan);
	if (scan)
		gaps_pass_to_parent(scope, member);
}
