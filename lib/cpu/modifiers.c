#include "lib/cpu/modifiers.h"

const struct modifier_spec modifier_specs[N_MODIFIERS] = {
	[MODIFIER_UMASK] = {{"umask"}, false, 0xff},
	[MODIFIER_CMASK] = {{"cmask", "c", "thresh"}, false, 0xff},
	[MODIFIER_INV] = {{"inv", "i", "invert"}, true, 1},
	[MODIFIER_EDGE] = {{"edge", "e"}, true, 1},
	[MODIFIER_ANY] = {{"any", "t", "amt"}, true, 1},
	[MODIFIER_USER] = {{"u", "user"}, true, 1},
	[MODIFIER_KERNEL] = {{"k", "sup"}, true, 1},
	[MODIFIER_PRECISE] = {{"p", "precise"}, true, MAX_PRECISE},
	[MODIFIER_LDLAT] = {{"ldlat"}, false, 0xffff},
	[MODIFIER_OFFCORE_RSP] = {{"offcore_rsp", "ocr_msr_val"}, false, UINT64_MAX},
	[MODIFIER_THRESHOLD] = {{"threshold", "thr"}, false, 15},
	[MODIFIER_COMPARE] = {{"compare"}, true, 1},
	[MODIFIER_COMPLEMENT] = {{"complement", "cmpl"}, true, 1},
	[MODIFIER_EQUAL] = {{"eq"}, true, 1},
	[MODIFIER_ONE_UNIT] = {{"one_unit"}, true, 1},
	[MODIFIER_GUEST] = {{"guest", "mg"}, true, 1},
	[MODIFIER_HOST] = {{"host", "mh"}, true, 1},
	[MODIFIER_PINNED] = {{"pinned"}, true, 1},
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

bool modifiers_guest_only(const struct modifiers *modifiers)
{
	return !counts(modifiers, MODIFIER_HOST, MODIFIER_GUEST);
}

bool modifiers_host_only(const struct modifiers *modifiers)
{
	return !counts(modifiers, MODIFIER_GUEST, MODIFIER_HOST);
}

/* clang-format off */
const char *const mode_suffixes[N_MODES] = {
	"",       "_user",       "_kernel",
	"_guest", "_user_guest", "_kernel_guest",
	"_host",  "_user_host",  "_kernel_host",
};
/* clang-format on */

const char *modifiers_mode(const struct modifiers *modifiers)
{
	const int level = modifiers_user_only(modifiers) ? 1 : 2 * modifiers_kernel_only(modifiers);
	const int side = modifiers_guest_only(modifiers) ? 1 : 2 * modifiers_host_only(modifiers);

	return mode_suffixes[3 * side + level];
}
