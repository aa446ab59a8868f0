#include "daemon/cli/list-metrics.h"

#include "daemon/cli/describe.h"
#include "daemon/cli/list-print.h"
#include "daemon/plan/vendor-units.h"
#include "lib/events/sources/files.h"

static json_t *text_or_null(const char *text)
{
	return text && *text ? json_text(text) : json_null();
}

static json_t *describe_metric(const struct file_metric *metric)
{
	struct vendor_export export;

	vendor_export(metric->name, metric->scale_unit, &export);
	return json_pack("{s:o, s:s, s:s, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:i, s:o}", "name",
			 json_text(metric->name), "kind", "metric", "source", "metric",
			 "description", json_text(metric->description), "groups",
			 describe_words(metric->groups, ";"), "unit", text_or_null(export.unit),
			 "vendor_unit", text_or_null(export.vendor_unit), "formula",
			 json_text(metric->formula), "threshold", text_or_null(metric->threshold),
			 "pmu", text_or_null(metric->pmu), "level", (int)metric->level, "parent",
			 text_or_null(metric->parent ? metric->parent->name : NULL));
}

int list_metrics(struct catalog *catalog, const char *pattern, json_t *entries, struct error *error)
{
	const struct metric_table *table;
	const int r = event_files_metrics(catalog_files(catalog), &table, error);

	if (r < 0)
		return r;

	CLEANUP(freep)
	const struct file_metric **metrics =
		calloc(table->count + 1, sizeof(const struct file_metric *));
	if (!metrics)
		return error_no_memory(error);
	metric_table_order(table, metrics);
	for (size_t i = 0; i < table->count; i++)
		if ((list_matches(pattern, metrics[i]->name) ||
		     metric_is_selected(metrics[i], pattern)) &&
		    json_array_append_new(entries, describe_metric(metrics[i])) < 0)
			return error_no_memory(error);
	return 0;
}
