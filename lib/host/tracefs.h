#pragma once

#include "lib/base/buffer.h"
#include "lib/kernel/kernel.h"

/*
 * Opens tracefs's `events` directory. Where tracefs is not mounted, it tries a mount that is
 * attached nowhere and ends with the descriptor. Returns the descriptor, -EACCES if tracefs is
 * mounted but closed to this user, -ENOENT if it is not mounted, or -errno.
 */
int tracefs_open_events(const struct kernel *kernel);

/*
 * Makes that mount now, if one is needed, for use after CAP_SYS_ADMIN is dropped. Call it before
 * any other thread exists.
 */
void tracefs_keep(const struct kernel *kernel);

/* Returns 0, -ENOENT for a tracepoint that the kernel lacks, or -errno. */
int tracefs_read_id(int events_fd, const char *system, const char *name, uint64_t *ret);

/* Appends a file, by its path from the events directory. Returns 0 or -errno. */
int tracefs_read(int events_fd, const char *path, struct buffer *out);

/* Calls visit with each "system:name" until it gives something other than 0. */
int tracefs_each(int events_fd, int (*visit)(const char *name, void *data), void *data);
