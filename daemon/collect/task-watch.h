#pragma once

#include "lib/kernel/kernel.h"

/*
 * Hears from the kernel of processes that begin, exec or rename themselves, through a ring on each
 * CPU that is not isolated. It needs the right to count whole CPUs, and a full ring loses news, so
 * it only hastens what polling would find. Start from {.kernel = kernel}.
 */
struct task_watch {
	struct kernel *kernel;
	struct watch_ring *rings;
	size_t n_rings;
	size_t capacity;
	uint64_t next_repair;
};

typedef void task_watch_handler(void *data, pid_t pid, bool exec);

/* Hands over the news since the last call. Now and then it also follows CPU hotplug. */
void task_watch_poll(struct task_watch *watch, task_watch_handler *handler, void *data);
void task_watch_release(struct task_watch *watch);
