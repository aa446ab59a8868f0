#pragma once

/* What a target makes of its deltas: totals, and formulas over intervals. */

#include "daemon/collect/target.h"

/* `deltas` has a scaled value for each member of the part. */
void tally_add(struct target *target, const struct plan_part *part, const double *deltas);

/* While any source is blocked on a part, all that the part adds to is absent. */
void tally_block(struct target *target, const struct plan_part *part, bool blocked);

/* Hides the part's totals that nothing was measured for yet. */
void tally_withhold(struct target *target, const struct plan_part *part);

/* A level is summed anew from all the target's sources: first cleared, then added for each. */
void tally_clear_levels(struct target *target, const struct plan_part *part);
void tally_add_levels(struct target *target, const struct plan_part *part, const uint64_t *levels);

/* All its sources were read: works out the counts that are formulas. A tick does that too. */
void tally_settle(struct target *target, uint64_t now);

/* The target has gained its first source, an interval is over, and it has lost its last source. */
void tally_begin(struct target *target, uint64_t now);
void tally_tick(struct target *target, uint64_t now);
void tally_end(struct target *target, uint64_t now);

/* Forgets the past intervals of its formulas, which are absent until the next tick. */
void tally_restart(struct target *target);
