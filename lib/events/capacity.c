/* How many counters each PMU has. */
#include "lib/events/capacity.h"

#include <string.h>

#include "lib/events/builtin.h"
#include "lib/host/model.h"

#define NEHALEM_UNCORE_COUNTERS 8
/* The counters that Linux lets one hyper-thread use. */
#define NETBURST_COUNTERS (1 << 0 | 3 << 4 | 3 << 8 | 3 << 12 | 1 << 16)

static uint64_t first_bits(unsigned n)
{
	return n >= 64 ? UINT64_MAX : (UINT64_C(1) << n) - 1;
}

struct pmu_capacity core_capacity(const struct cpu_identity *cpu, const char *pmu)
{
	const enum cpu_design design = cpu_core_design(cpu, pmu);
	struct cpu_counters counters = cpu->counters;

	if (design == DESIGN_NETBURST)
		return (struct pmu_capacity){.general = NETBURST_COUNTERS};
	if (counters.general == 0)
		cpu_model_counters(cpu, &counters);

	struct pmu_capacity capacity = {
		.general = counters.general ? first_bits(counters.general) : UINT64_MAX,
		.fixed = (uint32_t)first_bits(counters.fixed) | counters.fixed_extra,
	};

	/* Leaf 0xA of a hybrid CPU tells what both kinds of core have. */
	if (pmu && strcmp(pmu, "cpu_core") == 0) {
		capacity.general |= first_bits(design == DESIGN_LION_COVE ? 10 : 8);
		capacity.fixed |= FIXED_SLOTS;
	}
	if (design != DESIGN_LATER_ATOM && (capacity.fixed & FIXED_SLOTS))
		capacity.fixed |= FIXED_METRICS;
	return capacity;
}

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
			*ret = (struct pmu_capacity){.general = first_bits(NEHALEM_UNCORE_COUNTERS),
						     .fixed = FIXED_CLOCK};
		return;
	}

	*ret = core_capacity(&host->cpu, pmu);
	if (!host->nmi_watchdog)
		return;
	ret->watchdog.general = ret->general;
	ret->watchdog.fixed =
		ret->fixed & (host->cpu.vendor == VENDOR_ARM ? FIXED_CLOCK : FIXED_CYCLES);
}
