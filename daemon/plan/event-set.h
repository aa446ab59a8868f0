#pragma once

#include "daemon/plan/draft.h"

/* A term that must add to a slot, on one core type. */
struct input {
	const struct draft_term *term;
	size_t core_type;
	uint32_t slot;
};

/* A kernel group in the making. */
struct draft_part {
	const struct route *route;
	const struct encoding *members[PART_MAX_MEMBERS];
	const char *names[PART_MAX_MEMBERS];
	size_t n_members;
	struct input *inputs;
	size_t n_inputs;
	size_t capacity;
};

/* What is counted together: one kernel group, or on a hybrid CPU one for each kind of core. */
struct event_set {
	const struct draft_term *first; /* stands for the PMU of all its terms */
	/* A formula needs it, but it is not likely to run; so no count relies on it. */
	bool starves;
	bool never_runs; /* and the kernel has shown that */
	bool pinned;     /* for the sake of an event with :D */
	size_t n_parts;
	struct draft_part parts[];
};

struct event_sets {
	struct event_set **items;
	size_t count;
	size_t capacity;
};

/* Whether two terms may stand in one event set. */
bool event_set_compatible(const struct draft_term *a, const struct draft_term *b);

/*
 * Puts compatible inputs into the one event set that they add least to, or a new one. Returns 1, 0
 * if they cannot count at once, or -ENOMEM. With `divisible`, it is also 0 if others hold the
 * counters that they need together, as the caller can then place them apart.
 */
int event_sets_place(struct draft *draft, struct event_sets *event_sets, const struct input *inputs,
		     size_t n, bool divisible);

/* The index of the member with that encoding's code, or n_members. */
size_t event_set_find_member(const struct draft_part *drafted, const struct encoding *encoding);
void event_sets_release(struct event_sets *event_sets);

/* Writes the group's parts, and each count's uses, into the plan. Returns 0 or -ENOMEM. */
int event_sets_to_parts(struct draft *draft, struct event_sets *event_sets);
