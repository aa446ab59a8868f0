#include <math.h>

#include "daemon/cli/check-print.h"
#include "daemon/cli/describe.h"
#include "daemon/plan/needs.h"

static json_t *append_count(json_t *events, const struct plan_count *count)
{
	if (count->reason != REASON_NONE)
		return json_with(events,
				 json_merged(describe_unavailable(count->label, count->reason,
								  count->detail),
					     json_pack("{s:s}", "stem", count->stem)));

	CLEANUP(buffer_release) struct buffer metric = {0};
	buffer_printf(&metric, "%s%s", count->family.name,
		      count->family.type == FAMILY_COUNTER ? "_total" : "");
	for (const struct plan_use *use = count->uses; use < count->uses + count->n_uses; use++)
		events = json_with(
			events,
			json_merged(describe_available(count->label, use->pmu, use->encoding),
				    json_pack("{s:s, s:s, s:o, s:f, s:I}", "stem", count->stem,
					      "metric", buffer_text(&metric), "spelling",
					      json_text(use->spelling), "weight", use->weight,
					      "part", (json_int_t)use->part)));
	return events;
}

static json_t *describe_turns(const struct plan_group *group, const struct plan_metric *metric)
{
	const double coverage = plan_metric_coverage(group, metric);
	json_t *parts = json_array();

	for (size_t i = 0; i < metric->n_parts; i++)
		parts = json_with(parts, json_integer(metric->parts[i]));
	return json_pack("{s:o, s:o}", "parts", parts, "coverage",
			 isnan(coverage) ? json_null() : json_real(coverage));
}

static json_t *describe_metric(const struct plan_group *group, const struct plan_metric *metric)
{
	json_t *object =
		json_pack("{s:o, s:s, s:o, s:b}", "name", json_text(metric->name), "metric",
			  metric->last.name, "formula", json_text(metric->formula->text),
			  "available", metric->reason == REASON_NONE);

	if (metric->pmu)
		object = describe_with(object, "pmu", json_text(metric->pmu));
	if (metric->n_parts > 0)
		object = json_merged(object, describe_turns(group, metric));
	if (metric->reason == REASON_NONE)
		return object;
	return json_merged(object, json_pack("{s:s, s:o}", "reason", reason_name(metric->reason),
					     "detail", json_text(metric->detail)));
}

static json_t *describe_part(const struct plan_part *part, size_t index)
{
	json_t *events = json_array();

	for (size_t i = 0; i < part->n_members - part->has_clock; i++)
		events = json_with(events, json_text(part->names[i]));
	return json_pack("{s:I, s:o, s:o, s:b, s:o}", "part", (json_int_t)index, "pmu",
			 json_text(part->pmu), "events", events, "pinned", part->codes[0].pinned,
			 "coverage",
			 isnan(part->coverage) ? json_null() : json_real(part->coverage));
}

static json_t *describe_group(const struct plan_group *group, const struct plan_needs *needs)
{
	json_t *events = json_array();
	json_t *metrics = json_array();
	json_t *parts = json_array();
	json_t *export = json_array();

	for (enum export_kind kind = 0; kind < N_EXPORT_KINDS; kind++)
		if (group_exports(group->config, kind))
			export = json_with(export, json_string(export_names[kind]));
	for (size_t i = 0; i < group->n_counts; i++)
		events = append_count(events, &group->counts[i]);
	for (size_t i = 0; i < group->n_metrics; i++)
		metrics = json_with(metrics, describe_metric(group, &group->metrics[i]));
	for (size_t i = 0; i < group->n_parts; i++)
		parts = json_with(parts, describe_part(&group->parts[i], i));
	return json_pack("{s:o, s:s, s:f, s:o, s:o, s:o, s:I, s:I, s:b, s:o}", "name",
			 json_text(group->config->name), "scope", group->config->scope->name,
			 "interval_seconds", (double)group->config->interval / NSEC_PER_SEC,
			 "events", events, "metrics", metrics, "parts", parts, "descriptors",
			 (json_int_t)needs->descriptors, "series", (json_int_t)needs->series,
			 "per_target", needs->each != NULL, "export", export);
}

int check_print_json(const struct plan *plan)
{
	json_t *groups = json_array();
	struct plan_needs total = {0};

	for (size_t i = 0; i < plan->n_groups; i++) {
		struct plan_needs needs;
		const int r = plan_estimate_needs(plan, &plan->groups[i], &needs);

		if (r < 0) {
			json_decref(groups);
			return r;
		}
		groups = json_with(groups, describe_group(&plan->groups[i], &needs));
		plan_needs_add(&total, &needs);
	}

	json_t *warnings = json_array();
	for (size_t i = 0; i < plan->warnings.count; i++)
		warnings = json_with(warnings, json_text(plan->warnings.items[i]));
	return print_json(json_pack("{s:o, s:o, s:I, s:I, s:o}", "model",
				    json_text(plan->host->cpu.name), "groups", groups,
				    "descriptors", (json_int_t)total.descriptors, "series",
				    (json_int_t)total.series, "warnings", warnings));
}
