#pragma once

#include "daemon/plan/plan.h"

/* Warns of each group that selects no cgroup or process of this host. It opens no counter. */
void check_warn_of_empty_groups(const struct plan *plan, struct kernel *kernel);
