#include <dirent.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>

#include "daemon/config/loader.h"

#define WILDCARDS "*?["

enum {
	MAX_PATTERNS = 64,
	MAX_FILES = 1024,
};

struct search {
	struct loader *loader;
	const struct origin *origin;
	const char **paths;
	size_t count;
	size_t capacity;
	struct map seen; /* by device and inode */
};

DEFINE_CLEANUP(DIR *, closedir)

static void search_release(struct search *search)
{
	free(search->paths);
	map_release(&search->seen);
}

static int search_fail(struct search *search, const char *path, int code)
{
	if (code == ENOMEM)
		return error_no_memory(search->loader->error);
	return config_fail(search->loader->error, search->origin, "cannot include %s: %s", path,
			   strerror(code));
}

static int add_path(struct search *search, const char *path)
{
	if (search->count == MAX_FILES)
		return config_fail(search->loader->error, search->origin,
				   "more than %d included files", MAX_FILES);
	if (!path || ARRAY_RESERVE(search->paths, search->capacity, search->count + 1) < 0)
		return error_no_memory(search->loader->error);
	search->paths[search->count++] = path;
	return 0;
}

/* Returns 1 the first time that a file is met, then 0; or -ENOMEM. */
static int first_sight(struct search *search, const struct stat *status)
{
	const uint64_t identity[] = {status->st_dev, status->st_ino};

	if (map_get(&search->seen, identity, sizeof(identity)))
		return 0;

	void *key = arena_copy(&search->loader->scratch, identity, 1, sizeof(identity));
	if (!key || map_put(&search->seen, key, sizeof(identity), key) < 0)
		return error_no_memory(search->loader->error);
	return 1;
}

/* Of the paths from `first` on, keeps the files that are new. */
static int keep_new_files(struct search *search, size_t first, bool globbed)
{
	const size_t end = search->count;

	search->count = first;
	for (size_t i = first; i < end; i++) {
		const char *path = search->paths[i];
		struct stat status;

		if (stat(path, &status) < 0)
			return search_fail(search, path, errno);
		if (S_ISDIR(status.st_mode) && globbed)
			continue;
		if (!S_ISREG(status.st_mode))
			return config_fail(search->loader->error, search->origin,
					   "cannot include %s: it is not a file%s", path,
					   S_ISDIR(status.st_mode) ? "; add /*.yaml" : "");

		const int r = first_sight(search, &status);
		if (r < 0)
			return r;
		if (r > 0)
			search->paths[search->count++] = path;
	}
	return 0;
}

static int compare_paths(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* `prefix` is empty or ends in a slash. A directory that is missing holds no matches. */
static int add_matches(struct search *search, const char *prefix, const char *glob)
{
	CLEANUP(closedirp) DIR *dir = opendir(*prefix ? prefix : ".");
	const size_t first = search->count;

	if (!dir)
		return errno == ENOENT ? 0 : search_fail(search, prefix, errno);
	for (;;) {
		errno = 0;

		const struct dirent *entry = readdir(dir);
		if (!entry)
			break;
		if (fnmatch(glob, entry->d_name, FNM_PERIOD) != 0)
			continue;

		const int r = add_path(search, arena_printf(&search->loader->scratch, "%s%s",
							    prefix, entry->d_name));
		if (r < 0)
			return r;
	}
	if (errno != 0)
		return search_fail(search, prefix, errno);
	if (search->count > first)
		qsort(search->paths + first, search->count - first, sizeof(*search->paths),
		      compare_paths);
	return keep_new_files(search, first, true);
}

static int add_entry(struct search *search, const struct yaml_field *entry)
{
	struct loader *loader = search->loader;
	const char *path = NULL;
	const int r = read_path(loader, entry, &path);

	if (r < 0)
		return r;
	search->origin = &entry->value->origin;

	const char *wildcard = strpbrk(entry->value->text, WILDCARDS);
	if (!wildcard)
		return add_path(search, path) ?: keep_new_files(search, search->count - 1, false);
	if (strchr(wildcard, '/'))
		return config_fail(
			loader->error, search->origin,
			"include takes wildcards in the file's name, not in a directory's");

	const char *slash = strrchr(path, '/');
	const char *glob = slash ? slash + 1 : path;
	const char *prefix = arena_strndup(&loader->scratch, path, (size_t)(glob - path));
	return prefix ? add_matches(search, prefix, glob) : error_no_memory(loader->error);
}

int find_includes(struct loader *loader, const struct yaml_field *field, struct string_list *ret)
{
	CLEANUP(search_release) struct search search = {.loader = loader};
	struct yaml_list list = {0};
	struct stat own;
	int r = yaml_list(field, &loader->scratch, &list, loader->error);

	if (r < 0 || list.count == 0)
		return r;
	if (list.count > MAX_PATTERNS)
		return config_fail(loader->error, &field->key->origin,
				   "include has more than %d entries", MAX_PATTERNS);
	if (stat(field->key->origin.file, &own) == 0 && first_sight(&search, &own) < 0)
		return -ENOMEM;
	for (size_t i = 0; i < list.count && r == 0; i++)
		r = add_entry(&search, &list.items[i]);
	if (r < 0)
		return r;

	const char **paths =
		arena_copy(&loader->scratch, search.paths, search.count, sizeof(*paths));
	if (!paths)
		return error_no_memory(loader->error);
	*ret = (struct string_list){paths, search.count};
	return 0;
}
