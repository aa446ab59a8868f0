#pragma once

/*
 * A series lives while someone holds it. These holds carry the totals of the hardware events across
 * a pause, absent, so that they go on from where they stood.
 */

#include "daemon/metrics/series.h"

/* Start from {0}. */
struct kept_totals {
	struct series **series;
	size_t count;
};

/* Before the pause's plan is committed. Returns 0 or -ENOMEM. */
int kept_totals_hold_all(struct kept_totals *kept, struct store *store);

/* After it. Hides those that no group holds now, and lets the others go. */
void kept_totals_keep_orphans(struct kept_totals *kept);

void kept_totals_release(struct kept_totals *kept);
