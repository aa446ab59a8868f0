#pragma once

#include "daemon/plan/draft.h"

/*
 * Once a group is fitted: if it counts through BPF, enters its parts into the plan's meter, where
 * equal parts of several groups become one. Returns 0 or -ENOMEM.
 */
int draft_share_parts(struct draft *draft);

/* Once coverage is predicted: a part that is shared gets the least that any of its users expects.
 */
void drafts_share_coverage(const struct planner *planner);
