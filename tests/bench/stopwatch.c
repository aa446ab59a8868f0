#include "tests/bench/stopwatch.h"

#include <time.h>

#include "lib/base/macros.h"

enum {
	SWEEP_BYTES = 96 << 20,
	CACHE_LINE = 64,
};

static struct kernel inner;
static uint64_t began;
static uint64_t paused_at;

static uint64_t real_time(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * NSEC_PER_SEC + (uint64_t)now.tv_nsec;
}

void stopwatch_start(void)
{
	static volatile char sweep[SWEEP_BYTES];

	for (size_t i = 0; i < sizeof(sweep); i += CACHE_LINE)
		sweep[i]++;
	began = real_time();
}

void stopwatch_pause(void)
{
	paused_at = real_time();
}

void stopwatch_resume(void)
{
	began += real_time() - paused_at;
}

double stopwatch_read(void)
{
	return (double)(real_time() - began);
}

#define UNTIMED(call)                                    \
	({                                               \
		stopwatch_pause();                       \
		const __typeof__(call) result_ = (call); \
		stopwatch_resume();                      \
		result_;                                 \
	})

static int untimed_open(struct kernel *kernel, const struct perf_event_attr *attr, pid_t pid,
			int cpu, int leader_fd, unsigned long flags)
{
	return UNTIMED(inner.event_open(kernel, attr, pid, cpu, leader_fd, flags));
}

static ssize_t untimed_read(struct kernel *kernel, int fd, void *into, size_t size)
{
	return UNTIMED(inner.event_read(kernel, fd, into, size));
}

static int untimed_ioctl(struct kernel *kernel, int fd, unsigned long request,
			 unsigned long argument)
{
	return UNTIMED(inner.event_ioctl(kernel, fd, request, argument));
}

static int untimed_map(struct kernel *kernel, int fd, size_t size, void **ret)
{
	return UNTIMED(inner.event_map(kernel, fd, size, ret));
}

static void untimed_close(struct kernel *kernel, int fd)
{
	stopwatch_pause();
	inner.event_close(kernel, fd);
	stopwatch_resume();
}

void stopwatch_exclude(struct kernel *kernel)
{
	inner = *kernel;
	kernel->event_open = untimed_open;
	kernel->event_read = untimed_read;
	kernel->event_ioctl = untimed_ioctl;
	kernel->event_map = untimed_map;
	kernel->event_close = untimed_close;
}
