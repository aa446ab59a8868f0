#pragma once

#include "daemon/service/reload.h"

/*
 * --config.watch. It compares the files' bytes, as inotify would miss a swapped symlink further up
 * the path (a Kubernetes ConfigMap), a network file system, or a directory that is yet to be made.
 */
struct watch {
	struct reloader *reloader;
	sd_event_source *timer;
	struct job job;
	int result;
	uint64_t digest;
	uint64_t earlier_digest;
};

/* Returns 0 or -errno. */
int watch_start(struct watch *watch, sd_event *loop, struct reloader *reloader);

/* A worker may still be reading the files, so the watch lives until the executor is drained. */
void watch_stop(struct watch *watch);
