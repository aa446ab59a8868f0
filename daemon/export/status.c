#include "daemon/export/status.h"

#include <inttypes.h>
#include <jansson.h>
#include <string.h>

#include "daemon/export/json.h"

bool status_row(const struct collector *collector, size_t group, size_t index,
		struct status_row *row)
{
	const struct plan_group *planned = &collector_plan(collector)->groups[group];

	if (index < planned->n_counts) {
		const struct plan_count *count = &planned->counts[index];

		*row = (struct status_row){count->label, count->family.help, count, NULL,
					   collector_count_status(collector, group, index)};
		return true;
	}
	index -= planned->n_counts;
	if (index >= planned->n_metrics)
		return false;

	const struct plan_metric *metric = &planned->metrics[index];
	*row = (struct status_row){metric->name, metric->last.help, NULL, metric,
				   collector_metric_status(collector, group, index)};
	return true;
}

void status_append_route(struct buffer *out, const struct plan_group *group,
			 const struct plan_count *count)
{
	for (size_t i = 0; i < count->n_uses; i++) {
		const struct plan_use *use = &count->uses[i];
		const char *via = via_name(use->encoding->via), *pmu = group->parts[use->part].pmu;

		buffer_printf(out, "%s%s", i > 0 ? ", " : "", via);
		if (strcmp(via, pmu) != 0)
			buffer_printf(out, " on %s", pmu);
		buffer_printf(out, " 0x%" PRIx64, use->encoding->code.config);
	}
}

static json_t *event_json(const struct plan_group *group, const struct plan_count *count)
{
	CLEANUP(buffer_release) struct buffer route = {0};
	json_t *parts = json_array();

	status_append_route(&route, group, count);
	for (size_t i = 0; i < count->n_uses; i++)
		parts = json_with(parts, json_integer((json_int_t)count->uses[i].part));
	return json_pack("{ss, ss, ss, ss, ss, so}", "kind", "event", "stem", count->stem, "family",
			 count->family.name ? count->family.name : "", "unit",
			 count->family.unit ? count->family.unit : "", "route", buffer_text(&route),
			 "parts", parts);
}

static json_t *formula_json(const struct plan_metric *metric)
{
	return json_pack("{ss, ss}", "kind", "formula", "family",
			 metric->last.name ? metric->last.name : "");
}

static json_t *row_json(const struct plan_group *group, const struct status_row *row)
{
	const struct availability *availability = &row->availability;
	json_t *object = json_pack(
		"{so, so, sb, ss, so}", "name", json_text(row->name), "help", json_text(row->help),
		"available", availability->reason == REASON_NONE, "reason",
		reason_name(availability->reason), "detail", json_text(availability->detail));
	json_t *more = row->count ? event_json(group, row->count) : formula_json(row->metric);

	return json_merged(object, more);
}

static json_t *group_json(const struct collector *collector, size_t index)
{
	const struct plan_group *group = &collector_plan(collector)->groups[index];
	json_t *rows = json_array();
	struct status_row row;

	for (size_t i = 0; status_row(collector, index, i, &row); i++)
		rows = json_with(rows, row_json(group, &row));
	return json_pack("{so, ss, so, so}", "name", json_text(group->config->name), "scope",
			 scope_name(group->config->scope), "note",
			 json_text(collector_group_note(collector, index)), "rows", rows);
}

static int append_piece(const char *text, size_t length, void *out)
{
	buffer_append(out, text, length);
	return 0;
}

void status_append_json(struct buffer *out, const struct collector *collector)
{
	const struct plan *plan = collector_plan(collector);
	json_t *groups = json_array();

	for (size_t i = 0; plan && i < plan->n_groups; i++)
		groups = json_with(groups, group_json(collector, i));

	json_t *status = json_pack("{ss, so}", "version", PACKAGE_VERSION, "groups", groups);
	if (!status || json_dump_callback(status, append_piece, out, JSON_COMPACT) < 0)
		out->failed = true;
	buffer_puts(out, "\n");
	json_decref(status);
}
