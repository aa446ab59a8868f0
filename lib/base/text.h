#pragma once

#include <stdbool.h>

#include "lib/base/buffer.h"

#define UTF8_REPLACEMENT "\xef\xbf\xbd"

/* Reads all of text as a decimal or 0x number. Returns 0, -EINVAL or -ERANGE. */
int text_to_u64(const char *text, uint64_t *ret);

/* What follows prefix in text, or NULL if text does not start with it. */
const char *text_after(const char *text, const char *prefix);
bool text_ends_with(const char *text, const char *suffix);

/* The length of the UTF-8 character that text starts with, or 0 if it is malformed or NUL. */
size_t utf8_length(const char *text);

/*
 * Copies text for a log or a terminal, with control characters and malformed UTF-8 written as
 * \xNN. Cuts it to fit `size` and returns out.
 */
const char *text_printable(const char *text, char *out, size_t size);

/* Appends text with each malformed byte replaced by U+FFFD. */
void text_append_utf8(struct buffer *out, const char *text);

/* Finds the name nearest to a mistyped one. Start from {.wanted = name} and offer each candidate.
 */
struct nearest {
	const char *wanted;
	bool unwanted; /* no hint will be shown, so offers are passed over */
	unsigned distance;
	char name[128]; /* empty while nothing is near */
};

void nearest_offer(struct nearest *nearest, const char *candidate);
