#pragma once

/*
 * The provider of what the scheduler keeps in files: a thread's wait in its `schedstat`, and a
 * cgroup's throttled time in its `cpu.stat`. A source is one such file, named by its spec's `file`,
 * and stands beside those of the group's own provider.
 */

#include "daemon/collect/source.h"

extern const struct provider_ops scheduler_provider_ops;
