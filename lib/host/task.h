#pragma once

#include "lib/base/buffer.h"
#include "lib/base/error.h"
#include "lib/kernel/kernel.h"

/*
 * Processes and threads, as procfs shows them. A call that reads returns 0, -ESRCH for a task that
 * is gone or hidden, or another -errno if this process ran short of memory or descriptors.
 */

enum {
	TASK_NAME_SIZE = 64, /* kernel threads have longer names than the 15 bytes of others */
	TASK_CMDLINE_LIMIT = 256 * 1024,
};

struct task_stat {
	char name[TASK_NAME_SIZE];
	uint64_t start; /* with the id, it tells this task from any other */
	/* A digest of what an exec changes, as far as we may see it; 0 with no program loaded. */
	uint64_t image;
	uint32_t n_threads; /* a leader that has ended is still among them */
	bool exiting;       /* its command line and cgroups are no longer to be trusted */
	bool ended;
};

/* The text of a `stat` file. Returns 0 or -EINVAL. */
int task_parse_stat(const char *text, struct task_stat *ret);

/* Turns the bytes of a `cmdline` file into one string with spaces between the arguments. */
void task_parse_cmdline(struct buffer *bytes);

/*
 * From the text of a `cgroup` file, appends the distinct paths in the unified, systemd and
 * perf_event hierarchies, each with a newline after it.
 */
void task_parse_cgroups(const char *text, struct buffer *paths);

/* The number on the first line of a pid file. Returns 0 or -EINVAL. */
int task_parse_pidfile(const char *text, pid_t *ret);

/* The id that was given out last, from the text of `loadavg`. Returns 0 or -EINVAL. */
int task_parse_last_id(const char *text, pid_t *ret);

/* 0 if procfs does not say. */
pid_t task_last_id(const struct kernel *kernel);

int task_read_stat(const struct kernel *kernel, pid_t pid, pid_t tid, struct task_stat *ret);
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
