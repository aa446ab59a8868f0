/* The thread scope: each thread of the processes that match is a target. */
#include "daemon/collect/scopes/task-threads.h"

static int label_thread(struct task_scope *scope, const struct member *member, pid_t tid,
			const char *name)
{
	labels_add_number(&scope->labels, "pid", member->pid);
	labels_add_number(&scope->labels, "tid", tid);
	labels_add(&scope->labels, "thread", name);
	return 0;
}

static int create(const struct group_context *context, void **state, enum reason *reason,
		  struct error *error)
{
	return task_threads_create(context, label_thread, state, reason, error);
}

static const struct scope_ops ops = {
	.create = create,
	.scan = task_scope_scan,
	.settle = task_scope_settle,
	.destroy = task_scope_destroy,
	.note = task_scope_note,
};

const struct scope scope_thread = {
	.name = "thread",
	.keys = SCOPE_KEY_MAX_TARGETS | SCOPE_KEY_MATCH,
	.place = PLACE_TASK,
	.targets = TARGETS_DISCOVERED,
	.ops = &ops,
};
