#include "lib/host/cgroup-mount.h"

#include <stdio.h>
#include <string.h>

#include "lib/base/file.h"
#include "lib/base/text.h"

enum {
	MOUNTINFO_LIMIT = 64 << 20,
	CPU_LIST_LIMIT = 64 << 10,
};

struct span {
	const char *start;
	size_t length;
};

/* The fields of a line of mountinfo that matter here. */
struct mount_line {
	struct span root;
	struct span point;
	struct span type;
	struct span options;
};

/* The best mount so far of one controller. */
struct choice {
	const char *controller;
	struct cgroup_mount *mount;
	long height;
};

static struct span next_field(struct span *rest, char separator)
{
	const char *end = memchr(rest->start, separator, rest->length);
	const struct span field = {rest->start, end ? (size_t)(end - rest->start) : rest->length};
	const size_t used = field.length + (end != NULL);

	rest->start += used;
	rest->length -= used;
	return field;
}

static bool span_is(struct span span, const char *text)
{
	return span.length == strlen(text) && memcmp(span.start, text, span.length) == 0;
}

static bool has_option(struct span options, const char *name)
{
	while (options.length > 0)
		if (span_is(next_field(&options, ','), name))
			return true;
	return false;
}

static void split_line(struct span rest, struct mount_line *ret)
{
	for (int skipped = 0; skipped < 3; skipped++)
		next_field(&rest, ' ');
	ret->root = next_field(&rest, ' ');
	ret->point = next_field(&rest, ' ');
	while (rest.length > 0 && !span_is(next_field(&rest, ' '), "-"))
		continue;
	ret->type = next_field(&rest, ' ');
	next_field(&rest, ' ');
	ret->options = next_field(&rest, ' ');
}

static bool is_octal_escape(const char *text)
{
	return text[0] == '\\' && strspn(text + 1, "01234567") >= 3 && text[1] <= '3';
}

/* Returns whether it is an absolute path that fits. */
static bool unescape_path(struct span field, char *out)
{
	size_t length = 0;

	if (field.length >= PATH_MAX)
		return false;
	for (size_t i = 0; i < field.length; i++) {
		const char *at = field.start + i;

		out[length++] = *at;
		if (!is_octal_escape(at))
			continue;
		out[length - 1] = (char)((at[1] - '0') << 6 | (at[2] - '0') << 3 | (at[3] - '0'));
		i += 3;
	}
	out[length] = '\0';
	return out[0] == '/';
}

/*
 * A mount's root is given from the reader's cgroup namespace, so the host's tree is "/../.." in a
 * container. Strips those steps, and returns how many levels above the namespace the root lies.
 */
static long normalize_root(char *root)
{
	const char *rest = root;
	long height = 0;

	for (; text_after(rest, "/..") && (rest[3] == '/' || rest[3] == '\0'); rest += 3)
		height++;
	for (const char *at = rest; *at; at++)
		height -= at[0] == '/' && at[1] != '\0';
	if (!*rest)
		rest = "/";
	memmove(root, rest, strlen(rest) + 1);
	return height;
}

static void offer(struct choice *choice, const struct mount_line *line,
		  const struct cgroup_mount *mount, long height)
{
	const struct cgroup_mount *best = choice->mount;

	if (mount->version == 1 && !has_option(line->options, choice->controller))
		return;
	/* A later mount on the same directory hides the earlier. */
	if (best->version == 0 || strcmp(best->point, mount->point) == 0 ||
	    mount->version < best->version ||
	    (mount->version == best->version && height > choice->height)) {
		*choice->mount = *mount;
		choice->height = height;
	}
}

void cgroup_mounts_parse(const char *mountinfo, const char *under, struct cgroup_mounts *ret)
{
	struct choice perf = {.controller = "perf_event", .mount = &ret->perf};
	struct choice cpuset = {.controller = "cpuset", .mount = &ret->cpuset};
	struct choice cpu = {.controller = "cpu", .mount = &ret->cpu};
	struct span rest = {mountinfo, strlen(mountinfo)};
	struct cgroup_mount mount;

	memset(ret, 0, sizeof(*ret));
	while (rest.length > 0) {
		struct mount_line line;

		split_line(next_field(&rest, '\n'), &line);
		mount.version = span_is(line.type, "cgroup2") ? 2 : span_is(line.type, "cgroup");
		if (mount.version == 0 || !unescape_path(line.point, mount.point) ||
		    !unescape_path(line.root, mount.root))
			continue;

		const char *inside = text_after(mount.point, under);
		if (!inside || inside[0] != '/')
			continue;

		const long height = normalize_root(mount.root);
		offer(&perf, &line, &mount, height);
		offer(&cpuset, &line, &mount, height);
		offer(&cpu, &line, &mount, height);
	}
}

