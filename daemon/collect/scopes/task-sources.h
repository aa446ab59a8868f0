#pragma once

/* The kernel back end's sources on the threads of a member. */

#include "daemon/collect/scopes/task-scope.h"

/* Starts scope->labels afresh with the member's `process` label. */
void member_labels(struct task_scope *scope, const struct member *member);

/*
 * Opens a source under scope->labels for a thread that has none. Returns as scan_open(); -ESRCH
 * also if the id no longer names the thread that `stat` was read from.
 */
int member_attach(struct task_scope *scope, struct member *member, struct scan *scan, pid_t tid,
		  const struct task_stat *stat, enum inherit inherit);

/* Makes a thread add to the target of scope->labels. Returns as scan_relabel(). */
int thread_relabel(const struct task_scope *scope, struct scan *scan, struct thread *thread);

/* With no scan, the sources are left for the collector to close. */
void member_detach(struct member *member, struct scan *scan, struct thread *thread);
void member_detach_all(struct member *member, struct scan *scan);

/* As task_method.forget. */
void member_forget(struct task_scope *scope, struct member *member, struct scan *scan);
