/* The counters and extra registers that an event may use. The limits are Linux's. */
#include "lib/cpu/constraints.h"
#include "lib/cpu/architectural.h"
#include "lib/cpu/capacity.h"
#include "lib/cpu/encoder.h"
#include "lib/cpu/features.h"
#include "lib/cpu/table.h"

#define FIRST_CORRUPTING_EVENT 0xd0
#define N_CORRUPTING_EVENTS 4
#define ANY_UMASK (-1)
#define FIRST_METRIC_UMASK 0x80
#define N_METRICS 8
#define ARM_CYCLES 0x11
#define AMD_FLOPS 0x003
/* Marks a register value that only the kernel knows. */
#define UNKNOWN_VALUE (UINT64_C(1) << 63)

/* Limits beyond those in the event tables. The first that matches holds. */
static const struct {
	uint8_t design;
	uint8_t first_event;
	uint8_t last_event;
	int16_t umask;
	uint16_t counters;
} limits[] = {
	{DESIGN_YONAH, 0x11, 0x13, ANY_UMASK, 0x2},
	{DESIGN_YONAH, 0x14, 0x14, ANY_UMASK, 0x1},
	{DESIGN_YONAH, 0x19, 0x19, ANY_UMASK, 0x2},
	{DESIGN_YONAH, 0xc1, 0xc1, ANY_UMASK, 0x1},
	{DESIGN_NEHALEM, 0x48, 0x48, ANY_UMASK, 0x3},
	{DESIGN_WESTMERE, 0x51, 0x51, ANY_UMASK, 0x3},
	{DESIGN_WESTMERE, 0x60, 0x60, ANY_UMASK, 0x1},
	{DESIGN_WESTMERE, 0x63, 0x63, ANY_UMASK, 0x3},
	{DESIGN_WESTMERE, 0xb3, 0xb3, ANY_UMASK, 0x1},
	{DESIGN_SANDY_BRIDGE, 0x48, 0x48, 0x01, 0x4},
	{DESIGN_SANDY_BRIDGE, 0xa3, 0xa3, 0x08, 0x4},
	{DESIGN_SANDY_BRIDGE, 0xa3, 0xa3, 0x0c, 0x4},
	{DESIGN_SANDY_BRIDGE, 0xc0, 0xc0, 0x01, 0x2},
	{DESIGN_SANDY_BRIDGE, 0xd0, 0xd3, ANY_UMASK, 0xf},
	{DESIGN_HASWELL, 0x48, 0x48, 0x01, 0x4},
	{DESIGN_HASWELL, 0xa3, 0xa3, 0x08, 0x4},
	{DESIGN_HASWELL, 0xa3, 0xa3, 0x0c, 0x4},
	{DESIGN_HASWELL, 0xcd, 0xcd, ANY_UMASK, 0xf},
	{DESIGN_HASWELL, 0xd0, 0xd2, ANY_UMASK, 0xf},
	{DESIGN_SKYLAKE, 0xc0, 0xc0, 0x01, 0x2},
	{DESIGN_SKYLAKE, 0xc6, 0xc6, ANY_UMASK, 0xf},
	{DESIGN_SKYLAKE, 0xcd, 0xcd, ANY_UMASK, 0xf},
	{DESIGN_SKYLAKE, 0xd0, 0xd2, ANY_UMASK, 0xf},
	{DESIGN_ICE_LAKE, 0x03, 0x0a, ANY_UMASK, 0xf},
	{DESIGN_ICE_LAKE, 0x1f, 0x28, ANY_UMASK, 0xf},
	{DESIGN_ICE_LAKE, 0x32, 0x32, ANY_UMASK, 0xf},
	{DESIGN_ICE_LAKE, 0x48, 0x56, ANY_UMASK, 0xf},
	{DESIGN_ICE_LAKE, 0x60, 0x8b, ANY_UMASK, 0xf},
	{DESIGN_ICE_LAKE, 0xa3, 0xa3, 0x04, 0xff},
	{DESIGN_ICE_LAKE, 0xa3, 0xa3, 0x10, 0xff},
	{DESIGN_ICE_LAKE, 0xa3, 0xa3, 0x14, 0xff},
	{DESIGN_ICE_LAKE, 0xa3, 0xa3, ANY_UMASK, 0xf},
	{DESIGN_ICE_LAKE, 0xa8, 0xb0, ANY_UMASK, 0xf},
	{DESIGN_ICE_LAKE, 0xb7, 0xbd, ANY_UMASK, 0xf},
	{DESIGN_ICE_LAKE, 0xd0, 0xe6, ANY_UMASK, 0xf},
	{DESIGN_ICE_LAKE, 0xef, 0xf4, ANY_UMASK, 0xf},
	{DESIGN_GOLDEN_COVE, 0x2e, 0x2e, ANY_UMASK, 0xff},
	{DESIGN_GOLDEN_COVE, 0x3c, 0x3c, ANY_UMASK, 0xff},
	{DESIGN_GOLDEN_COVE, 0x01, 0x8f, ANY_UMASK, 0xf},
	{DESIGN_GOLDEN_COVE, 0xa3, 0xa3, 0x01, 0xf},
	{DESIGN_GOLDEN_COVE, 0xa3, 0xa3, 0x02, 0xf},
	{DESIGN_GOLDEN_COVE, 0xa3, 0xa3, 0x08, 0xf},
	{DESIGN_GOLDEN_COVE, 0xa4, 0xa4, 0x04, 0x1},
	{DESIGN_GOLDEN_COVE, 0xa4, 0xa4, 0x08, 0x1},
	{DESIGN_GOLDEN_COVE, 0xcd, 0xcd, 0x02, 0x1},
	{DESIGN_GOLDEN_COVE, 0xce, 0xce, ANY_UMASK, 0x1},
	{DESIGN_GOLDEN_COVE, 0xd0, 0xdf, ANY_UMASK, 0xf},
	{DESIGN_LION_COVE, 0x20, 0x20, ANY_UMASK, 0xf},
	{DESIGN_LION_COVE, 0x2a, 0x2b, 0x01, 0xf},
	{DESIGN_LION_COVE, 0x48, 0x48, 0x01, 0x4},
	{DESIGN_LION_COVE, 0x75, 0x75, 0x01, 0x4},
	{DESIGN_LION_COVE, 0xa3, 0xa3, 0x08, 0x4},
	{DESIGN_LION_COVE, 0xa3, 0xa3, 0x0c, 0x4},
	{DESIGN_LION_COVE, 0xa4, 0xa4, 0x04, 0x1},
	{DESIGN_LION_COVE, 0xa4, 0xa4, 0x08, 0x1},
	{DESIGN_LION_COVE, 0xa4, 0xa4, 0x10, 0x8},
	{DESIGN_LION_COVE, 0xb1, 0xb1, 0x01, 0x8},
	{DESIGN_LION_COVE, 0xcd, 0xcd, 0x01, 0x3fc},
	{DESIGN_LION_COVE, 0xcd, 0xcd, 0x02, 0x3},
	{DESIGN_LION_COVE, 0xd0, 0xd0, 0x87, 0x3ff},
	{DESIGN_LION_COVE, 0xd0, 0xdf, ANY_UMASK, 0xf},
	{DESIGN_LION_COVE, 0xe0, 0xe0, 0x00, 0xf},
	{DESIGN_PANTHER_COVE, 0x20, 0x20, ANY_UMASK, 0xf},
	{DESIGN_PANTHER_COVE, 0x46, 0x46, 0x04, 0xf},
	{DESIGN_PANTHER_COVE, 0x46, 0x47, 0x08, 0xf},
	{DESIGN_PANTHER_COVE, 0x48, 0x48, 0x01, 0xf},
	{DESIGN_PANTHER_COVE, 0x75, 0x75, 0x02, 0xf},
	{DESIGN_PANTHER_COVE, 0x76, 0x76, 0x01, 0xf},
	{DESIGN_PANTHER_COVE, 0x79, 0x79, ANY_UMASK, 0xf},
	{DESIGN_PANTHER_COVE, 0xa4, 0xa4, 0x04, 0x1},
	{DESIGN_PANTHER_COVE, 0xa4, 0xa4, 0x08, 0x1},
	{DESIGN_PANTHER_COVE, 0xb1, 0xb1, 0x01, 0x8},
	{DESIGN_PANTHER_COVE, 0xb2, 0xb2, 0x01, 0xf},
	{DESIGN_PANTHER_COVE, 0xb2, 0xb2, 0x02, 0xf},
	{DESIGN_PANTHER_COVE, 0xcd, 0xcd, 0x01, 0xfc},
	{DESIGN_PANTHER_COVE, 0xcd, 0xcd, 0x02, 0x3},
	{DESIGN_PANTHER_COVE, 0xce, 0xce, ANY_UMASK, 0x1},
	{DESIGN_PANTHER_COVE, 0xd0, 0xd1, ANY_UMASK, 0xf},
	{DESIGN_PANTHER_COVE, 0xd4, 0xd4, ANY_UMASK, 0xf},
	{DESIGN_PANTHER_COVE, 0xd6, 0xd6, ANY_UMASK, 0xf},
	{DESIGN_PANTHER_COVE, 0xdf, 0xdf, ANY_UMASK, 0xf},
};

