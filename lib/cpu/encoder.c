#include "lib/cpu/encoder.h"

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
		     struct code_field *ret, size_t n)
{
	for (size_t i = 0; i < n_fields; i++)
		ret[n++] = (struct code_field){fields[i].name,
					       (config & fields[i].mask) >>
						       __builtin_ctzll(fields[i].mask)};
	return n;
}
