#include "daemon/collect/scopes/task-threads.h"

#include <string.h>

#include "daemon/collect/scopes/task-gaps.h"
#include "daemon/collect/scopes/task-sources.h"

static int thread_labels(struct task_scope *scope, const struct member *member, pid_t tid,
			 const char *name)
{
	member_labels(scope, member);
	if (scope->label_thread &&
	    scope->label_thread(scope->group, member->pid, tid, name, &scope->labels) < 0)
		return -ENOMEM;
	return buffer_text(&scope->labels) ? 0 : -ENOMEM;
}

/* Returns 0 if its source stands, -ESRCH if that must go, or -errno. */
static int keep_up(struct task_scope *scope, struct member *member, struct scan *scan,
		   struct thread *thread)
{
	struct task_stat stat;
	int r = task_read_stat(scope->kernel, member->pid, thread->tid, &stat);

	if (r < 0)
		return r;
	member->n_threads = stat.n_threads;
	if (stat.ended || stat.start != thread->start || scan_should_reopen(scan, thread->source))
		return -ESRCH;
	if (!member->renamed && strcmp(stat.name, thread->name) == 0)
		return 0;
	/* Rather than go on under a name that is no longer true, it is opened afresh or dropped. */
	if (thread_labels(scope, member, thread->tid, stat.name) < 0 ||
	    thread_relabel(scope, scan, thread) < 0)
		return -ESRCH;
	memcpy(thread->name, stat.name, sizeof(thread->name));
	return 0;
}

/*
 * An exec may end the leader's counters and leave its id and start time as they were: that of a
 * setuid program does, and so does one by another thread, which takes the leader's place. Where
 * nothing else shows the latter, the end of all other threads does.
 */
static int review_threads(struct task_scope *scope, struct member *member, struct scan *scan)
{
	struct thread *leader = map_get(&member->threads, &member->pid, sizeof(member->pid));
	const size_t before = member->threads.count;
	size_t cursor = 0;

	for (struct thread *thread; (thread = map_next(&member->threads, &cursor));) {
		const int r = keep_up(scope, member, scan, thread);

		if (r < 0 && r != -ESRCH)
			return r;
		if (r < 0 && thread == leader)
			leader = NULL;
		if (r < 0)
			member_detach(member, scan, thread);
	}
	if (leader && (member->exec || (before > 1 && member->threads.count == 1)))
		member_detach(member, scan, leader);
	return 0;
}

static int attach_thread(struct task_scope *scope, struct member *member, struct scan *scan,
			 pid_t tid)
{
	struct task_stat stat;
	int r = task_read_stat(scope->kernel, member->pid, tid, &stat);

	if (r == 0)
		r = thread_labels(scope, member, tid, stat.name);
	return r < 0 ? r : member_attach(scope, member, scan, tid, &stat, INHERIT_NONE);
}

static int attach_new_threads(struct task_scope *scope, struct member *member, struct scan *scan)
{
	bool dropped = false;
	int r = task_list_threads(scope->kernel, member->pid, &scope->listing);

	for (size_t i = 0; r == 0 && i < scope->listing.count; i++) {
		const pid_t tid = scope->listing.entries[i].id;

		if (map_get(&member->threads, &tid, sizeof(tid)))
			continue;
		if (scope->full) {
			scan_drop(scan, 1);
			continue;
		}
		r = attach_thread(scope, member, scan, tid);
		dropped = dropped || r == -EDQUOT;
		/* A thread is a target of its own. A pool that has room must still get them all. */
		scope->full = dropped && !scope->group->scope->sums;
		if (r == -ESRCH || (r == -EDQUOT && scope->label_thread))
			r = 0;
	}
	return r == 0 && dropped ? -EDQUOT : r;
}

static int give_sources(struct task_scope *scope, struct member *member, struct scan *scan)
{
	const int r = review_threads(scope, member, scan);

	if (r < 0 || member->n_threads == member->threads.count)
		return r;
	if (!scope->full)
		return attach_new_threads(scope, member, scan);
	if (member->n_threads > member->threads.count)
		scan_drop(scan, member->n_threads - member->threads.count);
	return -EDQUOT;
}

static int follow(struct task_scope *scope, struct member *member, struct scan *scan)
{
	const int r = give_sources(scope, member, scan);

	if (r == 0)
		gaps_check_threads(scope, member, scan);
	return r;
}

const struct task_method each_thread = {
	.follow = follow,
	.forget = member_forget,
	.caveat =
		"each thread is counted from when it is found, which misses up to one interval of "
		"a new thread or process, and all of one that ends sooner",
};