static const struct extra_register *extra_registers_of(const struct cpu_identity *cpu,
						       const char *pmu)
{
	return cpu_designs[cpu_core_design(cpu, pmu)].extra_registers;
}

uint32_t intel_registers(const struct cpu_identity *cpu, const char *pmu, uint64_t config)
{
	const struct extra_register *extra = extra_registers_of(cpu, pmu);

	for (size_t i = 0; i < MAX_EXTRA_REGISTERS; i++)
		if (extra[i].code == (config & EVTSEL_CODE))
			return extra[i].registers;
	return 0;
}

static uint64_t general_limit(const struct cpu_identity *cpu, const char *pmu,
			      const struct event_code *code)
{
	const enum design_id design = cpu_core_design(cpu, pmu);
	const uint8_t event = (uint8_t)code->config;
	const uint8_t umask = (uint8_t)(code->config >> 8);
	const struct row *row = table_find_code(cpu, event);

	if (code->precise_ip && cpu_core_has(cpu, pmu, CPU_PEBS_ON_FIRST_COUNTER))
		return 0x1;
	if (row && row->counters)
		return row->counters;
	for (size_t i = 0; i < ARRAY_SIZE(limits); i++)
		if (limits[i].design == design && event >= limits[i].first_event &&
		    event <= limits[i].last_event &&
		    (limits[i].umask == ANY_UMASK || limits[i].umask == umask))
			return limits[i].counters;
	return UINT64_MAX;
}

