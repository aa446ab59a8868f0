#pragma once

#include <stdatomic.h>
#include <sys/queue.h>

#include "lib/kernel/kernel.h"

/*
 * News of the cgroups that come and go, from inotify. A user's instances and watches are few, and
 * root's are also those of systemd and the kubelet. So the whole process has one instance, watches
 * each directory once, and takes a quarter of the user's watches at most. Any thread may call.
 */

/* The news sets its flags, and its owner clears them. */
struct cgroup_listener {
	const struct kernel *kernel;
	bool follows_cpusets;
	atomic_bool has_news;       /* one of its watches has `changed` */
	atomic_bool cpuset_written; /* in a directory that it watches, if it follows them */
};

/* A listener's watch on one cgroup. Start from {0}. */
struct cgroup_watch {
	atomic_bool changed; /* a child may have come or gone, or the watch has ended */
	struct cgroup_listener *listener;
	struct watched_directory *directory;
	LIST_ENTRY(cgroup_watch) link;
};

/*
 * Starts the watch unless it runs. Returns 0; -ENOSPC if no watch is left; -EMFILE if there is no
 * instance; or -errno. A watch that has been started must be stopped before it is freed.
 */
int cgroup_watch_start(struct cgroup_watch *watch, struct cgroup_listener *listener,
		       const char *directory);
void cgroup_watch_stop(struct cgroup_watch *watch);

/* Sets the flags of all listeners and watches for what has happened until now. */
void cgroup_news_fetch(void);
