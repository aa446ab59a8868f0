#pragma once

#include "daemon/plan/absence.h"

/* Each returns as plan_build(). */

/* Gives the variant's weighted sum to each kind of core that has none yet and can count it. */
int draft_try_sum(struct draft *draft, struct draft_count *count,
		  const struct config_variant *variant, struct failure *failure);

/* After the last variant: says why the count is missing, on all kinds of core or on some. */
int draft_conclude_count(struct draft *draft, struct draft_count *count,
			 const struct failure *failure);

/* Adds what a text says to a digest, whatever its letter case. */
uint64_t hash_folded(uint64_t digest, const char *text);
