#pragma once

#include <dirent.h>

#include "lib/base/macros.h"

struct directory {
	DIR *stream;
	int error; /* why the listing ended early, as -errno; else 0 */
};

/* Returns 0 or -errno. It must be closed in either case. */
int directory_open(struct directory *directory, const char *path);
void directory_close(struct directory *directory);

/* The next entry but "." and "..", valid until the next call. NULL at the end. */
const struct dirent *directory_next(struct directory *directory);
