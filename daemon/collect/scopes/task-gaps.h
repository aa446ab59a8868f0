#pragma once

/*
 * What the kernel back end misses. A process's CPU time includes the threads that no scan ever saw,
 * and its children's time those that it has waited for. What its counters do not explain of that is
 * reported. Each doubt is settled in the counters' favour, so the figure is a lower bound.
 */

#include "daemon/collect/scopes/task-scope.h"

/* After a member's threads have each been given a source. */
void gaps_check_threads(const struct task_scope *scope, struct member *member, struct scan *scan);

/* Likewise, for sources that are inherited. */
void gaps_check_heirs(const struct task_scope *scope, struct member *member, struct scan *scan);

/* Before a thread's source is closed. */
void gaps_close_thread(struct member *member, const struct thread *thread);

/* A member has ended, and its time is about to show as that of a child. */
void gaps_pass_to_parent(const struct task_scope *scope, const struct member *member);
