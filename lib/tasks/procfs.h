#pragma once

#include "lib/base/buffer.h"
#include "lib/base/error.h"
#include "lib/kernel/kernel.h"
#include "lib/tasks/parse.h"

/*
 * Processes and threads, as procfs shows them. A call that reads returns 0, -ESRCH for a task that
 * is gone or hidden, or another -errno if this process ran short of memory or descriptors.
 */

/* 0 if procfs does not say. */
pid_t task_last_id(const struct kernel *kernel);

/* The time since boot in the ticks of task_stat.start, or 0 if procfs does not say. */
uint64_t task_ticks_now(const struct kernel *kernel);

int task_read_stat(const struct kernel *kernel, pid_t pid, pid_t tid, struct task_stat *ret);
/* The CPU time of all the threads that a process has had, in nanoseconds and cut to whole ticks. */
int task_read_process_time(const struct kernel *kernel, pid_t pid, uint64_t *ret);

/* One thread's, to the nanosecond. */
int task_read_thread_time(const struct kernel *kernel, pid_t pid, pid_t tid, uint64_t *ret);

int task_read_cmdline(const struct kernel *kernel, pid_t pid, pid_t tid, struct buffer *out);
int task_read_cgroups(const struct kernel *kernel, pid_t pid, pid_t tid, struct buffer *scratch,
		      struct buffer *paths);

/* procfs answers to the id of any thread as if it were a process. That gives -ESRCH here. */
int task_check_process(const struct kernel *kernel, pid_t pid);

struct task_entry {
	pid_t id;
	uint32_t inode; /* of its directory; a task that reuses the id has another */
};

/* In the order of the ids. Start from {0}. */
struct task_list {
	struct task_entry *entries;
	size_t count;
	size_t capacity;
};

int task_list_processes(const struct kernel *kernel, struct task_list *list);
int task_list_threads(const struct kernel *kernel, pid_t pid, struct task_list *list);
bool task_list_has(const struct task_list *list, pid_t id);
void task_list_release(struct task_list *list);

/*
 * Whether the ids in procfs mean the same to perf_event_open(). Returns 0, -EXDEV with a sentence
 * if they are of another pid namespace, or -errno.
 */
int task_check_namespace(const struct kernel *kernel, struct error *error);

/* The code that the calls above give for an errno. */
int task_failure(int code);

/*
 * A task's files block while it holds one of its own locks, which a hung disk or mount can make
 * last. A command line that does not come within kernel->read_timeout counts as that of a task that
 * is gone. While this is on, that holds for every file of a task that this thread reads.
 */
void task_time_every_read(bool on);
