#include "lib/cpu/encode.h"

#include "lib/cpu/architectural.h"
#include "lib/cpu/capacity.h"
#include "lib/cpu/constraints.h"

#define ARM_EVENT UINT64_C(0xffff)

static bool lacks_reference(const struct core_query *query)
{
	return cpu_core_has(query->cpu, query->pmu, CPU_REFERENCE_ONLY_FIXED) &&
	       !(core_capacity(query->cpu, query->pmu).fixed & FIXED_REFERENCE);
}

/* Returns 0, or -EOPNOTSUPP where Linux is known to lack a generic event or to count another. */
static int check_generic(const struct core_query *query, const struct event_code *code,
			 struct error *error)
{
	const struct cpu_identity *cpu = query->cpu;
	const bool before_architectural = cpu_has(cpu, CPU_BEFORE_ARCHITECTURAL);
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
	    (is_hardware && cpu_has(cpu, CPU_PEBS_LISTED) &&
	     (code->precise_ip > 2 || !intel_is_precise(cpu, architectural_code(generic)))))
		return error_set(error, -EOPNOTSUPP,
				 "this CPU cannot sample the event so precisely; leave out p");
	return 0;
}

static int arm_apply(const struct core_query *query, const struct event_code *code,
		     struct error *error)
{
	if (code->config & ~ARM_EVENT)
		return error_set(error, -EOPNOTSUPP, "an Arm event's code ends at 0xffff");
	return encoder_refuse_others(&query->modifiers, MODIFIERS_OF_LEVEL, "an Arm CPU", error);
}

static int generic_apply(const struct core_query *query, const struct event_code *code,
			 struct error *error)
{
	const int r =
		encoder_refuse_others(&query->modifiers, MODIFIERS_OF_LEVEL | MODIFIER_BIT(PRECISE),
				      "the kernel's generic event", error);

	return r < 0 ? r : check_generic(query, code, error);
}

static int family_apply(const struct core_query *query, struct encoding *encoding,
			struct error *error)
{
	const struct cpu_identity *cpu = query->cpu;
	struct event_code *code = &encoding->code;

	if (code->type == PERF_TYPE_HARDWARE || code->type == PERF_TYPE_HW_CACHE)
		return generic_apply(query, code, error);
	if (cpu->vendor == VENDOR_ARM)
		return arm_apply(query, code, error);
	if (cpu->vendor == VENDOR_AMD)
		return amd_apply(query, code, error);
	if (cpu_has(cpu, CPU_ESCR))
		return netburst_apply(query, encoding, error);
	return intel_apply(query, code, error);
}

static int set_needs(const struct core_query *query, struct encoding *encoding, struct error *error)
{
	const struct pmu_capacity capacity = core_capacity(query->cpu, query->pmu);
	const struct counter_needs given = encoding->needs;
	struct counter_needs *needs = &encoding->needs;

	core_needs(query, &encoding->code, needs);
	if ((given.general & needs->general) && needs->general != capacity.paired)
		needs->general &= given.general;
	if (given.registers && !needs->registers) {
		needs->registers = given.registers;
		needs->register_value = encoding->code.config1;
	}
	if (encoding->via == VIA_FIXED && !needs->fixed)
		encoding->via = VIA_ARCHITECTURAL;
	if (!(needs->general & capacity.general) && !(needs->fixed & capacity.fixed))
		return error_set(error, -EOPNOTSUPP, "this CPU lacks the %s counter that it needs",
				 needs->general ? "general" : "fixed");
	return 0;
}

int encoder_apply(const struct core_query *query, struct encoding *encoding, struct error *error)
{
	const struct modifiers *modifiers = &query->modifiers;
	struct event_code *code = &encoding->code;

	if (query->confined && modifiers->value[MODIFIER_ANY])
		return encoder_refuse_confined("any", error);
	code->exclude_host = modifiers_guest_only(modifiers);
	code->exclude_guest = modifiers_host_only(modifiers);
	if ((code->exclude_host || code->exclude_guest) &&
	    cpu_has(query->cpu, CPU_BEFORE_ARCHITECTURAL))
		return error_set(error, -EOPNOTSUPP,
				 "Linux cannot tell guests from their host on this CPU");
	if (modifiers->given & (MODIFIER_BIT(USER) | MODIFIER_BIT(KERNEL))) {
		code->exclude_kernel = modifiers_user_only(modifiers);
		code->exclude_user = modifiers_kernel_only(modifiers);
	}
	if (modifiers_have(modifiers, MODIFIER_PRECISE))
		code->precise_ip = (uint8_t)modifiers->value[MODIFIER_PRECISE];

	const int r = family_apply(query, encoding, error);
	return r < 0 ? r : set_needs(query, encoding, error);
}

size_t encoder_decode(const struct cpu_identity *cpu, enum event_class class,
		      const struct event_code *code, struct code_field ret[MAX_CODE_FIELDS])
{
	static const struct layout arm[] = {{"event", ARM_EVENT}};

	if (cpu->vendor == VENDOR_ARM)
		return encoder_split(arm, ARRAY_SIZE(arm), code->config, ret, 0);
	if (cpu_has(cpu, CPU_ESCR))
		return netburst_decode(code, ret);
	return evtsel_decode(cpu, class, code, ret);
}
