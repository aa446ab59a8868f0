#pragma once

#include "daemon/plan/plan.h"
#include "lib/bpf/gatherer.h"

/* How many kernel groups it may have on one CPU, of those that a gatherer can read. */
size_t gathering_count_groups(const struct plan_group *group);

/* Whether a reading of the plan would interrupt some CPU more than once. */
bool gathering_pays(const struct plan *plan);

/* Worker. NULL where the program does not load: each part is then read by itself. */
struct gatherer *gathering_start(const struct plan *plan);
