#pragma once

/*
 * A child that has only been forked matches what its parent matches, so it inherits its parent's
 * sources until it execs. Such an *heir* must get no sources of its own, or it would count twice.
 */

#include "daemon/collect/scopes/task-scope.h"

/* Around the opening of a member's sources. The first says who is to inherit them. */
enum inherit heirs_begin_attach(struct task_scope *scope, struct member *member);
void heirs_end_attach(const struct task_scope *scope, struct member *member);

/* Finds out whether a member is an heir, or still is. Returns 0 or -errno. */
int heirs_place(struct task_scope *scope, struct member *member, struct scan *scan);

/* The member is an heir no more, and has none. */
void heirs_leave(struct task_scope *scope, struct member *member);

/* As task_method.judged: a child that is counted under a label that is not its own ends that. */
void heirs_check_stray(struct task_scope *scope, const struct process *process,
		       struct member *member);
