/* How many counters each PMU has. */
#include "lib/cpu/capacity.h"

#include <string.h>

#include "lib/cpu/features.h"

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
	struct cpu_counters counters = cpu->counters;

	if (cpu_has(cpu, CPU_ESCR))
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
		capacity.general |= first_bits(cpu_design(cpu)->general_in_hybrid ?: 8);
		capacity.fixed |= FIXED_SLOTS;
	}
	capacity.general = limited(cpu, capacity.general);
	if (!cpu_core_has(cpu, pmu, CPU_NO_PERF_METRICS) && (capacity.fixed & FIXED_SLOTS))
		capacity.fixed |= FIXED_METRICS;
	if (cpu_has(cpu, CPU_PAIRED_COUNTERS))
		capacity.paired = EVEN_COUNTERS & capacity.general >> 1;
	return capacity;
}
