#include "daemon/top/notices.h"

#include <string.h>

#include "daemon/figures/diagnosis.h"

struct notices {
	const char **items;
	size_t count;
	size_t most;
};

const char *status_text(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key)) ?: "";
}

static void add(struct notices *notices, const char *sentence)
{
	if (sentence && notices->count < notices->most)
		notices->items[notices->count++] = sentence;
}

/* One sentence for each reason, with the remedy of the first event that has it. */
static void add_unavailable(struct notices *notices, const json_t *groups, struct arena *arena)
{
	json_t *by_reason = json_object();
	const char *reason;
	json_t *group;
	json_t *row;
	json_t *rows;
	size_t i;
	size_t j;

	json_array_foreach(groups, i, group)
	{
		json_array_foreach(json_object_get(group, "rows"), j, row)
		{
			reason = status_text(row, "reason");
			if (!*reason || strcmp(status_text(row, "kind"), "event") != 0)
				continue;
			if (!json_object_get(by_reason, reason))
				json_object_set_new(by_reason, reason, json_array());
			json_array_append(json_object_get(by_reason, reason), row);
		}
	}
	json_object_foreach(by_reason, reason, rows)
	{
		const json_t *first = json_array_get(rows, 0);
		const size_t more = json_array_size(rows) - 1;

		add(notices,
		    more ? arena_printf(arena, "%s and %zu more are not counted: %s",
					status_text(first, "name"), more,
					status_text(first, "detail"))
			 : arena_printf(arena, "%s is not counted: %s", status_text(first, "name"),
					status_text(first, "detail")));
	}
	json_decref(by_reason);
}

static bool counts_work(const struct scrape *scrape)
{
	for (size_t view = 0; view < N_VIEWS; view++)
		if (views[view].is_work && scrape->tables[view].targets_by_key.count > 0)
			return true;
	return false;
}

size_t notices_write(struct scrape *scrape, const json_t *status, const char **notices, size_t most)
{
	const json_t *groups = json_object_get(status, "groups");
	const char *cause = status_text(status, "reload_error");
	struct notices list = {notices, 0, most};
	json_t *group;
	size_t i;

	if (scrape->reload_failed)
		add(&list, arena_printf(&scrape->arena, "The last reload failed: %s",
					*cause ? cause : "see the daemon's log"));
	if (scrape->drops_targets)
		add(&list, "Some targets are not counted: raise max_targets or max_series, or "
			   "select fewer");
	json_array_foreach(groups, i,
			   group) if (json_is_true(json_object_get(group, "matches_nothing")))
		add(&list, arena_printf(&scrape->arena, "The group %s matches nothing",
					status_text(group, "name")));
	add_unavailable(&list, groups, &scrape->arena);
	if (!counts_work(scrape))
		add(&list, HINT_NO_WORK);
	return list.count;
}