/* Event 0 is Linux's way to name a fixed counter or a top-down metric. */
static uint32_t fixed_only(uint64_t config)
{
	const unsigned umask = (uint8_t)(config >> 8);

	if (config & EVTSEL_EVENT)
		return 0;
	if (umask >= FIRST_METRIC_UMASK && umask < FIRST_METRIC_UMASK + N_METRICS)
		return (uint32_t)FIXED_FIRST_METRIC << (umask - FIRST_METRIC_UMASK);
	return umask == 1 || (umask >= 3 && umask <= 7) ? 1U << (umask - 1) : 0;
}

static uint32_t fixed_too(bool fixed_pebs, const struct event_code *code)
{
	if ((code->config & (EVTSEL_FILTERS | ~UINT64_C(0xffffffff))) ||
	    (code->precise_ip && !fixed_pebs))
		return 0;
	switch (code->config & EVTSEL_CODE) {
	case 0x00c0:
		return FIXED_INSTRUCTIONS;
	case 0x003c:
		return FIXED_CYCLES;
	default:
		return 0;
	}
}

static void intel_needs(const struct cpu_identity *cpu, const char *pmu,
			const struct pmu_capacity *capacity, const struct event_code *code,
			struct counter_needs *ret)
{
	const uint64_t limit = general_limit(cpu, pmu, code);

