/* The rungs of an event that every CPU has in some form: fixed, architectural, the model's own. */
#include "lib/events/sources/ladder.h"

#include "lib/cpu/architectural.h"
#include "lib/cpu/capacity.h"
#include "lib/cpu/encode.h"
#include "lib/cpu/encoder.h"
#include "lib/cpu/features.h"
#include "lib/cpu/table.h"

#define MAX_RUNGS 3

/* Each model's own code for the same thing, by PERF_COUNT_HW_*; 0 where it has none. */
static uint64_t model_code(const struct cpu_identity *cpu, uint32_t generic)
{
	const uint64_t *codes = cpu_design(cpu)->generic_codes;

	return codes && generic < N_GENERIC_CODES ? codes[generic] : 0;
}

int ladder_generic_of_model(const struct cpu_identity *cpu, uint64_t config)
{
	for (uint32_t generic = 0; config && generic < ARRAY_SIZE(architectural_events); generic++)
		if (model_code(cpu, generic) == config)
			return (int)generic;
	return BUILTIN_NO_GENERIC;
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
	const struct cpu_identity *cpu = query->cpu;

	if (cpu->vendor != VENDOR_INTEL || generic >= ARRAY_SIZE(architectural_events))
		return 0;

	const struct architectural_event *ladder = &architectural_events[generic];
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
		.precise = intel_is_precise(query->cpu, architectural_code((uint32_t)generic)),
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
		return cpu->vendor == VENDOR_INTEL && !cpu_has(cpu, CPU_ESCR);
	case PERF_COUNT_HW_BRANCH_MISSES:
		if (cpu_has(cpu, CPU_MAY_LACK_BRANCH_MISSES))
			return cpu->counters.architectural & architectural_events[generic].ebx_mask;
		return cpu->vendor != VENDOR_ARM;
	default:
		return true;
	}
}

int ladder_of_architectural(const struct builtin_query *query, uint64_t config, struct arena *arena,
			    struct builtin_event *ret, struct error *error)
{
	int generic = ARRAY_SIZE(architectural_events) - 1;

	while (generic > 0 && architectural_events[generic].code != config)
		generic--;

	const int r = builtin_ladder(query, generic, arena, ret, error);
	ret->stem = architectural_events[generic].stem;
	if (!generic_is_same(query->cpu, generic))
		ret->generic = BUILTIN_NO_GENERIC;
	return r;
}
