#include "daemon/collect/scopes/task-cgroups.h"

#include <fnmatch.h>
#include <limits.h>
#include <string.h>

#include "lib/base/file.h"
#include "lib/base/text.h"
#include "lib/host/cgroup-glob.h"

typedef bool path_test(const char *wanted, const char *path);

static bool any_path(const char *paths, path_test *test, const char *wanted)
{
	for (const char *end; (end = strchr(paths, '\n')); paths = end + 1) {
		char path[PATH_MAX];

		if (path_format(path, "%.*s", (int)(end - paths), paths) == 0 && test(wanted, path))
			return true;
	}
	return false;
}

bool cgroup_is_within(const char *glob, const char *path)
{
	char ancestor[PATH_MAX];

	if (path_format(ancestor, "%s", path) < 0)
		return false;
	while (!cgroup_glob_match(glob, ancestor)) {
		char *slash = strrchr(ancestor, '/');

		if (!slash || !ancestor[1])
			return false;
		slash[slash == ancestor] = '\0';
	}
	return true;
}

static bool is_leaf_unit(const char *name)
{
	static const char *const suffixes[] = {".service", ".scope", ".socket", ".mount", ".swap"};

	for (size_t i = 0; i < ARRAY_SIZE(suffixes); i++)
		if (text_ends_with(name, suffixes[i]))
			return true;
	return false;
}

static bool unit_name_matches(const char *glob, char *name)
{
	/* systemd writes a dash in an instance name as \x2d, so a backslash is no escape. */
	if (fnmatch(glob, name, FNM_NOESCAPE) == 0)
		return true;
	if (!text_ends_with(name, ".service"))
		return false;
	name[strlen(name) - strlen(".service")] = '\0';
	return fnmatch(glob, name, FNM_NOESCAPE) == 0;
}

bool unit_matches(const char *glob, const char *path)
{
	char copy[PATH_MAX];
	char *rest = copy;

	if (path_format(copy, "%s", path) < 0)
		return false;
	for (char *name; (name = strsep(&rest, "/"));) {
		/* systemd shields a name that could clash with a file of the kernel's. */
		name += *name == '_';
		/* What lies below a unit is its own: a user's manager, or a container. */
		if (is_leaf_unit(name))
			return unit_name_matches(glob, name);
		/* A bare `postgres*` means services, and must not take in a whole slice. */
		if (text_ends_with(name, ".slice") && text_ends_with(glob, ".slice") &&
		    unit_name_matches(glob, name))
			return true;
	}
	return false;
}

bool cgroups_match(const struct config_match *match, const char *paths)
{
	return (!match->unit || any_path(paths, unit_matches, match->unit)) &&
	       (!match->cgroup || any_path(paths, cgroup_is_within, match->cgroup));
}
