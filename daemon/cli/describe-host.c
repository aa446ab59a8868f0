#include "daemon/cli/describe-host.h"

#include "lib/events/sources/files.h"
#include "lib/host/detect.h"
#include <string.h>
#include <sys/stat.h>

int check_event_dirs(const struct string_list *dirs, struct error *error)
{
	for (size_t i = 0; i < dirs->count; i++) {
		struct stat status;
		const bool exists = stat(dirs->items[i], &status) == 0;

		if (!exists || !S_ISDIR(status.st_mode))
			return error_set(error, -EINVAL, "--event-dir %s: %s", dirs->items[i],
					 strerror(exists ? ENOTDIR : errno));
	}
	return 0;
}

int open_catalog(const struct options *options, struct kernel *kernel, struct host **host,
		 struct catalog **catalog, struct error *error)
{
	const struct string_list *dirs = &options->event_dirs;
	const int r = check_event_dirs(dirs, error)
			      ?: host_new(kernel, options->model, options->leaf_0a, host, error);
	if (r < 0)
		return r;

	const char **all =
		ARENA_NEW(&(*host)->arena, const char *, dirs->count + MAX_DEFAULT_EVENT_DIRS);
	size_t n = 0;
	if (!all)
		return error_no_memory(error);
	for (; n < dirs->count; n++)
		all[n] = dirs->items[n];
	if (event_files_add_default_dirs(&(*host)->arena, all, &n) < 0 ||
	    catalog_new(*host, all, n, catalog) < 0)
		return error_no_memory(error);
	return 0;
}
