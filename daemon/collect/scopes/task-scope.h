#pragma once

#include "daemon/collect/scopes/scope.h"
#include "daemon/collect/scopes/task-match.h"

/* What the thread, pool and process scopes share: keeping up with the processes that match. */

struct thread {
	pid_t tid;
	uint64_t start;
	struct found_source *source;
	char name[TASK_NAME_SIZE]; /* the one in its labels */
};

/* A process that the group selects. */
struct member {
	pid_t pid;
	uint64_t start;
	const struct config_match *match;
	char name[TASK_NAME_SIZE];

	/* What happened since its sources were last brought up to date. */
	bool renamed; /* its `process` label changed */
	bool exec;

	bool dropped;            /* there was no room for any of it */
	struct map threads;      /* those with a source, by id */
	struct task_list unsure; /* threads that may have begun too early to inherit a counter */

	uint32_t execs;
	uint32_t n_threads;
	TAILQ_ENTRY(member) link;
};

struct task_scope;

/* Brings a member's sources up to date. Returns 0 or -errno. */
typedef int task_follower(struct task_scope *scope, struct member *member, struct scan *scan);

/* Adds a thread's labels to those of its process in scope->labels. Returns 0 or -ENOMEM. */
typedef int thread_labeller(struct task_scope *scope, const struct member *member, pid_t tid,
			    const char *name);

struct task_scope {
	struct kernel *kernel;
	const struct config_group *group;
	task_follower *follow;
	thread_labeller *label_thread; /* NULL if all of a process adds to one target */
	const char *caveat;            /* what this host keeps the scope from seeing; may be NULL */

	struct matcher matcher;
	uint64_t version; /* of the process table, up to which the members reflect it */
	bool rejudge;
	struct map by_pid;
	TAILQ_HEAD(, member) members; /* oldest first */
	bool full;                    /* a target was dropped in this scan */

	struct found_source *command; /* in place of members, for `pmcd once -- CMD` */

	struct buffer labels;
	struct task_list listing;
	struct error note; /* the loop's */
};

/* One that selects nothing, and must not be scanned. NULL when out of memory. */
struct task_scope *task_scope_new(const struct group_context *context);

/* As scope_ops.create. */
int task_scope_create(const struct group_context *context, task_follower *follow,
		      struct task_scope **ret, enum reason *reason, struct error *error);
int task_scope_scan(void *state, struct scan *scan);
void task_scope_settle(void *state);
void task_scope_destroy(void *state);
const char *task_scope_note(const void *state);

/* Starts scope->labels afresh with the member's `process` label. */
void member_labels(struct task_scope *scope, const struct member *member);

/*
 * Opens a source under scope->labels for a thread that has none. Returns as scan_open(); -ESRCH
 * also if the id no longer names the thread that `stat` was read from.
 */
int member_attach(struct task_scope *scope, struct member *member, struct scan *scan, pid_t tid,
		  const struct task_stat *stat, enum inherit inherit);
void member_detach(struct member *member, struct scan *scan, struct thread *thread);
void member_detach_all(struct member *member, struct scan *scan);
