#pragma once

/*
 * An entry of `match` that has no name labels each process by its comm. So two groups can come to
 * mean different processes by one label, which the config alone does not show. The target that
 * comes second then gets its group as one more label.
 */

#include "daemon/collect/target.h"

/* Before the target is bound. `plan` is the one that its group will run beside. */
bool target_has_namesake(const struct target *target, const struct plan *plan);
