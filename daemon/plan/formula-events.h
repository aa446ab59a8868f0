#pragma once

#include "daemon/plan/draft.h"

/* An event that a formula names itself. It is counted, but not exported. */
struct formula_event {
	struct config_term term;
	struct string_list when; /* of the variant that names it */
	bool trusted;            /* from a preset or a vendor, so it is no typo */
	bool raw;                /* its count is not scaled to a unit */
	bool some_core_types;    /* it may be missing on a kind of core */
};

/* Turns a formula's cpu@event\,term@k into perf's cpu/event,term/k. NULL when out of memory. */
const char *draft_spell_event(const struct draft *draft, const char *name);

/* Resolves the event, once for a group. The count may be unavailable. Returns as plan_build(). */
int draft_formula_event(struct draft *draft, const struct formula_event *event,
			struct draft_count **ret);
