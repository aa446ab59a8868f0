#pragma once

#include "daemon/plan/plan.h"

/* What a group takes on this machine's CPUs. */
struct plan_needs {
	/* NULL if the figures are the group's whole; else the kind of target that they are for. */
	const char *each;
	size_t descriptors;
	size_t series;
};

/* Returns 0 or -errno. */
int plan_estimate_needs(const struct plan *plan, const struct plan_group *group,
			struct plan_needs *ret);

/* Adds what is known before discovery; total->each is set if more will come. */
void plan_needs_add(struct plan_needs *total, const struct plan_needs *needs);
