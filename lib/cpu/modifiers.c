#include "lib/cpu/modifiers.h"

const struct modifier_spec modifier_specs[N_MODIFIERS] = {
	[MODIFIER_UMASK] = {{"umask"}, false, 0xff},
	[MODIFIER_CMASK] = {{"cmask", "c"}, false, 0xff},
	[MODIFIER_INV] = {{"inv", "i", "invert"}, true, 1},
	[MODIFIER_EDGE] = {{"edge", "e"}, true, 1},
	[MODIFIER_ANY] = {{"any", "t"}, true, 1},
	[MODIFIER_USER] = {{"u"}, true, 1},
	[MODIFIER_KERNEL] = {{"k"}, true, 1},
	[MODIFIER_PRECISE] = {{"p", "precise"}, true, MAX_PRECISE},
	[MODIFIER_LDLAT] = {{"ldlat"}, false, 0xffff},
	[MODIFIER_OFFCORE_RSP] = {{"offcore_rsp"}, false, UINT64_MAX},
	[MODIFIER_THRESHOLD] = {{"threshold", "thr"}, false, 15},
	[MODIFIER_COMPARE] = {{"compare"}, true, 1},
	[MODIFIER_COMPLEMENT] = {{"complement", "cmpl"}, true, 1},
};

const char *modifier_name(enum modifier modifier)
{
	return modifier_specs[modifier].names[0];
}

/* A level that is not named is counted, unless the other one is asked for. */
static bool counts(const struct modifiers *modifiers, enum modifier level, enum modifier other)
{
	return modifiers_have(modifiers, level) ? modifiers->value[level]
						: !modifiers->value[other];
}

bool modifiers_user_only(const struct modifiers *modifiers)
{
	return !counts(modifiers, MODIFIER_KERNEL, MODIFIER_USER);
}

bool modifiers_kernel_only(const struct modifiers *modifiers)
{
	return !counts(modifiers, MODIFIER_USER, MODIFIER_KERNEL);
}
