/* What procfs and the cgroup tree say. */
#include <fnmatch.h>

#include "lib/base/text.h"
#include "lib/host/cgroup-glob.h"
#include "lib/host/cgroup-identity.h"
#include "lib/host/cgroup-mount.h"
#include "lib/tasks/procfs.h"
#include "tests/fuzz/fuzz.h"

static void check_stat(const char *text)
{
	struct task_stat stat;
	pid_t id;

	if (task_parse_stat(text, &stat) == 0)
		REQUIRE(text_after(strchr(text, '(') + 1, stat.name) &&
			(stat.exiting || !stat.ended));
	REQUIRE(task_parse_pidfile(text, &id) < 0 || id > 0);
	REQUIRE(task_parse_last_id(text, &id) < 0 || id > 0);
}

static void check_status(const char *text, size_t size)
{
	struct error error = {""};

	if (!strstr(text, "id:")) /* files are slow */
		return;
	fuzz_write("proc/7/task/7/status", text, size);
	fuzz_write("proc/self/status", text, size);
	REQUIRE(task_check_process(&fuzz_kernel, 7) == -ESRCH || strstr(text, "\nTgid:"));
	REQUIRE(task_check_namespace(&fuzz_kernel, &error) == 0 || strstr(error.text, "proc"));
}

static void check_cgroups(const char *text)
{
	CLEANUP(buffer_release) struct buffer paths = {0};

	task_parse_cgroups(text, &paths);
	REQUIRE(buffer_text(&paths));
	for (char *rest = paths.data; rest && *rest;) {
		const char *path = fuzz_line(&rest);

		REQUIRE(*path == '/' && strstr(text, path));
	}
}

static void check_mounts(const char *text)
{
	struct cgroup_mounts mounts;
	char directory[PATH_MAX];

	cgroup_mounts_parse(text, "", &mounts);
	if (mounts.perf.version == 0)
		return;
	REQUIRE(mounts.perf.version <= 2 && *mounts.perf.point == '/' && *mounts.perf.root == '/');
	if (cgroup_directory(&mounts.perf, "/a/b", directory) == 0)
		REQUIRE(text_after(directory, mounts.perf.point));
}

/* A name from outside comes out as text, whatever its bytes. */
static void check_name(const char *text, size_t size)
{
	CLEANUP(buffer_release) struct buffer bytes = {0};
	CLEANUP(buffer_release) struct buffer label = {0};
	char shown[64];

	buffer_append(&bytes, text, size);
	task_parse_cmdline(&bytes);
	REQUIRE(strlen(buffer_text(&bytes)) == bytes.length);
	REQUIRE(is_printable(text_printable(text, shown, sizeof(shown))));
	text_append_utf8(&label, text);
	for (const char *at = buffer_text(&label); *at; at += utf8_length(at))
		REQUIRE(utf8_length(at) > 0);
}

/* The same text is read as each kind of file. */
void fuzz_procfs(char *text, size_t size)
{
	check_stat(text);
	check_status(text, size);
	check_cgroups(text);
	check_mounts(text);
	check_name(text, size);
}

static void check_identity(const char *path)
{
	struct cgroup_identity identity;

	cgroup_identify(path, &identity);
	REQUIRE(is_stem(cgroup_kind_name(identity.kind)));
	REQUIRE(strstr(path, identity.container_id) && strstr(path, identity.unit));
	REQUIRE(identity.workload != WORKLOAD_VM || *identity.vm);
	REQUIRE(identity.kind != CGROUP_CONTAINER || *identity.container_id);
	REQUIRE(identity.kind != CGROUP_POD || *identity.pod_uid);
}

static bool is_plain_path(const char *text)
{
	return *text == '/' && !strstr(text, "//") && !text_ends_with(text, "/");
}

/* Lines: a glob, and a path. */
void fuzz_cgroup_path(char *text, UNUSED size_t size)
{
	const char *glob = fuzz_line(&text);
	char *path = fuzz_line(&text);
	const bool matches = cgroup_glob_match(glob, path);

	check_identity(path);
	if (!is_plain_path(path))
		return;
	if (is_plain_path(glob) && !strstr(glob, "**") && !strchr(glob, '['))
		REQUIRE(matches == (fnmatch(glob, path, FNM_PATHNAME | FNM_NOESCAPE) == 0));

	/* A walk of the tree that prunes must still come to every match. */
	*strrchr(path, '/') = '\0';
	REQUIRE(!matches || cgroup_glob_reaches_below(glob, *path ? path : "/"));
}
