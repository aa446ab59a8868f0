#pragma once

#include <limits.h>

#include "lib/base/cpuset.h"
#include "lib/base/error.h"
#include "lib/kernel/kernel.h"

struct cgroup_mount {
	int version;          /* 1 or 2; 0 if there is no such mount */
	char point[PATH_MAX]; /* the directory */
	char root[PATH_MAX];  /* the cgroup that it shows: "/", unless only a branch is mounted */
};

struct cgroup_mounts {
	struct cgroup_mount perf;   /* the hierarchy that has the perf_event controller */
	struct cgroup_mount cpuset; /* likewise; on a v2 host they are all the same */
	struct cgroup_mount cpu;
};

/*
 * Picks the mounts from the text of a mountinfo file: v1 before v2, as a controller that v1 has
 * mounted is not in v2, and then the one that shows most of its hierarchy. Only mounts below the
 * directory `under` are considered; "" takes all.
 */
void cgroup_mounts_parse(const char *mountinfo, const char *under, struct cgroup_mounts *ret);

/* Finds them for the kernel's sysfs and procfs. Returns 0, -ENOENT if there is none, or -errno. */
int cgroup_mounts_find(const struct kernel *kernel, struct cgroup_mounts *ret, struct error *error);

/* The directory of a cgroup, in PATH_MAX bytes. Returns 0, -ENOENT or -ENAMETOOLONG. */
int cgroup_directory(const struct cgroup_mount *mount, const char *path, char *out);

/* The CPUs that a cgroup may run on. Returns 0, -ENOENT if no cpuset confines it, or -errno. */
int cgroup_read_cpus(const struct cgroup_mounts *mounts, const char *path, struct cpuset *ret);
