#include "lib/base/directory.h"

#include <errno.h>
#include <string.h>

int directory_open(struct directory *directory, const char *path)
{
	directory->stream = opendir(path);
	directory->error = directory->stream ? 0 : -errno;
	return directory->error;
}

void directory_close(struct directory *directory)
{
	if (directory->stream)
		closedir(directory->stream);
}

const struct dirent *directory_next(struct directory *directory)
{
	const struct dirent *entry;

	do {
		errno = 0;
		entry = readdir(directory->stream);
	} while (entry && (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0));
	if (!entry)
		directory->error = -errno;
	return entry;
}
