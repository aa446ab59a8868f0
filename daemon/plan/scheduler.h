#pragma once

/* Where the events that only the scheduler knows can be had, and how they are named. */

#include "daemon/plan/draft.h"

/* Why the group cannot count the event, to follow its spelling; NULL if it can, or is no such. */
const char *scheduler_mismatch(const struct draft *draft, const struct event_code *code);

/* Events share a part only if this is the same for them. It is "software" for any other event. */
const char *scheduler_reader(const struct event_code *code);

/* Whether the group reads the event from a file, and not through its back end. */
bool scheduler_is_read_from_file(const struct draft *draft, const struct event_code *code);

/* The three kinds of being preempted are one metric with the label `by`. Returns 0 or -ENOMEM. */
int scheduler_name_count(const struct draft *draft, struct draft_count *count);
