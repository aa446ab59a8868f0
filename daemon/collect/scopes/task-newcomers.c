#include "daemon/collect/scopes/task-newcomers.h"

#include <limits.h>
#include <string.h>
#include <sys/stat.h>

#include "daemon/collect/scopes/task-cgroups.h"
#include "lib/base/directory.h"
#include "lib/base/file.h"
#include "lib/base/text.h"
#include "lib/host/cgroup-glob.h"

enum {
	PID_LIST_LIMIT = 32 * 1024 * 1024,
	/* What lies deeper is left to the table's rotation. Each level holds a directory open. */
	DEEPEST_SEARCH = 16,
};

struct search {
	struct process_table *table;
	const struct config_match *match;
	char directory[PATH_MAX];
	const char *cgroup; /* the end of `directory`; empty for the root */
};

static bool is_meant(const struct search *search)
{
	const struct config_match *match = search->match;

	return search->cgroup[0] && (match->cgroup ? cgroup_is_within(match->cgroup, search->cgroup)
						   : unit_matches(match->unit, search->cgroup));
}

static bool may_lead_to_one(const struct search *search)
{
	if (search->match->cgroup)
		return cgroup_glob_reaches_below(search->match->cgroup,
						 search->cgroup[0] ? search->cgroup : "/");
	return !search->cgroup[0] || text_ends_with(search->cgroup, ".slice");
}

/* One whose cgroups were never read is ruled out by another key, or has yet to be judged. */
static bool may_be_newcomer(const struct search *search, const struct process *process)
{
	return process && process->cgroups.digest &&
	       (!process->cgroups.text || !cgroups_match(search->match, process->cgroups.text));
}

static int examine_listed(struct search *search)
{
	char path[PATH_MAX];
	int r = path_format(path, "%s/cgroup.procs", search->directory)
			?: file_read(path, PID_LIST_LIMIT, &search->table->pids);

	if (r < 0)
		return task_failure(r) == -ESRCH ? 0 : r;
	for (char *rest = search->table->pids.data, *line;
	     r == 0 && (line = strsep(&rest, "\n"));) {
		pid_t pid = 0;

		if (task_parse_pidfile(line, &pid) == 0 &&
		    may_be_newcomer(search, process_table_find(search->table, pid)))
			r = process_table_examine(search->table, pid);
	}
	return r;
}

/* NOLINTNEXTLINE(misc-no-recursion): DEEPEST_SEARCH bounds it. */
static int visit(struct search *search, unsigned depth)
{
	const size_t length = strlen(search->directory);
	const bool meant = is_meant(search);
	int r = meant ? examine_listed(search) : 0;
	struct stat status;

	/* Two links mean no children, which saves listing some fifty control files. */
	if (r < 0 || depth == DEEPEST_SEARCH || (!meant && !may_lead_to_one(search)) ||
	    stat(search->directory, &status) < 0 || status.st_nlink == 2)
		return r;

	CLEANUP(directory_close) struct directory directory;
	r = directory_open(&directory, search->directory);
	if (r < 0)
		return task_failure(r) == -ESRCH ? 0 : r;
	for (const struct dirent *entry; r == 0 && (entry = directory_next(&directory));) {
		const char *name = entry->d_name;

		if (entry->d_type != DT_DIR ||
		    length + 1 + strlen(name) >= sizeof(search->directory))
			continue;
		search->directory[length] = '/';
		memcpy(search->directory + length + 1, name, strlen(name) + 1);
		r = visit(search, depth + 1);
		search->directory[length] = '\0';
	}
	return r;
}

/* The length of the path above the first name with a wildcard. */
static size_t literal_part(const char *glob)
{
	size_t length = strcspn(glob, "*?[");

	while (length > 0 && glob[length] && glob[length] != '/')
		length--;
	return length;
}

/* A node of Kubernetes has a slice for each pod, so a service is not looked for in every slice. */
static const char *home_of_unit(const char *glob)
{
	return text_ends_with(glob, ".slice") || text_ends_with(glob, ".scope") ? ""
										: "/system.slice";
}

int examine_newcomers(struct process_table *table, const struct config_match *match)
{
	static const char mounts[][16] = {"/unified", "/systemd", ""};
	struct search search = {.table = table, .match = match};

	/* No process can come from outside the root. */
	if (match->cgroup ? cgroup_glob_match(match->cgroup, "/") && !match->unit : !match->unit)
		return 0;

	const char *start = match->cgroup ?: home_of_unit(match->unit);
	const size_t length = literal_part(start);
	for (size_t i = 0; i < ARRAY_SIZE(mounts); i++) {
		if (path_format(search.directory, "%s/fs/cgroup%s%.*s", table->kernel->sysfs,
				mounts[i], (int)length, start) < 0 ||
		    access(search.directory, F_OK) < 0)
			continue;
		search.cgroup = search.directory + strlen(search.directory) - length;
		return visit(&search, 0);
	}
	return 0;
}
