#pragma once

/* Puts the changes of a group's last scan in force. Only the first of the two steps can fail. */

#include "daemon/collect/group.h"

/* Holds the series of the new targets, which will run under `plan`. Returns 0 or -ENOMEM. */
int apply_prepare(struct group *group, const struct plan *plan);
void apply_commit(struct group *group, uint64_t now);
