#include "lib/base/directory.h"

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <string.h>
#include <sys/syscall.h>

int directory_open(struct directory *directory, const char *path)
{
	directory->fd = open(path, O_RDONLY | O_DIRECTORY | O_NONBLOCK | O_CLOEXEC);
	directory->error = directory->fd < 0 ? -errno : 0;
	directory->at = directory->length = 0;
	return directory->error;
}

void directory_close(struct directory *directory)
{
	closep(&directory->fd);
}

static bool refill(struct directory *directory)
{
	const long got = syscall(SYS_getdents64, directory->fd, directory->records,
				 sizeof(directory->records));

	/* A directory that was removed meanwhile has simply ended. */
	if (got < 0 && errno != ENOENT)
		directory->error = -errno;
	directory->at = 0;
	directory->length = (size_t)MAX(got, 0);
	return got > 0;
}

const struct dirent64 *directory_next(struct directory *directory)
{
	while (directory->at < directory->length || refill(directory)) {
		const struct dirent64 *entry = (const void *)(directory->records + directory->at);

		directory->at += entry->d_reclen;
		if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
			return entry;
	}
	return NULL;
}
