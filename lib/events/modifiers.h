#pragma once

#include "lib/base/error.h"
#include "lib/events/event.h"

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

/*
 * Adds one word, in any letter case: `name`, `name=value`, or a run of perf's letters such as
 * `upp`. Returns 1; 0 if the word is no modifier; or -EINVAL for a value out of range, for two
 * values of one modifier, and for what Linux never offers (pc, cascade, force_ovf, occ_reset).
 */
int modifiers_parse(struct modifiers *modifiers, const char *word, struct error *error);

/* Whether only one privilege level is counted: `u`, or `k=0`, and the other way round. */
bool modifiers_user_only(const struct modifiers *modifiers);
bool modifiers_kernel_only(const struct modifiers *modifiers);
