#include "lib/host/topology.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>

#include "lib/base/directory.h"
#include "lib/base/error.h"
#include "lib/base/file.h"
#include "lib/base/map.h"
#include "lib/base/text.h"

#define CPU_DIRECTORY "%s/devices/system/cpu"

enum {
	/* Every other one of CPUSET_MAX CPUs still fits. */
	LIST_SIZE = 20 * 1024,
};

static int read_list(const struct kernel *kernel, const char *name, struct cpuset *ret)
{
	char text[LIST_SIZE];
	const int r = file_read_line(text, sizeof(text), CPU_DIRECTORY "/%s", kernel->sysfs, name);

	if (r < 0)
		return r;
	/* nohz_full reads "(null)" on a kernel that was booted without it. */
	return cpuset_parse(strstr(text, "(null)") ? "" : text, ret);
}

int topology_online(const struct kernel *kernel, struct cpuset *ret)
{
	return read_list(kernel, "online", ret);
}

int topology_isolated(const struct kernel *kernel, struct cpuset *ret)
{
	static const char *const files[] = {"isolated", "nohz_full"};

	*ret = (struct cpuset){0};
	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		struct cpuset listed;
		const int r = read_list(kernel, files[i], &listed);

		if (r == -ENOENT)
			continue;
		if (r < 0)
			return r;
		CPUSET_FOREACH (cpu, &listed)
			cpuset_add(ret, cpu);
	}
	return 0;
}

int topology_narrow(const struct kernel *kernel, const struct cpuset *wanted, struct cpuset *cpus)
{
	struct cpuset isolated;

	if (wanted) {
		cpuset_intersect(cpus, wanted);
		return 0;
	}

	const int r = topology_isolated(kernel, &isolated);
	if (r == 0)
		cpuset_subtract(cpus, &isolated);
	return r;
}

int topology_select(const struct kernel *kernel, const struct cpuset *wanted, struct cpuset *ret)
{
	return topology_online(kernel, ret) ?: topology_narrow(kernel, wanted, ret);
}

/* A file that is missing or makes no sense gives -1; only a passing shortage is a failure. */
static int read_id(const char *directory, const char *file, long *ret)
{
	const int r = file_read_long(ret, "%s/%s", directory, file);

	if (r < 0)
		*ret = -1;
	return is_shortage(r) ? r : 0;
}

static int read_node(const char *directory, long *ret)
{
	CLEANUP(directory_close) struct directory listing;
	const int r = directory_open(&listing, directory);

	*ret = -1;
	if (r < 0)
		return r == -ENOENT ? 0 : r;
	for (const struct dirent *entry; (entry = directory_next(&listing));) {
		const char *number = text_after(entry->d_name, "node");
		uint64_t node;

		if (number && text_to_u64(number, &node) == 0)
			*ret = (long)node;
	}
	return 0;
}

int topology_position(const struct kernel *kernel, int cpu, struct cpu_position *ret)
{
	char directory[PATH_MAX];
	long level = -1;
	int r = path_format(directory, CPU_DIRECTORY "/cpu%d", kernel->sysfs, cpu);

	ret->l3 = -1;
	if (r == 0)
		r = read_id(directory, "topology/core_id", &ret->core);
	if (r == 0)
		r = read_id(directory, "topology/die_id", &ret->die);
	if (r == 0)
		r = read_id(directory, "topology/physical_package_id", &ret->socket);
	if (r == 0)
		r = read_id(directory, "cache/index3/level", &level);
	if (r == 0 && level == 3)
		r = read_id(directory, "cache/index3/id", &ret->l3);
	return r < 0 ? r : read_node(directory, &ret->node);
}

static int read_first(const struct kernel *kernel, int cpu, const char *file, int *ret)
{
	char name[PATH_MAX];
	struct cpuset cpus;
	const int r = path_format(name, "cpu%d/%s", cpu, file) ?: read_list(kernel, name, &cpus);

	*ret = r == 0 ? cpuset_next(&cpus, -1) : -1;
	return is_shortage(r) ? r : 0;
}

int topology_first_sibling(const struct kernel *kernel, int cpu, int *ret)
{
	return read_first(kernel, cpu, "topology/thread_siblings_list", ret);
}

int topology_first_of_l3(const struct kernel *kernel, int cpu, int *ret)
{
	long level;
	const int r = file_read_long(&level, CPU_DIRECTORY "/cpu%d/cache/index3/level",
				     kernel->sysfs, cpu);

	*ret = -1;
	if (r < 0)
		return is_shortage(r) ? r : 0;
	return level == 3 ? read_first(kernel, cpu, "cache/index3/shared_cpu_list", ret) : 0;
}

void online_watch_init(struct online_watch *watch, struct kernel *kernel)
{
	struct cpuset possible;

	*watch = (struct online_watch){.fd = -1};
	if (read_list(kernel, "possible", &possible) == 0)
		watch->n_possible = cpuset_count(&possible);
	online_watch_changed(watch, kernel);
}

static bool reread_online(struct online_watch *watch, const struct kernel *kernel)
{
	char text[LIST_SIZE];

	if (watch->fd < 0 && path_format(text, CPU_DIRECTORY "/online", kernel->sysfs) == 0)
		watch->fd = open(text, O_RDONLY | O_CLOEXEC);

	const ssize_t length = watch->fd < 0 ? -1 : pread(watch->fd, text, sizeof(text) - 1, 0);
	if (length <= 0)
		return false;

	const uint64_t before = watch->digest;
	watch->digest = hash_bytes(0, text, (size_t)length);
	text[length] = '\0';
	return watch->digest != before && cpuset_parse(text, &watch->cpus) == 0;
}

/* While the scheduler offers every possible CPU the list is the same, and asking it costs less. */
bool online_watch_changed(struct online_watch *watch, struct kernel *kernel)
{
	const unsigned all = watch->n_possible;

	if (all > 0 && cpuset_count(&watch->cpus) == all &&
	    kernel->count_usable_cpus(kernel) == all)
		return false;
	return reread_online(watch, kernel);
}

void online_watch_release(struct online_watch *watch)
{
	closep(&watch->fd);
}
