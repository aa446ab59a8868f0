#pragma once

#include "lib/base/buffer.h"

/*
 * A list of labels is one C string, so that it can be copied, joined, compared and hashed as such.
 * Each name and each value is UTF-8, not escaped, and ends in a byte that UTF-8 never has.
 */
#define LABEL_END "\xff"

/*
 * Appends text with U+FFFD for malformed UTF-8 and for carriage returns, which some formats cannot
 * hold. That is done before a series is named, so two series that differ do so in every format.
 */
void metric_text_append(struct buffer *out, const char *text);

/* Any bytes will do for the value. */
void labels_add(struct buffer *labels, const char *name, const char *value);
void labels_add_number(struct buffer *labels, const char *name, long value);
