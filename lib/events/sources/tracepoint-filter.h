#pragma once

#include "lib/events/finding.h"

/*
 * Gives a tracepoint's finding the filter, or refuses it if the filter tests a field that this
 * kernel's tracepoint lacks. The kernel judges the rest when it is opened. Fails as
 * catalog_resolve().
 */
int tracepoint_set_filter(const struct lookup *lookup, const char *filter, struct finding *finding);
