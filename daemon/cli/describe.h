#pragma once

#include <jansson.h>

#include "lib/events/event.h"

/* The object that `encode --json` and `check --json` give for an event. NULL when out of memory. */
json_t *describe_available(const char *event, const char *pmu, const struct encoding *encoding);
json_t *describe_unavailable(const char *event, enum reason reason, const char *detail);

/* A string with malformed UTF-8 replaced, and a number as "0x1c4". NULL when out of memory. */
json_t *describe_text(const char *text);
json_t *describe_hex(uint64_t value);

/* Prints the value on stdout and releases it. Takes NULL. Returns 0, -ENOMEM or -EIO. */
int print_json(json_t *value);
