#pragma once

/* The keys `unit` and `cgroup` of a `match` entry. */

#include "daemon/config/config.h"

/* Whether a cgroup belongs to a unit of the system's service manager that the glob names. */
bool unit_matches(const char *glob, const char *path);

/* Whether a `cgroup` glob matches the path or one above it. */
bool cgroup_is_within(const char *glob, const char *path);

/* Whether the entry's `unit` and `cgroup` hold for these paths, as from process_cgroups(). */
bool cgroups_match(const struct config_match *match, const char *paths);
