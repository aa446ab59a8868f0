/* Hands a code to its family's encoder, and holds what the encoders share. */
#include "lib/events/encoder.h"

#include "lib/events/capacity.h"
#include "lib/events/ladder.h"
#include "lib/host/model.h"

#define ARM_EVENT UINT64_C(0xffff)

int encoder_refuse_others(const struct modifiers *modifiers, uint32_t offered, const char *what,
			  struct error *error)
{
	for (enum modifier modifier = 0; modifier < N_MODIFIERS; modifier++) {
		/* Switching off what is not there changes nothing, but umask=0 does. */
		const bool asked = modifier == MODIFIER_UMASK ? modifiers_have(modifiers, modifier)
							      : modifiers->value[modifier] != 0;

		if (asked && !(offered >> modifier & 1))
			return error_set(error, -EOPNOTSUPP, "%s has no %s modifier", what,
					 modifier_name(modifier));
	}
	return 0;
}

int encoder_refuse_confined(const char *what, struct error *error)
{
	return error_set(error, -EINVAL,
			 "%s watches other people's work, so it is refused in the thread, pool, "
			 "process and cgroup scopes; use the cpu or system scope",
			 what);
}

void encoder_place(const struct modifiers *modifiers, enum modifier modifier, uint64_t mask,
		   uint64_t *config)
{
	if (modifiers_have(modifiers, modifier))
		*config = (*config & ~mask) | modifiers->value[modifier] << __builtin_ctzll(mask);
}

size_t encoder_split(const struct layout *fields, size_t n_fields, uint64_t config,
		     struct builtin_field *ret, size_t n)
{
	for (size_t i = 0; i < n_fields; i++)
		ret[n++] = (struct builtin_field){fields[i].name,
						  (config & fields[i].mask) >>
							  __builtin_ctzll(fields[i].mask)};
	return n;
}

static int arm_apply(const struct builtin_query *query, const struct event_code *code,
		     struct error *error)
{
	if (code->config & ~ARM_EVENT)
		return error_set(error, -EOPNOTSUPP, "an Arm event's code ends at 0xffff");
	return encoder_refuse_others(&query->modifiers, MODIFIERS_OF_LEVEL, "an Arm CPU", error);
}

static int generic_apply(const struct builtin_query *query, const struct event_code *code,
			 struct error *error)
{
	const int r =
		encoder_refuse_others(&query->modifiers, MODIFIERS_OF_LEVEL | MODIFIER_BIT(PRECISE),
				      "the kernel's generic event", error);

	return r < 0 ? r : ladder_check_generic(query, code, error);
}

static int family_apply(const struct builtin_query *query, struct encoding *encoding,
			struct error *error)
{
	const struct cpu_identity *cpu = &query->host->cpu;
	struct event_code *code = &encoding->code;

	if (code->type == PERF_TYPE_HARDWARE || code->type == PERF_TYPE_HW_CACHE)
		return generic_apply(query, code, error);
	if (cpu->vendor == VENDOR_ARM)
		return arm_apply(query, code, error);
	if (cpu->vendor == VENDOR_AMD)
		return amd_apply(query, code, error);
	if (cpu_design(cpu) == DESIGN_NETBURST)
		return netburst_apply(query, encoding, error);
	return intel_apply(query, code, error);
}

static int set_needs(const struct builtin_query *query, struct encoding *encoding,
		     struct error *error)
{
	const struct pmu_capacity capacity = core_capacity(&query->host->cpu, query->pmu);
	const struct counter_needs given = encoding->needs;
	struct counter_needs *needs = &encoding->needs;

	builtin_needs(query->host, query->pmu, &encoding->code, needs);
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

int builtin_apply(const struct builtin_query *query, struct encoding *encoding, struct error *error)
{
	const struct modifiers *modifiers = &query->modifiers;
	struct event_code *code = &encoding->code;

	if (query->confined && modifiers->value[MODIFIER_ANY])
		return encoder_refuse_confined("any", error);
	if (modifiers->given & MODIFIERS_OF_LEVEL) {
		code->exclude_kernel = modifiers_user_only(modifiers);
		code->exclude_user = modifiers_kernel_only(modifiers);
	}
	if (modifiers_have(modifiers, MODIFIER_PRECISE))
		code->precise_ip = (uint8_t)modifiers->value[MODIFIER_PRECISE];

	const int r = family_apply(query, encoding, error);
	return r < 0 ? r : set_needs(query, encoding, error);
}

size_t builtin_decode(const struct cpu_identity *cpu, enum event_class class,
		      const struct event_code *code, struct builtin_field ret[BUILTIN_MAX_FIELDS])
{
	static const struct layout arm[] = {{"event", ARM_EVENT}};

	if (cpu->vendor == VENDOR_ARM)
		return encoder_split(arm, ARRAY_SIZE(arm), code->config, ret, 0);
	if (cpu_design(cpu) == DESIGN_NETBURST)
		return netburst_decode(code, ret);
	return evtsel_decode(cpu, class, code, ret);
}
