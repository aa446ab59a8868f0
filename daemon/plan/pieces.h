#pragma once

#include "daemon/plan/event-set.h"

/*
 * Writes the pieces of the counts that are formulas into the plan, once they are fitted. What a
 * piece feeds gets an input of weight 0 beside each of its events. Returns 0 or -ENOMEM.
 */
int draft_write_pieces(struct draft *draft, struct event_sets *event_sets);
