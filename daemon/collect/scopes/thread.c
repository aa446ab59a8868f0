/* The thread scope: each thread of the processes that match is a target. */
#include "daemon/collect/scopes/task-threads.h"

static int label_thread(UNUSED const struct config_group *group, pid_t pid, pid_t tid,
			const char *name, struct buffer *labels)
{
	labels_add_number(labels, "pid", pid);
	labels_add_number(labels, "tid", tid);
	labels_add(labels, "thread", name);
	return 0;
}

static int create(const struct group_context *context, void **state, enum reason *reason,
		  struct error *error)
{
	return task_scope_create(context, &each_thread, label_thread, state, reason, error);
}

static const struct scope_ops ops = TASK_SCOPE_OPS(create, task_scope_scan);

const struct scope scope_thread = {
	.name = "thread",
	.keys = SCOPE_KEY_MAX_TARGETS | SCOPE_KEY_MATCH | SCOPE_KEY_BACKEND,
	.place = PLACE_TASK,
	.targets = TARGETS_DISCOVERED,
	.ops = &ops,
};
