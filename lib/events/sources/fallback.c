/* The codes of an event that every CPU has in some form: fixed, architectural, the model's own. */
#include "lib/events/sources/fallback.h"

#include "lib/cpu/architectural.h"
#include "lib/cpu/capacity.h"
#include "lib/cpu/encode.h"
#include "lib/cpu/encoder.h"
#include "lib/cpu/features.h"
#include "lib/cpu/table.h"

#define N_RAW_CODES 3

/* Each model's own code for the same thing, by PERF_COUNT_HW_*; 0 where it has none. */
static uint64_t model_code(const struct cpu_identity *cpu, uint32_t generic)
{
	const uint64_t *codes = cpu_design(cpu)->generic_codes;

	return codes && generic < N_GENERIC_CODES ? codes[generic] : 0;
}

int fallback_generic_of_model(const struct cpu_identity *cpu, uint64_t config)
{
	for (uint32_t generic = 0; config && generic < ARRAY_SIZE(architectural_events); generic++)
		if (model_code(cpu, generic) == config)
			return (int)generic;
	return BUILTIN_NO_GENERIC;
}

int fallback_unsupported(struct builtin_event *event, const char *detail, struct arena *arena,
			 struct error *error)
{
	event->n_encodings = 0;
	event->reason = REASON_UNSUPPORTED;
	event->detail = arena_strdup(arena, detail);
	return event->detail ? 0 : error_no_memory(error);
}

/* The fixed, architectural or model's code, or 0 if this CPU does not have it. Only Intel has them.
 */
static uint64_t encoding_code(const struct core_query *query, uint32_t generic, enum via via)
{
	const struct cpu_identity *cpu = query->cpu;

	if (cpu->vendor != VENDOR_INTEL || generic >= ARRAY_SIZE(architectural_events))
		return 0;

	const struct architectural_event *event = &architectural_events[generic];
	if (via == VIA_MODEL)
		return model_code(cpu, generic);
	if (via == VIA_ARCHITECTURAL)
		return cpu->counters.architectural & event->ebx_mask ? event->code : 0;
	if (cpu->counters.version < 2)
		return 0;
	return core_capacity(cpu, query->pmu).fixed & event->fixed ? event->code : 0;
}

static bool has_encoding(const struct builtin_event *event, const struct event_code *code)
{
	for (size_t i = 0; i < event->n_encodings; i++)
		if (event_code_equal(&event->encodings[i].code, code))
			return true;
	return false;
}

int fallback_of_generic(const struct core_query *query, int generic, struct arena *arena,
			struct builtin_event *ret, struct error *error)
{
	static const enum via order[N_RAW_CODES] = {VIA_FIXED, VIA_ARCHITECTURAL, VIA_MODEL};
	struct error why = {"this CPU has no event that counts the same thing"};

	*ret = (struct builtin_event){
		.class = EVENT_CORE,
		.precise = intel_is_precise(query->cpu, architectural_code((uint32_t)generic)),
		.modifiers = query->modifiers,
		.encodings = ARENA_NEW(arena, struct encoding, N_RAW_CODES),
		.generic = generic,
	};
	if (!ret->encodings)
		return error_no_memory(error);

	for (size_t i = 0; i < N_RAW_CODES; i++) {
		struct encoding encoding = {
			.code = {.type = PERF_TYPE_RAW,
				 .config = encoding_code(query, (uint32_t)generic, order[i])},
			.via = order[i],
			.scale = 1,
		};
		if (!encoding.code.config)
			continue;

		const int r = encoder_apply(query, &encoding, &why);
		if (r == -EINVAL)
			return error_set(error, r, "%s", why.text);
		if (r == 0 && encoding.via != order[i])
			error_format(&why, "a modifier rules out the fixed counter that it needs");
		else if (r == 0 && !has_encoding(ret, &encoding.code))
			ret->encodings[ret->n_encodings++] = encoding;
	}
	return ret->n_encodings ? 0 : fallback_unsupported(ret, why.text, arena, error);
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

int fallback_of_architectural(const struct core_query *query, uint64_t config, struct arena *arena,
			      struct builtin_event *ret, struct error *error)
{
	int generic = ARRAY_SIZE(architectural_events) - 1;

	while (generic > 0 && architectural_events[generic].code != config)
		generic--;

	const int r = fallback_of_generic(query, generic, arena, ret, error);
	ret->stem = architectural_events[generic].stem;
	if (!generic_is_same(query->cpu, generic))
		ret->generic = BUILTIN_NO_GENERIC;
	return r;
}
