#pragma once

#include "daemon/collect/scopes/task-match.h"

/*
 * The kernel does not report a move between cgroups. This reads the lists of the cgroups that the
 * entry means, and examines each process there that was last seen elsewhere. Returns 0 or -errno.
 */
int examine_newcomers(const struct matcher *matcher, const struct config_match *match);
