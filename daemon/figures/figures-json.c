#include "daemon/figures/figures-json.h"

#include "daemon/figures/diagnosis.h"
#include "daemon/figures/views.h"
#include "daemon/format/json.h"

static json_t *names_json(const char *const *names, size_t most)
{
	json_t *list = json_array();

	for (size_t i = 0; i < most && names[i]; i++)
		list = json_with(list, json_string(names[i]));
	return list;
}

static json_t *figure_json(const struct figure *figure)
{
	return json_pack("{ss, ss, ss, so, so, so, sf, sb, sb, sb, ss?, sf, si, ss?, ss?}", "name",
			 figure->name, "title", figure->title, "help", figure->help, "counts",
			 names_json(figure->counts, FIGURE_MAX_NAMES), "per",
			 names_json(figure->per, FIGURE_MAX_NAMES), "gauges",
			 names_json(figure->gauges, FIGURE_MAX_NAMES), "factor", figure->factor,
			 "percent", figure->percent, "needsWork", figure->needs_work, "topDown",
			 figure_is_top_down(figure), "parent",
			 figure->parent ? figure->parent->name : NULL, "threshold",
			 figure->threshold, "cause", (int)figure->cause, "verdict", figure->verdict,
			 "meaning", figure->meaning);
}

static json_t *tables_json(void)
{
	json_t *figure_list = json_array();
	json_t *busy_list = json_array();
	json_t *view_list = json_array();
	json_t *cause_list = json_array();

	for (size_t i = 0; i < N_FIGURES; i++)
		figure_list = json_with(figure_list, figure_json(&figures[i]));
	for (const struct busy_rate *busy = busy_rates; busy->count; busy++)
		busy_list = json_with(busy_list, json_pack("[s, f]", busy->count, busy->rate));
	for (const struct view *view = views; view < views + N_VIEWS; view++)
		view_list =
			json_with(view_list, json_pack("{ss, ss, so, sb}", "scope", view->scope,
						       "title", view->title, "labels",
						       names_json(view->labels, VIEW_MAX_LABELS),
						       "isWork", view->is_work));
	for (int cause = CAUSE_NONE + 1; cause < N_CAUSES; cause++)
		cause_list = json_with(cause_list, json_pack("{si, ss}", "cause", cause, "name",
							     cause_names[cause]));
	return json_pack("{so, so, so, so, ss, ss}", "figures", figure_list, "busyRates", busy_list,
			 "views", view_list, "causes", cause_list, "nothingSeen",
			 VERDICT_NOTHING_SEEN, "noWork", HINT_NO_WORK);
}

const char *figures_json(void)
{
	static char text[16 * 1024];

	if (!text[0]) {
		json_t *tables = tables_json();
		const size_t length = json_dumpb(tables, text, sizeof(text) - 1, JSON_COMPACT);

		json_decref(tables);
		text[length < sizeof(text) ? length : 0] = '\0';
	}
	return text[0] ? text : NULL;
}
