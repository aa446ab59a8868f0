#pragma once

#include "daemon/collect/scopes/task-scope.h"

/* Gives each thread a source of its own, with nothing inherited. */
task_follower follow_each_thread;

/* As scope_ops.create, for a scope that does so under labels of its own. */
int task_threads_create(const struct group_context *context, thread_labeller *label, void **state,
			enum reason *reason, struct error *error);
