#pragma once

#include "daemon/cli/stat/result.h"

/* The table for a person. */
void stat_append_table(struct buffer *out, const struct stat_result *result, bool utf8);

/* A line for each reason why something is not counted. */
void stat_append_absences(struct buffer *out, const struct stat_result *result);

/* One line of JSON. */
void stat_append_json(struct buffer *out, const struct stat_result *result);
