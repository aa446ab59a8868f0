#pragma once

#include <limits.h>
#include <stdbool.h>

/*
 * Whether the cgroup `name`, in the cgroup `parent`, is that of a VM. If so, it writes the VM's
 * name to `vm`. Each is one name of a path, of NAME_MAX bytes at most.
 */
bool cgroup_vm_name(const char *parent, const char *name, char vm[static NAME_MAX + 1]);
