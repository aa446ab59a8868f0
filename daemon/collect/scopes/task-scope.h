#pragma once

#include "daemon/collect/scopes/scope.h"
#include "daemon/collect/scopes/task-match.h"
#include "daemon/collect/scopes/task-member.h"

/* What the thread, pool and process scopes share: keeping up with the processes that match. */

struct task_scope;

/* How the members come to be counted. */
struct task_method {
	/* Brings a member's sources up to date. Returns 0 or -errno. */
	int (*follow)(struct task_scope *scope, struct member *member, struct scan *scan);
	/* Closes them, as it is a member no more. With no scan, the group is being destroyed. */
	void (*forget)(struct task_scope *scope, struct member *member, struct scan *scan);
	/* Optional: a process is new or has changed, and was judged. `member` may be NULL. */
	void (*judged)(struct task_scope *scope, const struct process *process,
		       struct member *member);
	const char *caveat; /* what it misses; may be NULL */
};

struct task_scope {
	struct kernel *kernel;
	const struct plan_group *planned;
	const struct config_group *group;
	const struct task_method *method;
	thread_labeller *label_thread; /* NULL if all of a process adds to one target */
	const char *caveat;            /* what this host keeps the scope from seeing; may be NULL */

	struct matcher matcher;
	uint64_t version; /* of the process table, up to which the members reflect it */
	bool rejudge;
	struct map by_pid;
	struct member_list members; /* oldest first */
	bool full;                  /* a target was dropped in this scan */
	bool follows_again;         /* following one member has changed what others need */
	uint64_t n_scans;
	uint64_t last_scan_began; /* in the ticks of a task's start, like the next */
	uint64_t scan_began;
	uint64_t next_restart; /* for process-heirs.c */
	uint64_t restart_delay;

	struct found_source *command; /* in place of members, for `pmcd once -- CMD` */

	/* For the BPF back end. */
	struct provider *provider;
	struct task_lives *lives;
	struct buffer rejections; /* of this scan */

	struct buffer labels;
	struct task_list listing;
	struct error note; /* the loop's */
};

/* One that selects nothing, and must not be scanned. NULL when out of memory. */
struct task_scope *task_scope_new(const struct group_context *context);

/* As scope_ops.create. The method serves unless the plan gives the group to BPF. */
int task_scope_create(const struct group_context *context, const struct task_method *method,
		      thread_labeller *label, void **state, enum reason *reason,
		      struct error *error);

/* The rest of struct scope_ops. */
struct provider *task_scope_provider(void *state);
int task_scope_scan(void *state, struct scan *scan);
int task_scope_conclude(void *state, struct scan *scan);
void task_scope_settle(void *state);
void task_scope_retire(void *state);
void task_scope_destroy(void *state);
const char *task_scope_note(const void *state);

#define TASK_SCOPE_OPS(create_function, scan_function)                        \
	{                                                                     \
		.create = (create_function), .provider = task_scope_provider, \
		.scan = (scan_function), .conclude = task_scope_conclude,     \
		.settle = task_scope_settle, .retire = task_scope_retire,     \
		.destroy = task_scope_destroy, .note = task_scope_note        \
	}

/* Has the method follow a member, unless it has in this scan. Returns 0 or -errno. */
int task_scope_follow(struct task_scope *scope, struct member *member, struct scan *scan);

/* Asks procfs again. A process that ends while it is judged has no command line or cgroup to match.
 */
bool task_scope_is_ending(const struct task_scope *scope, const struct process *process);

static inline struct member *task_scope_find(const struct task_scope *scope, pid_t pid)
{
	return map_get(&scope->by_pid, &pid, sizeof(pid));
}
