#pragma once

#include <jansson.h>

/* A string with malformed UTF-8 replaced; NULL is the empty one. NULL when out of memory. */
json_t *json_text(const char *text);

/* Each takes over both values and passes a NULL on, so one check at the end serves. */
json_t *json_with(json_t *array, json_t *item);
json_t *json_merged(json_t *object, json_t *more);
