#include "lib/count/counter.h"

#include <errno.h>

enum {
	/* HTTP's 256 connections, and the files that a scan or a reload reads. */
	DESCRIPTOR_RESERVE = 320,
	/* The standard streams, the event loop and the listeners, which come before any counter. */
	STANDING_DESCRIPTORS = 32,
	/* A group read that races with a thread's start gives ECHILD. */
	READ_ATTEMPTS = 4,
	OPEN_ATTEMPTS = 32,
};

unsigned counter_descriptor_reserve(const struct kernel *kernel)
{
	return MIN((unsigned)DESCRIPTOR_RESERVE, kernel->descriptor_limit / 3);
}

unsigned counter_descriptor_ceiling(const struct kernel *kernel)
{
	return kernel->descriptor_limit - counter_descriptor_reserve(kernel);
}

size_t counter_limit_for(size_t n)
{
	return n + STANDING_DESCRIPTORS + DESCRIPTOR_RESERVE;
}

static bool is_counted_clock(const struct event_code *code)
{
	return code->type == PERF_TYPE_SOFTWARE && code->sample_period == 0 &&
	       (code->config == PERF_COUNT_SW_CPU_CLOCK ||
		code->config == PERF_COUNT_SW_TASK_CLOCK);
}

/* Returns the descriptor, or closes it and returns -errno. Heirs of the event share its filter. */
static int set_filter(struct kernel *kernel, int fd, const char *filter)
{
	const int r = kernel->event_ioctl(kernel, fd, PERF_EVENT_IOC_SET_FILTER, (uintptr_t)filter);

	if (r < 0)
		kernel->event_close(kernel, fd);
	return r < 0 ? r : fd;
}

static int open_member(struct kernel *kernel, const struct event_code *code,
		       const struct counter_place *place, int leader_fd, bool trial)
{
	struct perf_event_attr attr;
	pid_t pid = -1;

	event_code_to_attr(code, &attr);
	attr.read_format =
		PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	attr.disabled = leader_fd < 0 || code->stopped;
	/*
	 * Arm's driver leaves a disabled leader out when it checks that a group fits, unless an
	 * exec would enable it. A trial is closed before any exec.
	 */
	attr.enable_on_exec = leader_fd < 0 && (place->from_exec || trial);
	attr.inherit = place->inherit != INHERIT_NONE;

	struct attr_flags later = attr_flags(&attr);
	later.inherit_thread = place->inherit == INHERIT_THREADS;
	later.remove_on_exec = place->inherit == INHERIT_FORKS;
	attr_set_flags(&attr, later);

	if (place->kind == PLACE_TASK)
		pid = place->tid;
	else if (place->kind == PLACE_CGROUP)
		pid = place->cgroup_fd;

	const int cpu = place->kind == PLACE_TASK ? -1 : place->cpu;
	const unsigned long flags = place->kind == PLACE_CGROUP ? PERF_FLAG_PID_CGROUP : 0;
	int fd = kernel->event_open(kernel, &attr, pid, cpu, leader_fd, flags);

	/* Without privilege, kernel mode must be left out. A clock counts it all the same. */
	if (fd == -EACCES && place->kind == PLACE_TASK && is_counted_clock(code)) {
		attr.exclude_kernel = true;
		fd = kernel->event_open(kernel, &attr, pid, cpu, leader_fd, flags);
	}

	if (fd >= 0 && (unsigned)fd >= counter_descriptor_ceiling(kernel)) {
		kernel->event_close(kernel, fd);
		return -EMFILE;
	}
	return fd >= 0 && code->filter ? set_filter(kernel, fd, code->filter) : fd;
}

static int open_members(struct kernel *kernel, const struct event_code *codes, size_t n,
			const struct counter_place *place, bool trial, int *fds, size_t *refused)
{
	for (size_t i = 0; i < n; i++) {
		const int fd = open_member(kernel, &codes[i], place, i > 0 ? fds[0] : -1, trial);

		if (fd < 0) {
			counter_close(kernel, fds, i);
			*refused = i;
			return fd;
		}
		fds[i] = fd;
	}
	return 0;
}

int counter_try(struct kernel *kernel, const struct event_code *codes, size_t n,
		const struct counter_place *place, int *fds, size_t *refused)
{
	return open_members(kernel, codes, n, place, true, fds, refused);
}

/*
 * A thread that begins while the members are opened inherits half a group. The next member is then
 * refused, or every read fails for as long as that thread lives.
 */
static int open_whole(struct kernel *kernel, const struct event_code *codes, size_t n,
		      const struct counter_place *place, int *fds, size_t *refused)
{
	const bool races = n > 1 && place->inherit != INHERIT_NONE && !place->from_exec;

	for (int attempt = 1;; attempt++) {
		const int r = open_members(kernel, codes, n, place, false, fds, refused);
		struct reading reading;

		if (!races || attempt == OPEN_ATTEMPTS)
			return r;
		if (r == 0 && counter_read(kernel, fds[0], n, &reading) == -ECHILD)
			counter_close(kernel, fds, n);
		else if (r != -EINVAL || *refused == 0)
			return r;
	}
}

int counter_open(struct kernel *kernel, const struct event_code *codes, size_t n,
		 const struct counter_place *place, int *fds, size_t *refused)
{
	int r = n > 0 ? open_whole(kernel, codes, n, place, fds, refused) : -EINVAL;

	if (r < 0 || place->from_exec)
		return r;
	r = kernel->event_ioctl(kernel, fds[0], PERF_EVENT_IOC_ENABLE, 0);
	if (r < 0) {
		counter_close(kernel, fds, n);
		*refused = 0;
	}
	return r;
}

/* Values come in the order of the opens, so the count alone shows whether they still line up. */
int counter_read(struct kernel *kernel, int leader_fd, size_t n, struct reading *ret)
{
	ssize_t got = -ECHILD;

	for (int attempt = 0; attempt < READ_ATTEMPTS && got == -ECHILD; attempt++)
		got = kernel->event_read(kernel, leader_fd, ret, reading_size(n));
	if (got < 0)
		return (int)got;
	if (got == 0)
		return -ENODATA;
	return (size_t)got == reading_size(n) && ret->n_values == n ? 0 : -ESTALE;
}

int counter_read_dissolved(struct kernel *kernel, const int *fds, size_t n, struct reading *ret)
{
	int r = counter_read(kernel, fds[0], 1, ret);

	for (size_t i = 1; i < n && r == 0; i++) {
		struct reading orphan;

		r = counter_read(kernel, fds[i], 1, &orphan);
		if (r == 0)
			ret->values[i] = orphan.values[0];
	}
	return r;
}

void counter_close(struct kernel *kernel, const int *fds, size_t n)
{
	/* The leader goes last, or the kernel would schedule each orphan as a group of its own. */
	while (n > 0)
		kernel->event_close(kernel, fds[--n]);
}
