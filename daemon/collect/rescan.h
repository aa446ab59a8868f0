#pragma once

#include "daemon/collect/group.h"

/* Has a worker scan the group if something may have changed, and applies what it finds. */
void rescan_consider(struct group *group, uint64_t now);
