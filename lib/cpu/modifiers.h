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
	MODIFIER_EQUAL,       /* eq: the count must equal cmask */
	MODIFIER_ONE_UNIT,    /* the first unit of an uncore PMU, and not the sum of all */
	MODIFIER_GUEST,       /* G */
	MODIFIER_HOST,        /* H */
	MODIFIER_PINNED,      /* D */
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
	char ambiguous; /* 'I' or 'e' if that was given, which perf and libpfm4 read differently */
};

#define MODIFIER_BIT(name) (1U << MODIFIER_##name)
/* These say when an event counts, and not what it counts. Every core PMU takes them. */
#define MODIFIERS_OF_LEVEL                                                                      \
	(MODIFIER_BIT(USER) | MODIFIER_BIT(KERNEL) | MODIFIER_BIT(GUEST) | MODIFIER_BIT(HOST) | \
	 MODIFIER_BIT(PINNED))

static inline bool modifiers_have(const struct modifiers *modifiers, enum modifier modifier)
{
	return modifiers->given >> modifier & 1;
}

const char *modifier_name(enum modifier modifier);

/* Whether only one privilege level is counted: `u`, or `k=0`, and the other way round. */
bool modifiers_user_only(const struct modifiers *modifiers);
bool modifiers_kernel_only(const struct modifiers *modifiers);

/* Likewise for the work of virtual machines and that of their host. */
bool modifiers_guest_only(const struct modifiers *modifiers);
bool modifiers_host_only(const struct modifiers *modifiers);

enum {
	N_MODES = 9,
};

/* What a stem may end in to say whose work it counts: "", "_user", "_kernel_guest" and so on. */
extern const char *const mode_suffixes[N_MODES];
const char *modifiers_mode(const struct modifiers *modifiers);
