#pragma once

#include "daemon/plan/draft.h"

/*
 * Gives the group's counts with their wildcards written out. A plain event becomes a count for each
 * match; under a name of its own, the matches are added up. Returns as plan_build().
 */
int draft_expand_wildcards(struct draft *draft, const struct config_count **ret, size_t *n);
