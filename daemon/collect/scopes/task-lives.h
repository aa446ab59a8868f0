#pragma once

/*
 * The processes that a group follows through the BPF program. Its notes decide at once which are
 * selected. A scan finds those that were there before, and corrects what a note cannot tell. All
 * but new and free are for the loop.
 */

#include "daemon/collect/scopes/task-member.h"

struct task_lives;

/* `provider` is from bpf_tasks_new(). NULL when out of memory. */
struct task_lives *task_lives_new(struct provider *provider, thread_labeller *label);

/* Takes in what a scan has found, and ends it. Following begins with the first. Returns 0 or
 * -errno. */
int task_lives_conclude(struct task_lives *lives, struct member_list *members,
			const struct rejection *rejections, size_t n_rejections, struct scan *scan);

void task_lives_stop(struct task_lives *lives);

/* Once it is stopped, or if it never concluded. Takes NULL. */
void task_lives_free(struct task_lives *lives);
