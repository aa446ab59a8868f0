#pragma once

#include <dirent.h>

#include "lib/base/macros.h"

/* Lists a directory from the stack, for what is listed in every sample: opendir() allocates. */
struct directory {
	int fd;
	int error; /* why the listing ended early, as -errno; else 0 */
	size_t at;
	size_t length;
	_Alignas(struct dirent64) char records[32 * 1024];
};

/* Returns 0 or -errno. It must be closed in either case. */
int directory_open(struct directory *directory, const char *path);
void directory_close(struct directory *directory);

/* The next entry but "." and "..", valid until the next call. NULL at the end. */
const struct dirent64 *directory_next(struct directory *directory);
