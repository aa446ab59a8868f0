#pragma once

#include "lib/kernel/kernel.h"

/*
 * Hears from the kernel of processes that begin, exec, rename themselves or end, through a ring on
 * each CPU that is not isolated. It needs the right to count whole CPUs, and a full ring loses
 * news, so polling has to stand behind it. Start from {.kernel = kernel}.
 */
struct task_watch {
	struct kernel *kernel;
	struct watch_ring *rings;
	size_t n_rings;
	size_t capacity;
	uint64_t next_repair;
	bool hears_every_cpu; /* as of the last repair */
};

enum task_news {
	TASK_BEGAN,
	TASK_EXEC,
	TASK_RENAMED,
	TASK_ENDED, /* its main thread, that is */
};

typedef void task_watch_handler(void *data, pid_t pid, enum task_news news);

/*
 * Hands over the news since the last call, and now and then follows CPU hotplug. Returns false if
 * some news may have been missed.
 */
bool task_watch_poll(struct task_watch *watch, task_watch_handler *handler, void *data);
void task_watch_release(struct task_watch *watch);
