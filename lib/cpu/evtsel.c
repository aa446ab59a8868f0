/* The encoders of the PMUs that are programmed through a PERFEVTSEL register. */
#include <inttypes.h>

#include "lib/cpu/capacity.h"
#include "lib/cpu/constraints.h"
#include "lib/cpu/encoder.h"
#include "lib/cpu/features.h"
#include "lib/cpu/table.h"

#define LOW_HALF UINT64_C(0xffffffff)
#define INTEL_TRANSACTIONS UINT64_C(0x300000000)
#define INTEL_VERSION_6 UINT64_C(0xff1000000000) /* eq, and a second umask */
#define NEHALEM_REQUESTS 0x00ff
#define NEHALEM_RESPONSES 0xff00
#define NEHALEM_LOAD_LATENCY 0x100b
#define AMD_CYCLES 0x76
#define AMD_OPS 0xc1

static void place_modifiers(const struct modifiers *modifiers, uint64_t *config)
{
	encoder_place(modifiers, MODIFIER_UMASK, EVTSEL_UMASK, config);
	encoder_place(modifiers, MODIFIER_EDGE, EVTSEL_EDGE, config);
	encoder_place(modifiers, MODIFIER_ANY, EVTSEL_ANY, config);
	encoder_place(modifiers, MODIFIER_INV, EVTSEL_INV, config);
	encoder_place(modifiers, MODIFIER_CMASK, EVTSEL_CMASK, config);
	encoder_place(modifiers, MODIFIER_EQUAL, EVTSEL_EQUAL, config);
}

/* Linux drops the bits that it does not take, and would count something else without a word. */
static int check_bits(const struct event_code *code, uint64_t valid, struct error *error)
{
	const uint64_t levels = code->config & (EVTSEL_USER | EVTSEL_KERNEL);

	if (code->config & EVTSEL_PIN)
		return error_set(error, -EINVAL,
				 "pc (bit 19) is refused: Linux masks off pin control");
	if ((levels == EVTSEL_USER && !code->exclude_kernel) ||
	    (levels == EVTSEL_KERNEL && !code->exclude_user))
		return error_set(error, -EOPNOTSUPP,
				 "Linux ignores a code's user and kernel bits (16 and 17); "
				 "add :%c to the event",
				 levels == EVTSEL_USER ? 'u' : 'k');
	if (code->config & ~valid)
		return error_set(error, -EOPNOTSUPP,
				 "the bits %#" PRIx64 " of the code mean nothing on this CPU",
				 code->config & ~valid);
	return 0;
}

static uint64_t intel_valid_bits(const struct cpu_identity *cpu)
{
	if (cpu_model(cpu)->design == DESIGN_UNKNOWN || cpu->counters.version >= 6)
		return LOW_HALF | INTEL_TRANSACTIONS | INTEL_VERSION_6;
	if (cpu_has(cpu, CPU_TRANSACTION_BITS))
		return LOW_HALF | INTEL_TRANSACTIONS;
	return LOW_HALF;
}

static int check_reach(const struct core_query *query, uint64_t config, struct error *error)
{
	const struct cpu_identity *cpu = query->cpu;

	if (query->confined) {
		const struct row *row = table_find_code(cpu, (uint8_t)config);

		if (config & EVTSEL_ANY)
			return encoder_refuse_confined("any", error);
		if (row && (config & row->wide))
			return encoder_refuse_confined("an event for all cores or all bus agents",
						       error);
	}
	if (!(config & EVTSEL_ANY))
		return 0;
	if (cpu->counters.version < 3)
		return error_set(error, -EOPNOTSUPP,
				 "any needs version 3 of the PMU, and this CPU has version %u",
				 cpu->counters.version);
	if (cpu->counters.any_deprecated)
		return error_set(error, -EOPNOTSUPP, "this CPU no longer has the any modifier");
	return 0;
}

