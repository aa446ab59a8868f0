#pragma once

#include <jansson.h>

#include "lib/events/catalog.h"

/*
 * Appends this CPU's vendor metrics to the entries of `pmcd list`, the top-down tree first. A
 * pattern, which may be NULL, keeps those of a group or with a matching name. Returns 0 or -errno.
 */
int list_metrics(struct catalog *catalog, const char *pattern, json_t *entries,
		 struct error *error);
