#pragma once

#include <stdint.h>

/* Each gives a total in nanoseconds, and returns 0 or -errno. */

/* From a thread's `schedstat`. Gives -ENODATA if the kernel does not keep it. */
int read_runqueue_wait(const char *path, uint64_t *ret);

/* From a cgroup's `cpu.stat`, of v1 or v2. Without the cpu controller it has no quota, and so 0. */
int read_throttled_time(const char *path, uint64_t *ret);