bool intel_is_precise(const struct cpu_identity *cpu, uint64_t config)
{
	static const struct {
		uint8_t design;
		uint16_t code;
		uint16_t mask;
	} events[] = {
		{DESIGN_CORE2, 0x003c, 0xffff},   {DESIGN_CORE2, 0x00c0, 0xffff},
		{DESIGN_CORE2, 0xfec1, 0xffff},   {DESIGN_CORE2, 0x00c5, 0xffff},
		{DESIGN_CORE2, 0x1fc7, 0xffff},   {DESIGN_CORE2, 0xcb, 0xff},
		{DESIGN_BONNELL, 0x003c, 0xffff}, {DESIGN_BONNELL, 0x00c0, 0xffff},
		{DESIGN_BONNELL, 0x00c5, 0xffff}, {DESIGN_BONNELL, 0xcb, 0xff},
		{DESIGN_NEHALEM, 0x003c, 0xffff}, {DESIGN_NEHALEM, 0x100b, 0xffff},
		{DESIGN_NEHALEM, 0x010c, 0xffff}, {DESIGN_NEHALEM, 0x02c5, 0xffff},
		{DESIGN_NEHALEM, 0x20c8, 0xffff}, {DESIGN_NEHALEM, 0x0f, 0xff},
		{DESIGN_NEHALEM, 0xc0, 0xff},     {DESIGN_NEHALEM, 0xc2, 0xff},
		{DESIGN_NEHALEM, 0xc4, 0xff},     {DESIGN_NEHALEM, 0xc7, 0xff},
		{DESIGN_NEHALEM, 0xcb, 0xff},     {DESIGN_NEHALEM, 0xf7, 0xff},
	};
	const enum design_id design = cpu_model(cpu)->design;

	for (size_t i = 0; i < ARRAY_SIZE(events); i++)
		if (events[i].design == design && events[i].code == (config & events[i].mask))
			return true;
	return false;
}

/* On a CPU whose precise events are not listed here, the kernel is the judge. */
static int check_precise(const struct cpu_identity *cpu, const struct event_code *code,
			 struct error *error)
{
	if (code->precise_ip == 0 || !cpu_has(cpu, CPU_PEBS_LISTED))
		return 0;
	if (!intel_is_precise(cpu, code->config))
		return error_set(error, -EOPNOTSUPP,
				 "this CPU cannot sample the event precisely; leave out p");
	if (code->precise_ip > 2)
		return error_set(error, -EOPNOTSUPP, "this CPU's precision ends at pp");
	return 0;
}

static int check_offcore(bool narrow, uint64_t selection, struct error *error)
{
	if (narrow && selection > (NEHALEM_REQUESTS | NEHALEM_RESPONSES))
		return error_set(error, -EOPNOTSUPP, "offcore_rsp ends at 0xffff on this CPU");
	if (selection == 0 ||
	    (narrow && (!(selection & NEHALEM_REQUESTS) || !(selection & NEHALEM_RESPONSES))))
		return error_set(error, -EOPNOTSUPP,
				 "offcore_rsp must select a request and a response, or nothing is "
				 "counted");
	return 0;
}

static int apply_registers(const struct core_query *query, struct event_code *code,
			   struct error *error)
{
	const struct cpu_identity *cpu = query->cpu;
	const enum design_id design = cpu_core_design(cpu, query->pmu);
	const uint32_t registers = intel_registers(cpu, query->pmu, code->config);
	const bool offcore = registers & (REGISTER_OFFCORE_0 | REGISTER_OFFCORE_1);
	uint32_t offered = ~(MODIFIER_BIT(LDLAT) | MODIFIER_BIT(OFFCORE_RSP));

	if (offcore || design == DESIGN_UNKNOWN)
		offered |= MODIFIER_BIT(OFFCORE_RSP);
	if (registers == REGISTER_LDLAT || design == DESIGN_UNKNOWN)
		offered |= MODIFIER_BIT(LDLAT);

	const int r = encoder_refuse_others(&query->modifiers, offered, "this event", error);
	if (r < 0)
		return r;
	if (offered & MODIFIER_BIT(LDLAT))
		encoder_place(&query->modifiers, MODIFIER_LDLAT, UINT64_MAX, &code->config1);
	if (offered & MODIFIER_BIT(OFFCORE_RSP))
		encoder_place(&query->modifiers, MODIFIER_OFFCORE_RSP, UINT64_MAX, &code->config1);

	if (registers == REGISTER_LDLAT && (code->config & EVTSEL_CODE) == NEHALEM_LOAD_LATENCY) {
		if (code->config & EVTSEL_FILTERS)
			return error_set(error, -EOPNOTSUPP,
					 "load latency works with none of edge, inv and cmask");
		/* Without PEBS no load is ever picked. */
		code->precise_ip = MAX(code->precise_ip, 1);
	}
	return offcore ? check_offcore(cpu_core_has(cpu, query->pmu, CPU_NARROW_OFFCORE),
				       code->config1, error)
		       : 0;
}

