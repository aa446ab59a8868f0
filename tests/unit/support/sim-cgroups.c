#include "tests/unit/support/sim-cgroups.h"

#include <fts.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "lib/base/file.h"

#define MOUNTS "sys/fs/cgroup"

static void require(bool condition, const char *what)
{
	if (condition)
		return;
	perror(what);
	abort();
}

static bool has(const struct sim *sim, const char *hierarchy)
{
	char path[PATH_MAX];

	path_format(path, "%s/" MOUNTS "/%s", sim->root, hierarchy);
	return access(path, F_OK) == 0;
}

static const char *perf_hierarchy(const struct sim *sim)
{
	if (has(sim, "perf_event"))
		return MOUNTS "/perf_event";
	return has(sim, "unified") ? MOUNTS "/unified" : MOUNTS;
}

static void add_mount(struct sim *sim, struct buffer *mountinfo, const char *point,
		      const char *controller)
{
	sim_write(sim, "", "%s/%s", point, controller ? "cgroup.procs" : "cgroup.controllers");
	buffer_printf(mountinfo, "30 20 0:30 / %s/%s rw shared:1 - %s cgroup rw,%s\n", sim->root,
		      point, controller ? "cgroup" : "cgroup2",
		      controller ? controller : "nsdelegate");
}

void sim_mount_cgroups(struct sim *sim, enum sim_cgroup_layout layout)
{
	CLEANUP(buffer_release) struct buffer mountinfo = {0};

	add_mount(sim, &mountinfo, layout == SIM_CGROUP_V2 ? MOUNTS : MOUNTS "/unified", NULL);
	if (layout != SIM_CGROUP_V2)
		add_mount(sim, &mountinfo, MOUNTS "/cpuset", "cpuset");
	if (layout == SIM_CGROUP_V1)
		add_mount(sim, &mountinfo, MOUNTS "/perf_event", "perf_event");
	sim_write(sim, buffer_text(&mountinfo), "proc/self/mountinfo");
}

PRINTF_LIKE(3, 0)
static void locate(const struct sim *sim, char *directory, const char *format, va_list arguments)
{
	const int length = snprintf(directory, PATH_MAX, "%s/%s", sim->root, perf_hierarchy(sim));

	vsnprintf(directory + length, PATH_MAX - (size_t)length, format, arguments);
}

ino_t sim_add_cgroup(struct sim *sim, const char *format, ...)
{
	char directory[PATH_MAX];
	struct stat status;
	va_list arguments;

	va_start(arguments, format);
	locate(sim, directory, format, arguments);
	va_end(arguments);
	sim_write(sim, "", "%s/cgroup.procs", directory + strlen(sim->root) + 1);
	require(stat(directory, &status) == 0, directory);
	return status.st_ino;
}

static void freeze_events_below(struct sim *sim, char *directory)
{
	char *const roots[] = {directory, NULL};
	FTS *walk = fts_open(roots, FTS_PHYSICAL | FTS_NOCHDIR, NULL);

	require(walk, directory);
	for (const FTSENT *entry; (entry = fts_read(walk));)
		for (size_t fd = 0; entry->fts_info == FTS_D && fd < sim->n_events; fd++)
			if (sim->events[fd] && sim->events[fd]->cgroup == entry->fts_statp->st_ino)
				sim->events[fd]->frozen = true;
	fts_close(walk);
}

void sim_remove_cgroup(struct sim *sim, const char *format, ...)
{
	char directory[PATH_MAX];
	char grave[PATH_MAX];
	va_list arguments;

	va_start(arguments, format);
	locate(sim, directory, format, arguments);
	va_end(arguments);
	freeze_events_below(sim, directory);
	/* Kept, since most file systems would hand its inode to the next directory. */
	path_format(grave, "%s/removed-XXXXXX", sim->root);
	require(mkdtemp(grave) && rename(directory, grave) == 0, directory);
}

void sim_confine_cgroup(struct sim *sim, const char *path, const char *cpus)
{
	if (has(sim, "cpuset"))
		sim_write(sim, cpus, MOUNTS "/cpuset%s/cpuset.effective_cpus", path);
	else
		sim_write(sim, cpus, MOUNTS "%s/cpuset.cpus.effective", path);
}

size_t sim_count_cgroup_events(const struct sim *sim, int cpu)
{
	size_t count = 0;

	for (size_t fd = 0; fd < sim->n_events; fd++) {
		const struct sim_event *event = sim->events[fd];

		count += event && event->cgroup != 0 && (cpu < 0 || event->cpu == cpu);
	}
	return count;
}
