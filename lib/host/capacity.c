#include "lib/host/capacity.h"

#include <string.h>

#include "lib/cpu/capacity.h"
#include "lib/cpu/constraints.h"

static bool is_core(const struct host *host, const char *pmu)
{
	for (size_t i = 0; i < host->n_pmus; i++)
		if (strcmp(host->pmus[i].kind, pmu) == 0 || strcmp(host->pmus[i].name, pmu) == 0)
			return host->pmus[i].core;
	return strcmp(pmu, "cpu") == 0;
}

void fit_capacity(const struct host *host, const char *pmu, struct pmu_capacity *ret)
{
	if (!is_core(host, pmu)) {
		*ret = (struct pmu_capacity){.general = UINT64_MAX, .fixed = UINT32_MAX};
		if (strcmp(pmu, BUILTIN_UNCORE_PMU) == 0 && cpu_has_nehalem_uncore(&host->cpu))
			*ret = (struct pmu_capacity){.general = NEHALEM_UNCORE_COUNTERS,
						     .fixed = FIXED_CLOCK};
		return;
	}

	*ret = core_capacity(&host->cpu, pmu);
	if (host->nmi_watchdog) {
		const struct event_code cycles = {.type = PERF_TYPE_HARDWARE,
						  .config = PERF_COUNT_HW_CPU_CYCLES};

		if (cpu_has(&host->cpu, CPU_ESCR))
			netburst_watchdog_needs(&ret->watchdog);
		else
			core_needs(&(struct core_query){.cpu = &host->cpu, .pmu = pmu}, &cycles,
				   &ret->watchdog);
	}
}
