#pragma once

#include "lib/base/error.h"
#include "lib/cpu/features.h"
#include "lib/cpu/modifiers.h"

/* The core PMU that an event is encoded for, and how it will be counted. */
struct core_query {
	const struct cpu_identity *cpu;
	const char *pmu;            /* a kind of core PMU: "cpu", "cpu_atom" */
	struct modifiers modifiers; /* those from outside the spelling */
	bool confined; /* counted for a task or a cgroup, so it must not watch others */
	bool smt;
};

#define MAX_CODE_FIELDS 12

struct code_field {
	const char *name;
	uint64_t value;
};

/*
 * The encoder of each family, behind encode.h. An apply function returns as encoder_apply() does,
 * for a raw code whose u, k and p are set already.
 */

#define MODIFIERS_OF_EVTSEL \
	(MODIFIER_BIT(UMASK) | MODIFIER_BIT(CMASK) | MODIFIER_BIT(INV) | MODIFIER_BIT(EDGE))

/* Returns 0, or -EOPNOTSUPP with "`what` has no NAME modifier" for one that is not `offered`. */
int encoder_refuse_others(const struct modifiers *modifiers, uint32_t offered, const char *what,
			  struct error *error);

/* Returns -EINVAL with the sentence for `what`, which watches other people's work. */
int encoder_refuse_confined(const char *what, struct error *error);

/* Puts a modifier that was given into its bits of a config. */
void encoder_place(const struct modifiers *modifiers, enum modifier modifier, uint64_t mask,
		   uint64_t *config);

/* One field of a config. */
struct layout {
	char name[12];
	uint64_t mask;
};

/* Appends the fields' values to the n in `ret`. Returns the new count. */
size_t encoder_split(const struct layout *fields, size_t n_fields, uint64_t config,
		     struct code_field *ret, size_t n);

/* PERFEVTSEL: Intel from P6 on, AMD, and Nehalem's uncore. */
#define EVTSEL_EVENT UINT64_C(0xff)
#define EVTSEL_UMASK UINT64_C(0xff00)
#define EVTSEL_CODE (EVTSEL_EVENT | EVTSEL_UMASK)
#define EVTSEL_USER (UINT64_C(1) << 16)
#define EVTSEL_KERNEL (UINT64_C(1) << 17)
#define EVTSEL_EDGE (UINT64_C(1) << 18)
#define EVTSEL_PIN (UINT64_C(1) << 19)
#define EVTSEL_ANY (UINT64_C(1) << 21)
#define EVTSEL_INV (UINT64_C(1) << 23)
#define EVTSEL_CMASK UINT64_C(0xff000000)
#define EVTSEL_EQUAL (UINT64_C(1) << 36)
#define EVTSEL_FILTERS (EVTSEL_EDGE | EVTSEL_INV | EVTSEL_CMASK)
#define EVTSEL_AMD_EVENT_HIGH UINT64_C(0xf00000000)
#define EVTSEL_UNCORE_CLOCK 0xff

int intel_apply(const struct core_query *query, struct event_code *code, struct error *error);
int amd_apply(const struct core_query *query, struct event_code *code, struct error *error);
int uncore_apply(const struct core_query *query, struct encoding *encoding, struct error *error);
void uncore_needs(uint64_t config, struct counter_needs *ret);
size_t evtsel_decode(const struct cpu_identity *cpu, enum event_class class,
		     const struct event_code *code, struct code_field *ret);

/* Whether Intel's CPUs of the built-in tables can sample this event precisely. */
bool intel_is_precise(const struct cpu_identity *cpu, uint64_t config);

int netburst_apply(const struct core_query *query, struct encoding *encoding, struct error *error);
void netburst_needs(const struct event_code *code, struct counter_needs *ret);
/* Events that count nothing, and together take every counter of a hyper-thread. */
#define NETBURST_FILLERS 8
void netburst_fillers(struct event_code ret[NETBURST_FILLERS]);

void netburst_watchdog_needs(struct counter_needs *ret);
size_t netburst_decode(const struct event_code *code, struct code_field *ret);
