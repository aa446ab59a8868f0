#pragma once

#include "daemon/config/config.h"
#include "lib/tasks/table.h"

/*
 * The kernel does not report a move between cgroups. This reads the lists of the cgroups that the
 * entry means, and examines each process there that was last seen elsewhere. Returns 0 or -errno.
 */
int examine_newcomers(struct process_table *table, const struct config_match *match);
