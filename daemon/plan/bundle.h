#pragma once

#include "daemon/plan/draft.h"

/* A term that must feed a slot, on one side. */
struct want {
	const struct draft_term *term;
	size_t side;
	uint32_t slot;
};

/* A kernel group in the making. */
struct bundle_lane {
	const struct route *route;
	const struct encoding *members[PART_MAX_MEMBERS];
	const char *names[PART_MAX_MEMBERS];
	size_t n_members;
	struct want *wants;
	size_t n_wants;
	size_t capacity;
};

/* What is counted together: one kernel group, or on a hybrid CPU one for each kind of core. */
struct bundle {
	const struct draft_term *first; /* stands for the PMU of all its terms */
	/* A formula needs it, but it is not likely to run; so no count relies on it. */
	bool starves;
	bool never_runs; /* and the kernel has shown that */
	size_t n_lanes;
	struct bundle_lane lanes[];
};

struct bundles {
	struct bundle **items;
	size_t count;
	size_t capacity;
};

/* Whether two terms may stand in one bundle. */
bool bundle_compatible(const struct draft_term *a, const struct draft_term *b);

/*
 * Puts compatible wants into the one bundle that they add least to, or a new one. Returns 1, 0 if
 * they cannot count at once, or -ENOMEM. With `divisible`, it is also 0 if others hold the counters
 * that they need together, as the caller can then place them apart.
 */
int bundles_place(struct draft *draft, struct bundles *bundles, const struct want *wants, size_t n,
		  bool divisible);

/* The index of the member with that encoding's code, or n_members. */
size_t bundle_find_member(const struct bundle_lane *lane, const struct encoding *encoding);
void bundles_release(struct bundles *bundles);

/* Writes the group's parts, and each count's uses, into the plan. Returns 0 or -ENOMEM. */
int bundles_to_parts(struct draft *draft, struct bundles *bundles);
