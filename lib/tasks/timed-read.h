#pragma once

#include "lib/base/buffer.h"

/*
 * As file_read(), but on a thread of its own, as nothing short of a fatal signal interrupts such a
 * read. Gives -ETIMEDOUT after `timeout` nanoseconds, and then at once for every file of that
 * process until the read is over. Any thread may call it.
 */
int timed_read(const char *path, pid_t pid, uint64_t timeout, size_t limit, struct buffer *out);
