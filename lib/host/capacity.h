#pragma once

#include "lib/cpu/fit.h"
#include "lib/host/host.h"

/* The counters of a kind of PMU. If they are unknown, all bits are set and the kernel decides. */
void fit_capacity(const struct host *host, const char *pmu, struct pmu_capacity *ret);
