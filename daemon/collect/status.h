#pragma once

/* Whether an event or a formula is being counted now, and if not, why. */

#include "daemon/collect/provider.h"

struct collector;

/* By their places in the plan in force. The detail is valid until the next call. */
struct availability collector_count_status(const struct collector *collector, size_t group,
					   size_t count);
struct availability collector_metric_status(const struct collector *collector, size_t group,
					    size_t metric);

/* What a group's scope has to say, such as the back end that it chose and why; may be NULL. */
const char *collector_group_note(const struct collector *collector, size_t group);

/* Whether the group could count, but no process or cgroup is what it selects. */
bool collector_matches_nothing(const struct collector *collector, size_t group);
