#pragma once

#include "daemon/export/exposition.h"

/* Keeps the text of the families that are not steady up to date, in place. Start from {0}. */
struct live_text {
	size_t length;
	enum exposition_format format;
	uint64_t epoch; /* the store's, in which the text is right but for the changed families */

	struct section *sections; /* a family each */
	size_t n_sections;
	size_t section_capacity;

	struct buffer_edit *edits;
	size_t edit_capacity;
	struct buffer replacements;
};

/*
 * `text` is empty, or as the last call left it, with anything appended. What was appended either
 * stays whole or is cut off. Returns 0, or -ENOMEM with `text` empty.
 */
int live_text_update(struct live_text *live, struct store *store, enum exposition_format format,
		     struct buffer *text);

void live_text_release(struct live_text *live);
