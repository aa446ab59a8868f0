#pragma once

#include "daemon/collect/collector-state.h"
#include "daemon/collect/provider.h"

/* How a part fares over all the sources of its group. */
struct part_health {
	size_t n_starved;
	size_t n_refused;
	int refusal; /* the latest, with its member and place */
	uint32_t refused_member;
	struct counter_place refused_place;
};

/* What a running group's targets and sources know of it, and tell it. It is the loop's. */
struct group_state {
	struct collector *collector;
	const struct plan_group *planned;
	struct provider *provider; /* NULL if there is nothing to count */
	uint32_t position;         /* in the config */
	bool retired;
	bool has_levels;
	bool rests;       /* its plan has no use for a reading at each tick */
	uint64_t as_of;   /* while a pass reads, a reading taken since then will do; else 0 */
	uint64_t read_in; /* the change in which the provider last read all for a handover */

	struct part_health *parts;
	size_t n_refused;
	size_t n_descriptors; /* that its sources need, refused ones included */
	double fullest_ring;  /* in this pass */
	bool status_changed;
	bool needs_scan;
	bool awaits_descriptors; /* that the groups which it replaced are about to close */
};
