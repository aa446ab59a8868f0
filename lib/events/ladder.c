/* The rungs of an event that every CPU has in some form: fixed, architectural, the model's own. */
#include "lib/events/ladder.h"

#include "lib/events/capacity.h"
#include "lib/events/encoder.h"
#include "lib/events/table.h"
#include "lib/host/model.h"

#define MAX_RUNGS 3

/* By PERF_COUNT_HW_*. */
static const struct ladder {
	char stem[16];
	uint16_t code;
	uint8_t fixed;
	uint8_t ebx_mask;
} ladders[] = {
	[PERF_COUNT_HW_CPU_CYCLES] = {"cycles", 0x003c, FIXED_CYCLES, 1 << 0},
	[PERF_COUNT_HW_INSTRUCTIONS] = {"instructions", 0x00c0, FIXED_INSTRUCTIONS, 1 << 1},
	[PERF_COUNT_HW_BUS_CYCLES] = {"bus_cycles", 0x013c, 0, 1 << 2},
	[PERF_COUNT_HW_CACHE_REFERENCES] = {"llc_references", 0x4f2e, 0, 1 << 3},
	[PERF_COUNT_HW_CACHE_MISSES] = {"llc_misses", 0x412e, 0, 1 << 4},
	[PERF_COUNT_HW_BRANCH_INSTRUCTIONS] = {"branches", 0x00c4, 0, 1 << 5},
	[PERF_COUNT_HW_BRANCH_MISSES] = {"branch_misses", 0x00c5, 0, 1 << 6},
	[PERF_COUNT_HW_REF_CPU_CYCLES] = {"ref_cycles", 0x0300, FIXED_REFERENCE, 0},
};

/* Each model's own code for the same thing, by PERF_COUNT_HW_*; 0 where it has none. */
static uint64_t model_code(const struct cpu_identity *cpu, uint32_t generic)
{
	enum {
		N = PERF_COUNT_HW_BUS_CYCLES + 1
	};
	static const uint64_t p6[N] = {0x0079, 0x00c0, 0x0f2e, 0x012e, 0x00c4, 0x00c5};
	static const uint64_t netburst[N] = {0x3000020000000000, 0x4c000a0000000000, 0, 0,
					     0x38003c0000000000};
	static const uint64_t core2[N] = {0x003c, 0x00c0, 0x4f2e, 0x412e, 0x00c4, 0x00c5, 0x013c};
	static const uint64_t nehalem[N] = {0x003c, 0x01c0, 0x4f2e, 0x412e, 0x04c4, 0, 0x013c};
	static const uint64_t zen[N] = {0x0076, 0x00c0, 0, 0, 0x00c2, 0x00c3};

	if (generic >= N)
		return 0;
	switch (table_of_cpu(cpu)) {
	case TABLE_NONE:
		return cpu_design(cpu) == DESIGN_WESTMERE ? nehalem[generic] : 0;
	case TABLE_P6:
		return p6[generic];
	case TABLE_NETBURST:
		return netburst[generic];
	case TABLE_CORE2:
	case TABLE_ATOM:
		return core2[generic];
	case TABLE_NEHALEM:
		return nehalem[generic];
	default:
		return zen[generic];
	}
}

uint64_t ladder_architectural_code(uint32_t generic)
{
	return generic < ARRAY_SIZE(ladders) ? ladders[generic].code : 0;
}

int ladder_generic_of_model(const struct cpu_identity *cpu, uint64_t config)
{
	for (uint32_t generic = 0; config && generic < ARRAY_SIZE(ladders); generic++)
		if (model_code(cpu, generic) == config)
			return (int)generic;
	return BUILTIN_NO_GENERIC;
}

/* Later designs can count reference cycles on a general counter too. */
static bool lacks_reference(const struct builtin_query *query)
{
	const struct cpu_identity *cpu = &query->host->cpu;
	const enum cpu_design design = cpu_core_design(cpu, query->pmu);

	return ((design >= DESIGN_P6 && design <= DESIGN_ICE_LAKE) || design == DESIGN_BONNELL) &&
	       !(core_capacity(cpu, query->pmu).fixed & FIXED_REFERENCE);
}

int ladder_check_generic(const struct builtin_query *query, const struct event_code *code,
			 struct error *error)
{
	const struct cpu_identity *cpu = &query->host->cpu;
	const enum cpu_design design = cpu_design(cpu);
	const bool before_architectural = design == DESIGN_P6 || design == DESIGN_NETBURST;
	const uint32_t generic = (uint32_t)code->config;
	const bool is_hardware = code->type == PERF_TYPE_HARDWARE;

