#include "daemon/export/live-text.h"

#include <errno.h>

enum {
	/* A patch writes its text twice, so it pays for no more than one part in this. */
	PATCH_LIMIT = 4,
	SMALL_TEXT = 4096,
};

struct section {
	struct family *family;
	size_t length;
	bool stale;
};

static int render_all(struct live_text *live, struct store *store, struct buffer *text)
{
	struct family *family;

	buffer_clear(text);
	live->n_sections = 0;
	TAILQ_FOREACH (family, &store->families, link) {
		const size_t start = text->length;

		if (family->spec.steady)
			continue;
		exposition_prefetch(TAILQ_NEXT(family, link));
		if (ARRAY_RESERVE(live->sections, live->section_capacity, live->n_sections + 1) <
			    0 ||
		    exposition_render_family(family, live->format, text) < 0)
			return -ENOMEM;
		family->section = (uint32_t)live->n_sections;
		live->sections[live->n_sections++] =
			(struct section){.family = family, .length = text->length - start};
	}
	live->length = text->length;
	return 0;
}

/* Returns how long their text was. */
static size_t mark_stale_sections(struct live_text *live, const struct store *store)
{
	size_t length = 0;

	for (const struct family *family = store->changed; family; family = family->next_changed) {
		live->sections[family->section].stale = true;
		length += live->sections[family->section].length;
	}
	return length;
}

static int patch(struct live_text *live, struct buffer *text)
{
	struct buffer *replacements = &live->replacements;
	size_t n_edits = 0;
	size_t at = 0;

	buffer_clear(replacements);
	for (size_t i = 0; i < live->n_sections; i++) {
		struct section *section = &live->sections[i];
		const size_t removed = section->length;
		const size_t start = replacements->length;

		if (section->stale) {
			if (ARRAY_RESERVE(live->edits, live->edit_capacity, n_edits + 1) < 0 ||
			    exposition_render_family(section->family, live->format, replacements) <
				    0)
				return -ENOMEM;
			section->stale = false;
			section->length = replacements->length - start;
			live->edits[n_edits++] = (struct buffer_edit){at, removed, section->length};
			live->length += section->length - removed;
		}
		at += removed;
	}
	buffer_splice(text, live->edits, n_edits, replacements->data);
	return text->failed ? -ENOMEM : 0;
}

HOT int live_text_update(struct live_text *live, struct store *store, enum exposition_format format,
			 struct buffer *text)
{
	const bool patchable = text->length > 0 && !text->failed && live->format == format &&
			       live->epoch == store->epoch &&
			       mark_stale_sections(live, store) <= live->length / PATCH_LIMIT;

	store_compact(store);
	store_begin_epoch(store);
	live->format = format;
	live->epoch = store->epoch;

	const int r = patchable ? patch(live, text) : render_all(live, store, text);
	if (r < 0)
		buffer_clear(text);
	if (live->replacements.capacity > live->length / 2 + SMALL_TEXT)
		buffer_release(&live->replacements);
	return r;
}

void live_text_release(struct live_text *live)
{
	free(live->sections);
	free(live->edits);
	buffer_release(&live->replacements);
	*live = (struct live_text){0};
}