/* For a tree that mountinfo does not list, as when procfs is that of another mount namespace. */
static void look_in_usual_places(const char *sysfs, const char *controller,
				 struct cgroup_mount *ret)
{
	const char *const places[] = {controller, "unified", "."};

	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		char marker[PATH_MAX];

		if (path_format(ret->point, "%s/fs/cgroup/%s", sysfs, places[i]) < 0 ||
		    path_format(marker, "%s/%s", ret->point,
				i == 0 ? "cgroup.procs" : "cgroup.controllers") < 0 ||
		    access(marker, F_OK) < 0)
			continue;
		ret->version = i == 0 ? 1 : 2;
		memcpy(ret->root, "/", sizeof("/"));
		return;
	}
}

int cgroup_mounts_find(const struct kernel *kernel, struct cgroup_mounts *ret, struct error *error)
{
	CLEANUP(buffer_release) struct buffer text = {0};
	char path[PATH_MAX];
	char sysfs[PATH_MAX];
	int r = path_format(path, "%s/self/mountinfo", kernel->procfs);

	if (r == 0)
		r = file_read(path, MOUNTINFO_LIMIT, &text);
	if (r < 0 && r != -ENOENT)
		return error_set(error, r, "cannot read %s: %s", path, strerror(-r));
	if (!realpath(kernel->sysfs, sysfs)) {
		r = -errno;
		return error_set(error, r, "cannot find %s: %s", kernel->sysfs, strerror(-r));
	}

	const char *mountinfo = r < 0 ? "" : buffer_text(&text);
	if (!mountinfo)
		return error_no_memory(error);

	/* With another sysfs, mounts outside it are a container's own, with the wrong root. */
	cgroup_mounts_parse(mountinfo, strcmp(sysfs, "/sys") == 0 ? "" : sysfs, ret);
	if (ret->perf.version == 0)
		look_in_usual_places(sysfs, "perf_event", &ret->perf);
	if (ret->cpuset.version == 0)
		look_in_usual_places(sysfs, "cpuset", &ret->cpuset);
	if (ret->cpu.version == 0)
		look_in_usual_places(sysfs, "cpu", &ret->cpu);
	if (ret->perf.version == 0)
		return error_set(error, -ENOENT,
				 "neither cgroup2 nor the perf_event hierarchy of cgroup v1 is "
				 "mounted under %s; mount one, or in a container mount the host's "
				 "/sys with all below it and give it as --path.sysfs",
				 sysfs);
	return 0;
}

int cgroup_directory(const struct cgroup_mount *mount, const char *path, char *out)
{
	const char *below = strcmp(mount->root, "/") == 0 ? path : text_after(path, mount->root);

	if (mount->version == 0 || !below || (below[0] != '/' && below[0] != '\0'))
		return -ENOENT;
	return path_format(out, "%s%s", mount->point, below);
}

static int read_cpu_list(const char *directory, const char *name, struct cpuset *ret)
{
	CLEANUP(buffer_release) struct buffer text = {0};
	char path[PATH_MAX];
	int r = path_format(path, "%s/%s", directory, name);

	if (r == 0)
		r = file_read(path, CPU_LIST_LIMIT, &text);
	if (r < 0)
		return r == -ENODEV || r == -ENAMETOOLONG ? -ENOENT : r;
	if (!buffer_text(&text))
		return -ENOMEM;
	if (text.length > 0 && text.data[text.length - 1] == '\n')
		text.data[text.length - 1] = '\0';
	r = cpuset_parse(buffer_text(&text), ret);
	/* A new v1 cpuset is empty, and holds no task. */
	return r < 0 || cpuset_count(ret) == 0 ? -ENOENT : 0;
}

int cgroup_read_cpus(const struct cgroup_mounts *mounts, const char *path, struct cpuset *ret)
{
	const struct cgroup_mount *mount = &mounts->cpuset;
	char directory[PATH_MAX];

	if (cgroup_directory(mount, path, directory) < 0)
		return -ENOENT;
	/* Separate hierarchies have nothing in common but the paths that runtimes give to both. */
	if (mount->version == 1)
		return read_cpu_list(directory, "cpuset.effective_cpus", ret);

	/* Where the controller is not enabled, the nearest ancestor that has it decides. */
	for (;;) {
		const int r = read_cpu_list(directory, "cpuset.cpus.effective", ret);
		char *slash = strrchr(directory + strlen(mount->point), '/');

		if (r != -ENOENT || !slash)
			return r;
		*slash = '\0';
	}
}
