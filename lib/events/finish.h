#pragma once

#include "lib/events/finding.h"

/* Applies the modifiers, drops the encodings that this PMU cannot count, and sets the needs. */
int finding_finish(const struct lookup *lookup, const struct pmu *pmu, struct finding *finding);

/* The cause and the remedy, for a core PMU that lacks top-down's counters. */
const char *no_slots_counter(const struct host *host);