int intel_apply(const struct core_query *query, struct event_code *code, struct error *error)
{
	const struct cpu_identity *cpu = query->cpu;
	const uint32_t offered = MODIFIERS_OF_LEVEL | MODIFIERS_OF_EVTSEL | MODIFIER_BIT(ANY) |
				 MODIFIER_BIT(PRECISE) | MODIFIER_BIT(LDLAT) |
				 MODIFIER_BIT(OFFCORE_RSP) | MODIFIER_BIT(EQUAL);
	struct counter_needs needs;
	int r;

	place_modifiers(&query->modifiers, &code->config);
	r = check_reach(query, code->config, error);
	if (r == 0)
		r = check_bits(code, intel_valid_bits(cpu), error);
	if (r == 0)
		r = encoder_refuse_others(&query->modifiers, offered, "this CPU", error);
	if (r == 0)
		r = apply_registers(query, code, error);
	if (r == 0)
		r = check_precise(cpu, code, error);
	if (r < 0)
		return r;

	core_needs(query, code, &needs);
	if (!needs.general && (code->config & EVTSEL_FILTERS))
		return error_set(
			error, -EOPNOTSUPP,
			"only a fixed counter counts this, and it has no edge, inv or cmask");
	return 0;
}

int amd_apply(const struct core_query *query, struct event_code *code, struct error *error)
{
	const uint32_t offered = MODIFIERS_OF_LEVEL | MODIFIERS_OF_EVTSEL | MODIFIER_BIT(PRECISE);
	const int r = encoder_refuse_others(&query->modifiers, offered, "an AMD CPU", error);

	if (r < 0)
		return r;
	place_modifiers(&query->modifiers, &code->config);
	if (code->precise_ip && code->config != AMD_CYCLES && code->config != AMD_OPS)
		return error_set(error, -EOPNOTSUPP,
				 "an AMD CPU samples only cycles and ops precisely; leave out p");
	return check_bits(code, (LOW_HALF & ~EVTSEL_ANY) | EVTSEL_AMD_EVENT_HIGH, error);
}

void uncore_needs(uint64_t config, struct counter_needs *ret)
{
	if (config == EVTSEL_UNCORE_CLOCK)
		*ret = (struct counter_needs){.fixed = FIXED_CLOCK};
	else
		*ret = (struct counter_needs){.general = NEHALEM_UNCORE_COUNTERS};
}

int uncore_apply(const struct core_query *query, struct encoding *encoding, struct error *error)
{
	const struct modifiers *modifiers = &query->modifiers;
	const bool clock = encoding->code.config == EVTSEL_UNCORE_CLOCK;

	if (modifiers_user_only(modifiers) || modifiers_kernel_only(modifiers))
		return error_set(error, -EINVAL,
				 "an uncore event cannot tell user from kernel; leave out u and k");
	if (encoder_refuse_others(modifiers, MODIFIERS_OF_LEVEL | (clock ? 0 : MODIFIERS_OF_EVTSEL),
				  clock ? "the uncore's fixed clock" : "an uncore event",
				  error) < 0)
		return -EINVAL;
	place_modifiers(modifiers, &encoding->code.config);
	uncore_needs(encoding->code.config, &encoding->needs);
	return 0;
}

size_t evtsel_decode(const struct cpu_identity *cpu, enum event_class class,
		     const struct event_code *code, struct code_field *ret)
{
	static const struct layout common[] = {
		{"event", EVTSEL_EVENT}, {"umask", EVTSEL_UMASK}, {"edge", EVTSEL_EDGE},
		{"inv", EVTSEL_INV},     {"cmask", EVTSEL_CMASK},
	};
	static const struct layout any[] = {{"any", EVTSEL_ANY}};
	static const struct layout later[] = {
		{"in_tx", UINT64_C(1) << 32},
		{"in_tx_cp", UINT64_C(1) << 33},
		{"eq", EVTSEL_EQUAL},
		{"umask2", UINT64_C(0xff) << 40},
	};
	size_t n = encoder_split(common, ARRAY_SIZE(common), code->config, ret, 0);

	if (class == EVENT_UNCORE)
		return n;
	if (cpu->vendor == VENDOR_AMD) {
		ret[0].value |= (code->config & EVTSEL_AMD_EVENT_HIGH) >> 24;
		return n;
	}
	n = encoder_split(any, 1, code->config, ret, n);
	for (size_t i = 0; i < ARRAY_SIZE(later); i++)
		if (code->config & later[i].mask)
			n = encoder_split(&later[i], 1, code->config, ret, n);

	const uint32_t registers = intel_registers(cpu, NULL, code->config);
	if (registers == REGISTER_LDLAT)
		ret[n++] = (struct code_field){"ldlat", code->config1};
	else if (registers == REGISTER_FRONTEND)
		ret[n++] = (struct code_field){"frontend", code->config1};
	else if (registers)
		ret[n++] = (struct code_field){"offcore_rsp", code->config1};
	return n;
}
