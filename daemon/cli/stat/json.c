#include <math.h>

#include "daemon/cli/stat/print.h"
#include "daemon/format/json.h"

/* JSON has no NAN. */
static json_t *number_json(double value)
{
	return isfinite(value) ? json_real(value) : json_null();
}

static json_t *count_json(const struct stat_line *line)
{
	const bool whole =
		!*line->unit && line->value == round(line->value) && fabs(line->value) < 0x1p63;

	return json_pack("{so, so}", "value",
			 whole ? json_integer((json_int_t)line->value) : number_json(line->value),
			 "rate", number_json(line->rate));
}

static json_t *formula_json(const struct stat_line *line)
{
	json_t *object = json_pack("{so, sb}", "value", number_json(line->value), "over_threshold",
				   line->over_threshold);

	if (!line->is_top_down)
		return object;
	return json_merged(object,
			   json_pack("{so, sb}", "parent",
				     line->parent ? json_text(line->parent->name) : json_null(),
				     "bottleneck", line->is_bottleneck));
}

static json_t *lines_json(const struct stat_result *result, bool formulas)
{
	json_t *list = json_array();

	for (const struct stat_line *line = result->lines; line < result->lines + result->n_lines;
	     line++) {
		if (line->is_formula != formulas)
			continue;

		json_t *common = json_pack("{so, so, so, so, so}", "name", json_text(line->name),
					   "metric", json_text(line->metric), "target",
					   json_text(line->target), "unit", json_text(line->unit),
					   "coverage", number_json(line->coverage));
		list = json_with(list, json_merged(common, formulas ? formula_json(line)
								    : count_json(line)));
	}
	return list;
}

static json_t *absences_json(const struct stat_result *result)
{
	json_t *list = json_array();

	for (const struct stat_absence *absence = result->absences;
	     absence < result->absences + result->n_absences; absence++)
		list = json_with(list, json_pack("{so, ss, so}", "name", json_text(absence->name),
						 "reason", absence->reason, "detail",
						 json_text(absence->detail)));
	return list;
}

void stat_append_json(struct buffer *out, const struct stat_result *result)
{
	json_t *document = json_pack(
		"{so, sf, sf, so, so, so}", "subject", json_text(result->subject), "start",
		result->start, "seconds", result->seconds, "counts", lines_json(result, false),
		"formulas", lines_json(result, true), "unavailable", absences_json(result));
	CLEANUP(freep) char *text = json_dumps(document, JSON_COMPACT | JSON_REAL_PRECISION(12));

	out->failed |= !text;
	buffer_printf(out, "%s\n", text ?: "");
	json_decref(document);
}
