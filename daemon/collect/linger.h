#pragma once

/* The targets that have lost their last source. Their totals stay for `linger`, if there is room.
 */

#include "daemon/collect/group.h"

void linger_begin(struct group *group, struct target *target, uint64_t now);

/* Takes a target out of the lingering or the evicted, if it is among them. */
void linger_end(struct group *group, struct target *target);

/* Forgets the targets that have lingered for long enough. */
void linger_expire(struct group *group, uint64_t now);

/* Evicts the oldest, until each group has no more than max_targets and all fit into max_series. */
void linger_make_room(struct collector *collector);
