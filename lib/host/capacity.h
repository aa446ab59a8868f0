#pragma once

#include "lib/cpu/fit.h"
#include "lib/host/host.h"

/* The counters of a kind of PMU. One whose size is not known gets many: the kernel has a say too.
 */
void fit_capacity(const struct host *host, const char *pmu, struct pmu_capacity *ret);
