#include "daemon/metrics/selection.h"

#include <errno.h>

#include "lib/base/text.h"

static size_t word_length(const char *word)
{
	return strcspn(word, LABEL_END);
}

static const char *next_word(const char *word)
{
	word += word_length(word);
	return *word ? word + 1 : word;
}

/* The value of the label `group`, which ends in LABEL_END; or NULL. */
static const char *group_label(const char *labels)
{
	for (const char *name = labels; *name; name = next_word(next_word(name)))
		if (text_after(name, "group" LABEL_END))
			return next_word(name);
	return NULL;
}

/* Without such a family, it is left with no series. */
static void find_groups(const struct snapshot *snapshot, struct snapshot_family *ret)
{
	struct record_reader reader = record_read(&snapshot->live);

	while (snapshot_next_family(&reader, ret))
		if (strcmp(ret->spec.name, FAMILY_OF_GROUPS) == 0)
			return;
	*ret = (struct snapshot_family){0};
}

static const char *next_group(struct snapshot_family *groups)
{
	struct snapshot_series series;

	return snapshot_next_series(groups, &series) ? group_label(series.labels) : NULL;
}

int selection_init(struct selection *selection, const struct snapshot *snapshot)
{
	struct snapshot_family groups;
	int r = 0;

	selection->snapshot = snapshot;
	find_groups(snapshot, &groups);
	for (const char *name; r == 0 && (name = next_group(&groups));)
		r = map_put(&selection->known, name, word_length(name), (void *)name);
	return r;
}

void selection_release(struct selection *selection)
{
	map_release(&selection->known);
	map_release(&selection->chosen);
}

int selection_add(struct selection *selection, const char *name, size_t length)
{
	char *known = map_get(&selection->known, name, length);

	return known ? map_put(&selection->chosen, known, length, known) : -ENOENT;
}

static bool is_chosen(const struct selection *selection, const char *name)
{
	return map_get(&selection->chosen, name, word_length(name)) != NULL;
}

static bool is_selected(const struct snapshot_series *series, const void *selection)
{
	if (!*series->groups) {
		const char *name = group_label(series->labels);

		return !name || is_chosen(selection, name);
	}
	for (const char *name = series->groups; *name; name = next_word(name))
		if (is_chosen(selection, name))
			return true;
	return false;
}

int selection_apply(const struct selection *selection, struct snapshot *ret)
{
	return snapshot_filter(selection->snapshot, is_selected, selection, ret);
}

void selection_list_groups(const struct snapshot *snapshot, struct buffer *out)
{
	struct snapshot_family groups;
	const char *joint = "";

	find_groups(snapshot, &groups);
	for (const char *name; (name = next_group(&groups)); joint = ", ")
		buffer_printf(out, "%s%.*s", joint, (int)word_length(name), name);
}
