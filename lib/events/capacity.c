/* How many counters each PMU has. */
#include "lib/events/capacity.h"

#include <string.h>

#include "lib/events/encoder.h"
#include "lib/host/model.h"

#define EVEN_COUNTERS UINT64_C(0x5555555555555555)
/* The counters that Linux lets one hyper-thread use. */
#define NETBURST_COUNTERS (1 << 0 | 3 << 4 | 3 << 8 | 3 << 12 | 1 << 16)

static uint64_t first_bits(unsigned n)
{
	return n >= 64 ? UINT64_MAX : (UINT64_C(1) << n) - 1;
}

/* The lowest counters of the set, as many as --counters allows. */
static uint64_t limited(const struct cpu_identity *cpu, uint64_t general)
{
	const unsigned limit = cpu->counters.general_limit;

	for (unsigned n = 64; limit > 0 && (unsigned)__builtin_popcountll(general) > limit; n--)
		general &= first_bits(n);
	return general;
}

struct pmu_capacity core_capacity(const struct cpu_identity *cpu, const char *pmu)
{
	const enum cpu_design design = cpu_core_design(cpu, pmu);
	struct cpu_counters counters = cpu->counters;

	if (design == DESIGN_NETBURST)
		return (struct pmu_capacity){.general = limited(cpu, NETBURST_COUNTERS),
					     .private_registers = true};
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
	capacity.general = limited(cpu, capacity.general);
	if (design != DESIGN_LATER_ATOM && (capacity.fixed & FIXED_SLOTS))
		capacity.fixed |= FIXED_METRICS;
	if (cpu->vendor == VENDOR_AMD && cpu->family >= 0x17)
		capacity.paired = EVEN_COUNTERS & capacity.general >> 1;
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
			*ret = (struct pmu_capacity){.general = NEHALEM_UNCORE_COUNTERS,
						     .fixed = FIXED_CLOCK};
		return;
	}

	*ret = core_capacity(&host->cpu, pmu);
	if (host->nmi_watchdog) {
		const struct event_code cycles = {.type = PERF_TYPE_HARDWARE,
						  .config = PERF_COUNT_HW_CPU_CYCLES};

		if (cpu_design(&host->cpu) == DESIGN_NETBURST)
			netburst_watchdog_needs(&ret->watchdog);
		else
			builtin_needs(host, pmu, &cycles, &ret->watchdog);
	}
}