	if (is_hardware && generic == PERF_COUNT_HW_BUS_CYCLES && before_architectural)
		return error_set(error, -EOPNOTSUPP,
				 "this CPU cannot count bus cycles; Linux would count only those "
				 "that carry data");
	if (is_hardware && generic == PERF_COUNT_HW_REF_CPU_CYCLES && lacks_reference(query))
		return error_set(error, -EOPNOTSUPP,
				 "this CPU lacks the fixed counter for reference cycles");
	if (!code->precise_ip)
		return 0;
	if (before_architectural || cpu->vendor == VENDOR_ARM ||
	    (cpu->vendor == VENDOR_INTEL && is_hardware && table_of_cpu(cpu) != TABLE_NONE &&
	     (code->precise_ip > 2 || !intel_is_precise(cpu, ladder_architectural_code(generic)))))
		return error_set(error, -EOPNOTSUPP,
				 "this CPU cannot sample the event so precisely; leave out p");
	return 0;
}

int ladder_unsupported(struct builtin_event *event, const char *detail, struct arena *arena,
		       struct error *error)
{
	event->n_rungs = 0;
	event->reason = REASON_UNSUPPORTED;
	event->detail = arena_strdup(arena, detail);
	return event->detail ? 0 : error_no_memory(error);
}

/* The code of one rung, or 0 if this CPU does not have it. On AMD and Arm the kernel knows best. */
static uint64_t rung_code(const struct builtin_query *query, uint32_t generic, enum via via)
{
	const struct cpu_identity *cpu = &query->host->cpu;

	if (cpu->vendor != VENDOR_INTEL || generic >= ARRAY_SIZE(ladders))
		return 0;

	const struct ladder *ladder = &ladders[generic];
	if (via == VIA_MODEL)
		return model_code(cpu, generic);
	if (via == VIA_ARCHITECTURAL)
		return cpu->counters.architectural & ladder->ebx_mask ? ladder->code : 0;
	if (cpu->counters.version < 2)
		return 0;
	return core_capacity(cpu, query->pmu).fixed & ladder->fixed ? ladder->code : 0;
}

static bool has_rung(const struct builtin_event *event, const struct event_code *code)
{
	for (size_t i = 0; i < event->n_rungs; i++)
		if (event_code_equal(&event->rungs[i].code, code))
			return true;
	return false;
}

int builtin_ladder(const struct builtin_query *query, int generic, struct arena *arena,
		   struct builtin_event *ret, struct error *error)
{
	static const enum via order[MAX_RUNGS] = {VIA_FIXED, VIA_ARCHITECTURAL, VIA_MODEL};
	struct error why = {"this CPU has no event that counts the same thing"};

	*ret = (struct builtin_event){
		.class = EVENT_CORE,
		.precise = intel_is_precise(&query->host->cpu,
					    ladder_architectural_code((uint32_t)generic)),
		.modifiers = query->modifiers,
		.rungs = ARENA_NEW(arena, struct encoding, MAX_RUNGS),
		.generic = generic,
	};
	if (!ret->rungs)
		return error_no_memory(error);

	for (size_t i = 0; i < MAX_RUNGS; i++) {
		struct encoding rung = {
			.code = {.type = PERF_TYPE_RAW,
				 .config = rung_code(query, (uint32_t)generic, order[i])},
			.via = order[i],
			.scale = 1,
		};
		if (!rung.code.config)
			continue;

		const int r = builtin_apply(query, &rung, &why);
		if (r == -EINVAL)
			return error_set(error, r, "%s", why.text);
		if (r == 0 && rung.via != order[i])
			error_format(&why, "a modifier rules out the fixed counter that it needs");
		else if (r == 0 && !has_rung(ret, &rung.code))
			ret->rungs[ret->n_rungs++] = rung;
	}
	return ret->n_rungs ? 0 : ladder_unsupported(ret, why.text, arena, error);
}

/* Under these generic names, other CPUs count another cache, another clock or speculation too. */
static bool generic_is_same(const struct cpu_identity *cpu, int generic)
{
	switch (generic) {
	case PERF_COUNT_HW_CACHE_REFERENCES:
	case PERF_COUNT_HW_CACHE_MISSES:
	case PERF_COUNT_HW_BUS_CYCLES:
		return cpu->vendor == VENDOR_INTEL && cpu_design(cpu) != DESIGN_NETBURST;
	case PERF_COUNT_HW_BRANCH_MISSES:
		/* Where Nehalem withdraws the event, Linux counts mispredictions as they execute.
		 */
		if (cpu_design(cpu) == DESIGN_NEHALEM)
			return cpu->counters.architectural & ladders[generic].ebx_mask;
		return cpu->vendor != VENDOR_ARM;
	default:
		return true;
	}
}

int ladder_of_architectural(const struct builtin_query *query, uint64_t config, struct arena *arena,
			    struct builtin_event *ret, struct error *error)
{
	int generic = ARRAY_SIZE(ladders) - 1;

	while (generic > 0 && ladders[generic].code != config)
		generic--;

	const int r = builtin_ladder(query, generic, arena, ret, error);
	ret->stem = ladders[generic].stem;
	if (!generic_is_same(&query->host->cpu, generic))
		ret->generic = BUILTIN_NO_GENERIC;
	return r;
}
