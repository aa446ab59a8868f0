#pragma once

#include "daemon/plan/draft.h"
#include "lib/events/sources/metric-file.h"

/* Whose formula it is, which decides what its names mean. One of the three is set. */
struct formula_owner {
	const struct config_metric *metric;
	const struct file_metric *vendor;
	const struct config_variant *variant;
	const struct config_count *count; /* of the variant */
};

/*
 * Writes a formula out for a group, and resolves its events. `core_types` is as in struct
 * draft_formula. A formula that this host cannot give is no failure: ret->reason says why.
 * Returns as plan_build().
 */
int draft_expand(struct draft *draft, const struct formula_owner *owner, unsigned core_types,
		 struct draft_formula *ret);

/* Refuses a name of a user's formula that means nothing, in any branch. Returns as plan_build(). */
int draft_check_formula(struct draft *draft, const struct formula_owner *owner);

/* This CPU's vendor metrics, read on first use. Returns as plan_build(). */
int draft_vendor_table(struct draft *draft, const struct origin *origin,
		       const struct metric_table **ret);
