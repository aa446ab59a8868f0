#pragma once

#include "lib/base/error.h"
#include "lib/cpu/encoding.h"

enum modifier {
	MODIFIER_UMASK,
	MODIFIER_CMASK,       /* also c */
	MODIFIER_INV,         /* also i, invert */
	MODIFIER_EDGE,        /* also e */
	MODIFIER_ANY,         /* also t */
	MODIFIER_USER,        /* u */
	MODIFIER_KERNEL,      /* k */
	MODIFIER_PRECISE,     /* p, precise */
	MODIFIER_LDLAT,       /* load latency's threshold, in config1 */
	MODIFIER_OFFCORE_RSP, /* offcore response's selection, in config1 */
	MODIFIER_THRESHOLD,   /* Pentium 4; also thr */
	MODIFIER_COMPARE,     /* Pentium 4 */
	MODIFIER_COMPLEMENT,  /* Pentium 4; also cmpl */
	N_MODIFIERS,
};

enum {
	MAX_SPELLINGS = 3,
	MAX_PRECISE = 3,
};

typedef char modifier_spellings[MAX_SPELLINGS][16];

struct modifier_spec {
	modifier_spellings names;
	bool bare; /* the name alone means 1 */
	uint64_t max;
};

extern const struct modifier_spec modifier_specs[N_MODIFIERS];

/* Start from {0}. A value that was not given is 0. */
struct modifiers {
	uint32_t given; /* bit n: value[n] was given */
	uint64_t value[N_MODIFIERS];
};

static inline bool modifiers_have(const struct modifiers *modifiers, enum modifier modifier)
{
	return modifiers->given >> modifier & 1;
}

const char *modifier_name(enum modifier modifier);

/* Whether only one privilege level is counted: `u`, or `k=0`, and the other way round. */
bool modifiers_user_only(const struct modifiers *modifiers);
bool modifiers_kernel_only(const struct modifiers *modifiers);
