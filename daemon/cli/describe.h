#pragma once

#include "daemon/format/json.h"
#include "lib/events/event.h"

/* The object that `encode --json` and `check --json` give for an event. NULL when out of memory. */
json_t *describe_available(const char *event, const char *pmu, const struct encoding *encoding);
json_t *describe_unavailable(const char *event, enum reason reason, const char *detail);

/* A number as "0x1c4". NULL when out of memory. */
json_t *describe_hex(uint64_t value);

/* An array of the words of a list, which may be NULL. NULL when out of memory. */
json_t *describe_words(const char *list, const char *separator);

/* Appends the counters that an event may use: "0-3, fixed 1". Nothing if it takes none. */
void describe_counters(const struct counter_needs *needs, struct buffer *out);

/* Adds a member to an object and takes over the value. Out of memory, it releases both: NULL. */
json_t *describe_with(json_t *object, const char *key, json_t *value);

/* Prints the value on stdout and releases it. Takes NULL. Returns 0, -ENOMEM or -EIO. */
int print_json(json_t *value);
