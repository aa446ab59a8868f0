#pragma once

#include <stdbool.h>

/*
 * Globs on the path of a cgroup, from the root of its hierarchy. `*`, `?` and `[a-z]` stay within
 * one name. `**` crosses names, and as a name of its own stands for any number of them, or none. A
 * backslash is an ordinary character, as systemd writes a dash in a name as \x2d.
 *
 * A match takes at most the product of the two lengths. A glob past PATH_MAX matches nothing.
 */
bool cgroup_glob_match(const char *glob, const char *path);

/* False if the glob can match no cgroup below `path`. */
bool cgroup_glob_reaches_below(const char *glob, const char *path);
