#pragma once

#include <pthread.h>
#include <sys/queue.h>

#include "lib/base/map.h"
#include "lib/tasks/procfs.h"
#include "lib/tasks/watch.h"

/* A file that is read on demand. */
struct process_fact {
	uint64_t digest; /* 0 until it is first read */
	char *text;      /* NULL if it is too long to keep */
};

struct process {
	pid_t pid;
	bool ended;     /* a zombie with no thread left, or hidden from us */
	uint32_t execs; /* changes with each exec that was noticed, and sometimes without one */
	uint32_t n_threads;
	uint64_t start;
	uint64_t version; /* of the table, when something above or a fact last changed */
	char name[TASK_NAME_SIZE];

	/* As in struct task_stat, when it was last read; they make no new version. */
	uint64_t read_at;
	uint64_t layout;
	uint64_t leader_time;
	uint64_t children_time;
	pid_t parent;
	bool forked;

	pid_t live_tid; /* a thread that is not exiting, to read the facts from; or 0 */
	uint32_t inode;
	uint64_t examined; /* the round */
	uint64_t image;
	uint64_t young_since; /* 0 for one that was there before the table */
	uint64_t due;         /* 0: it is known to have changed */
	struct process_fact cmdline;
	struct process_fact cgroups;
	TAILQ_ENTRY(process) by_version;
};

/*
 * What is known of the machine's processes. All groups share one table, so that a process is read
 * once however many ask about it. A file is first read when a group asks for it, and again when
 * the kernel reports a change, while the process is young, and in a slow rotation.
 *
 * A thread locks the table while it uses it.
 */
struct process_table {
	struct kernel *kernel;
	pthread_mutex_t lock;
	unsigned holders;
	struct process_table *next;

	struct map by_pid;
	TAILQ_HEAD(process_queue, process) by_version;
	uint64_t version;
	struct buffer text;
	struct buffer scratch;
	struct buffer pids; /* of the cgroup that is being searched for newcomers */

	uint64_t round;
	uint64_t round_time;
	uint64_t rotation; /* the longest that a process waits to be read again */
	struct task_watch watch;
	uint64_t missed_news; /* the last round before which the watch may have missed some */

	uint64_t discovered; /* the last round that looked for new processes */
	pid_t last_ids[2];   /* the newest id on the machine then, and the time before */
	struct task_list listing;
	uint64_t listed_at;
};

/* NULL when out of memory. */
struct process_table *process_table_hold(struct kernel *kernel);
void process_table_release(struct process_table *table);

void process_table_lock(struct process_table *table);
void process_table_unlock(struct process_table *table);

/*
 * For a holder that has not used the table yet: locks it, or if another thread keeps it for longer
 * than kernel->read_timeout, trades it for a new one. Returns 0, or -ENOMEM with nothing locked.
 */
int process_table_lock_or_replace(struct process_table **table);

/*
 * Begins a round, unless another group did a moment ago. With `discover` it looks for new
 * processes. Pointers to processes last until the next refresh or examination. Returns 0 or -errno.
 */
int process_table_refresh(struct process_table *table, uint64_t interval, bool discover);

/* Reads a process now, at most once a round, and adds or removes it. Returns 0 or -errno. */
int process_table_examine(struct process_table *table, pid_t pid);

/* NULL if it is not known. */
struct process *process_table_find(const struct process_table *table, pid_t pid);

/* The first process that changed after this version; TAILQ_NEXT(by_version) gives the others. */
struct process *process_table_changes(const struct process_table *table, uint64_t version);

/*
 * The command line, and the cgroup paths with a newline after each. The text lasts until the next
 * call, and is empty if the process has none. Each returns 0 or -errno.
 */
int process_cmdline(struct process_table *table, struct process *process, const char **ret);
int process_cgroups(struct process_table *table, struct process *process, const char **ret);

/* For process_table_refresh(). A process counts as ended until it has been read. */
struct process *process_table_add(struct process_table *table, pid_t pid, bool young);
void process_table_remove(struct process_table *table, struct process *process);
void process_table_schedule(const struct process_table *table, struct process *process);