	*ret = (struct counter_needs){.fixed = fixed_only(code->config)};
	if (ret->fixed)
		return;
	/* No counters at all would read as needing none. */
	ret->general = limit & capacity->general ? limit & capacity->general : limit;
	ret->fixed = fixed_too(cpu_core_has(cpu, pmu, CPU_PEBS_ON_FIXED), code) & capacity->fixed;
	ret->registers = intel_registers(cpu, pmu, code->config);
	ret->register_value = ret->registers ? code->config1 : 0;
}

/* The kernel picks the code, so only what holds for all of its choices is known. */
static void intel_cache_needs(const struct cpu_identity *cpu, const char *pmu, uint32_t config,
			      struct counter_needs *ret)
{
	const uint32_t offcore = extra_registers_of(cpu, pmu)->registers & REGISTER_OFFCORE_BOTH;
	const uint8_t cache = (uint8_t)config;
	const bool miss = config >> 16 == PERF_COUNT_HW_CACHE_RESULT_MISS;

	if (offcore && (cache == PERF_COUNT_HW_CACHE_LL || cache == PERF_COUNT_HW_CACHE_NODE)) {
		ret->registers = offcore;
		ret->register_value = UNKNOWN_VALUE | config;
	}
	if (cpu_core_has(cpu, pmu, CPU_L1D_MISSES_ON_TWO) && cache == PERF_COUNT_HW_CACHE_L1D &&
	    miss)
		ret->general &= 0x3;
	if (cpu_core_has(cpu, pmu, CPU_CACHE_EVENTS_ON_FOUR) && cache != PERF_COUNT_HW_CACHE_BPU)
		ret->general &= 0xf;
}

void core_needs(const struct core_query *query, const struct event_code *code,
		struct counter_needs *ret)
{
	const struct cpu_identity *cpu = query->cpu;
	const char *pmu = query->pmu;
	const struct pmu_capacity capacity = core_capacity(cpu, pmu);
	/* The high half of a generic config names the PMU. */
	const uint32_t generic = (uint32_t)code->config;
	const bool is_hardware = code->type == PERF_TYPE_HARDWARE;
	struct event_code raw = *code;

	*ret = (struct counter_needs){.general = capacity.general};
	if (cpu_has(cpu, CPU_ESCR)) {
		netburst_needs(code, ret);
	} else if (code->type == PERF_TYPE_HW_CACHE) {
		if (cpu->vendor == VENDOR_INTEL)
			intel_cache_needs(cpu, pmu, generic, ret);
	} else if (cpu->vendor == VENDOR_ARM) {
		if (generic == (is_hardware ? PERF_COUNT_HW_CPU_CYCLES : ARM_CYCLES))
			ret->fixed = FIXED_CLOCK;
	} else if (cpu->vendor == VENDOR_AMD) {
		if (!is_hardware && capacity.paired &&
		    (code->config & (EVTSEL_EVENT | EVTSEL_AMD_EVENT_HIGH)) == AMD_FLOPS)
			ret->general = capacity.paired;
	} else if (cpu->vendor == VENDOR_INTEL) {
		if (is_hardware)
			raw.config = architectural_code(generic);
		if (!is_hardware || raw.config)
			intel_needs(cpu, pmu, &capacity, &raw, ret);
		ret->halves_counters =
			query->smt && cpu_has(cpu, CPU_CORRUPTS_SIBLING) &&
			(raw.config & EVTSEL_EVENT) - FIRST_CORRUPTING_EVENT < N_CORRUPTING_EVENTS;
	}
}
