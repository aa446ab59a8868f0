/* The counters and extra registers that an event may use. The limits are those of Linux 6.12. */
#include "lib/events/capacity.h"
#include "lib/events/encoder.h"
#include "lib/events/ladder.h"
#include "lib/events/table.h"
#include "lib/host/model.h"

#define FIRST_CORRUPTING_EVENT 0xd0
#define N_CORRUPTING_EVENTS 4
#define ANY_UMASK (-1)
#define BOTH_OFFCORE (REGISTER_OFFCORE_0 | REGISTER_OFFCORE_1)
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
};

/* Linux moves an offcore event to the other register when its own is taken. */
static const struct {
	uint8_t first_design;
	uint8_t last_design;
	uint16_t code;
	uint8_t registers;
} extra_registers[] = {
	{DESIGN_NEHALEM, DESIGN_NEHALEM, 0x01b7, REGISTER_OFFCORE_0},
	{DESIGN_WESTMERE, DESIGN_ICE_LAKE, 0x01b7, BOTH_OFFCORE},
	{DESIGN_WESTMERE, DESIGN_ICE_LAKE, 0x01bb, BOTH_OFFCORE},
	{DESIGN_GOLDEN_COVE, DESIGN_LION_COVE, 0x012a, BOTH_OFFCORE},
	{DESIGN_GOLDEN_COVE, DESIGN_LION_COVE, 0x012b, BOTH_OFFCORE},
	{DESIGN_LATER_ATOM, DESIGN_LATER_ATOM, 0x01b7, BOTH_OFFCORE},
	{DESIGN_LATER_ATOM, DESIGN_LATER_ATOM, 0x02b7, BOTH_OFFCORE},
	{DESIGN_NEHALEM, DESIGN_WESTMERE, 0x100b, REGISTER_LDLAT},
	{DESIGN_SANDY_BRIDGE, DESIGN_LION_COVE, 0x01cd, REGISTER_LDLAT},
	{DESIGN_LATER_ATOM, DESIGN_LATER_ATOM, 0x05d0, REGISTER_LDLAT},
	{DESIGN_SKYLAKE, DESIGN_GOLDEN_COVE, 0x01c6, REGISTER_FRONTEND},
	{DESIGN_GOLDEN_COVE, DESIGN_LION_COVE, 0x02c6, REGISTER_FRONTEND},
	{DESIGN_GOLDEN_COVE, DESIGN_LION_COVE, 0x03c6, REGISTER_FRONTEND},
	{DESIGN_GOLDEN_COVE, DESIGN_LION_COVE, 0x40ad, REGISTER_FRONTEND},
	{DESIGN_GOLDEN_COVE, DESIGN_LION_COVE, 0x04c2, REGISTER_FRONTEND},
};

uint32_t intel_registers(const struct cpu_identity *cpu, const char *pmu, uint64_t config)
{
	const enum cpu_design design = cpu_core_design(cpu, pmu);

	for (size_t i = 0; i < ARRAY_SIZE(extra_registers); i++)
		if (extra_registers[i].code == (config & EVTSEL_CODE) &&
		    design >= extra_registers[i].first_design &&
		    design <= extra_registers[i].last_design)
			return extra_registers[i].registers;
	return 0;
}

static uint64_t general_limit(const struct cpu_identity *cpu, enum cpu_design design,
			      const struct event_code *code)
{
	const uint8_t event = (uint8_t)code->config;
	const uint8_t umask = (uint8_t)(code->config >> 8);
	const struct row *row = table_find_code(cpu, event);

	if (code->precise_ip && (design == DESIGN_CORE2 || design == DESIGN_BONNELL))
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

static uint32_t fixed_too(enum cpu_design design, const struct event_code *code)
{
	const bool fixed_pebs = design >= DESIGN_ICE_LAKE && design != DESIGN_BONNELL;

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
	const enum cpu_design design = cpu_core_design(cpu, pmu);
	const uint64_t limit = general_limit(cpu, design, code);

	*ret = (struct counter_needs){.fixed = fixed_only(code->config)};
	if (ret->fixed)
		return;
	/* No counters at all would read as needing none. */
	ret->general = limit & capacity->general ? limit & capacity->general : limit;
	ret->fixed = fixed_too(design, code) & capacity->fixed;
	ret->registers = intel_registers(cpu, pmu, code->config);
	ret->register_value = ret->registers ? code->config1 : 0;
}

/* The kernel picks the code, so only what holds for all of its choices is known. */
static void intel_cache_needs(enum cpu_design design, uint32_t config, struct counter_needs *ret)
{
	const uint8_t cache = (uint8_t)config;
	const bool miss = config >> 16 == PERF_COUNT_HW_CACHE_RESULT_MISS;

	if (design < DESIGN_NEHALEM || design == DESIGN_BONNELL)
		return;
	if (cache == PERF_COUNT_HW_CACHE_LL || cache == PERF_COUNT_HW_CACHE_NODE) {
		ret->registers = design == DESIGN_NEHALEM ? REGISTER_OFFCORE_0 : BOTH_OFFCORE;
		ret->register_value = UNKNOWN_VALUE | config;
	}
	if (design <= DESIGN_WESTMERE && cache == PERF_COUNT_HW_CACHE_L1D && miss)
		ret->general &= 0x3;
	if ((design == DESIGN_ICE_LAKE || design == DESIGN_GOLDEN_COVE) &&
	    cache != PERF_COUNT_HW_CACHE_BPU)
		ret->general &= 0xf;
}

void builtin_needs(const struct host *host, const char *pmu, const struct event_code *code,
		   struct counter_needs *ret)
{
	const struct cpu_identity *cpu = &host->cpu;
	const struct pmu_capacity capacity = core_capacity(cpu, pmu);
	const enum cpu_design design = cpu_core_design(cpu, pmu);
	/* The high half of a generic config names the PMU. */
	const uint32_t generic = (uint32_t)code->config;
	const bool is_hardware = code->type == PERF_TYPE_HARDWARE;
	struct event_code raw = *code;

	*ret = (struct counter_needs){.general = capacity.general};
	if (design == DESIGN_NETBURST) {
		netburst_needs(code, ret);
	} else if (code->type == PERF_TYPE_HW_CACHE) {
		if (cpu->vendor == VENDOR_INTEL)
			intel_cache_needs(design, generic, ret);
	} else if (cpu->vendor == VENDOR_ARM) {
		if (generic == (is_hardware ? PERF_COUNT_HW_CPU_CYCLES : ARM_CYCLES))
			ret->fixed = FIXED_CLOCK;
	} else if (cpu->vendor == VENDOR_AMD) {
		if (!is_hardware && capacity.paired &&
		    (code->config & (EVTSEL_EVENT | EVTSEL_AMD_EVENT_HIGH)) == AMD_FLOPS)
			ret->general = capacity.paired;
	} else if (cpu->vendor == VENDOR_INTEL) {
		if (is_hardware)
			raw.config = ladder_architectural_code(generic);
		if (!is_hardware || raw.config)
			intel_needs(cpu, pmu, &capacity, &raw, ret);
		ret->halves_counters =
			host->smt && cpu_corrupts_sibling(cpu) &&
			(raw.config & EVTSEL_EVENT) - FIRST_CORRUPTING_EVENT < N_CORRUPTING_EVENTS;
	}
}
