#pragma once

#include "lib/base/error.h"
#include "lib/count/scale.h"
#include "lib/cpu/encoding.h"
#include "lib/kernel/kernel.h"

enum inherit {
	INHERIT_NONE,
	INHERIT_THREADS, /* threads made later; Linux 5.13 */
	INHERIT_FORKS,   /* threads and child processes made later, until they exec; Linux 5.13 */
	INHERIT_ALL,     /* threads and child processes made later */
};

enum place_kind {
	PLACE_CPU,    /* all that runs on `cpu` */
	PLACE_TASK,   /* thread `tid`, on any CPU */
	PLACE_CGROUP, /* the cgroup of directory `cgroup_fd`, on `cpu` */
};

/* Whose work a kernel group counts. */
struct counter_place {
	enum place_kind kind;
	int cpu;
	pid_t tid;
	int cgroup_fd;
	enum inherit inherit;
	bool from_exec; /* a task is counted from its next exec */
};

/*
 * Opens the codes as one kernel group, all or none, and starts it. fds[0] is the leader. On
 * failure returns -errno, with the index of the refused member in *refused. Gives -EMFILE early
 * enough to leave descriptors for HTTP and files.
 */
int counter_open(struct kernel *kernel, const struct event_code *codes, size_t n,
		 const struct counter_place *place, int *fds, size_t *refused);

/* Like counter_open(), but the group is never started. It tells whether the kernel takes it. */
int counter_try(struct kernel *kernel, const struct event_code *codes, size_t n,
		const struct counter_place *place, int *fds, size_t *refused);

/*
 * One read for the whole group. Returns 0; -ENODATA if the kernel has taken the group off the PMU;
 * -ESTALE if hotplug or an exit dissolved the group; or -errno.
 */
int counter_read(struct kernel *kernel, int leader_fd, size_t n, struct reading *ret);

/* Gathers the last values of a dissolved group, with a read a member. Returns as counter_read(). */
int counter_read_dissolved(struct kernel *kernel, const int *fds, size_t n, struct reading *ret);

/* Closing the last user of a tracepoint blocks for some 50 ms. */
void counter_close(struct kernel *kernel, const int *fds, size_t n);

/* How many descriptors counter_open() leaves for everything else. */
unsigned counter_descriptor_reserve(const struct kernel *kernel);

/* The first descriptor of that reserve: the kernel always gives the lowest free number. */
unsigned counter_descriptor_ceiling(const struct kernel *kernel);

/* A descriptor limit under which this many counters open. */
size_t counter_limit_for(size_t n);
