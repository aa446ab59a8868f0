#pragma once

/* The lines that Prometheus's text format and OpenMetrics have in common. */

#include "daemon/metrics/snapshot.h"

/* "_total", "_info" or "". */
const char *lines_suffix(enum family_type type);

/* `# KEYWORD NAMESUFFIX TEXT`. Of the text, the characters in `escaped` get a backslash. */
void lines_append_comment(struct buffer *out, const char *keyword, const char *name,
			  const char *suffix, const char *text, const char *escaped);

/* A line for each series of a family that is no histogram. */
void lines_append_values(struct buffer *out, struct snapshot_family *family);

/* Spells a histogram's bounds once for all its series. A whole number ends in `whole_ending`. */
void lines_spell_bounds(struct buffer *out, const struct family_spec *spec,
			const char *whole_ending);
void lines_append_buckets(struct buffer *out, const struct family_spec *spec,
			  const struct snapshot_series *series, const struct buffer *bounds);
void lines_append_sum_and_count(struct buffer *out, const struct family_spec *spec,
				const struct snapshot_series *series);
