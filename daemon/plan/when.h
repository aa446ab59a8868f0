#pragma once

#include "daemon/plan/draft.h"

/* Warns of each entry of the group's `when` keys that holds on no CPU. Returns 0 or -ENOMEM. */
int draft_check_when(const struct draft *draft);
