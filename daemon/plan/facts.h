#pragma once

#include "daemon/formula/fact.h"
#include "daemon/plan/draft.h"

/*
 * Answers a literal or strcmp_cpuid_str for the targets of a group. Returns 0, -ENOMEM, or
 * -ENODATA with the reason that there is no answer.
 */
int draft_fact(struct draft *draft, enum fact fact, const char *argument, double *ret,
	       struct error *why);

/*
 * Whether a target of the group holds all that a formula's events count. Returns 0, -ENOMEM, or
 * -ENODATA with the reason. `core_types` is as in struct draft_formula.
 */
int draft_check_reach(struct draft *draft, struct draft_count *const *terms, size_t n_terms,
		      unsigned core_types, struct error *why);

/* The same for a formula that is a weighted sum. */
int draft_check_reach_of_sum(struct draft *draft, const struct draft_sum *sum, struct error *why);
