#include "daemon/collect/report.h"

#include <inttypes.h>

#include "daemon/collect/group.h"
#include "daemon/collect/status.h"
#include "daemon/metrics/status.h"

static void append_route(struct buffer *out, const struct plan_group *group,
			 const struct plan_use *use)
{
	const char *via = via_name(use->encoding->via);
	const char *pmu = group->parts[use->part].pmu;

	buffer_printf(out, "%s%s", out->length > 0 ? ", " : "", via);
	if (strcmp(via, pmu) != 0)
		buffer_printf(out, " on %s", pmu);
	buffer_printf(out, " 0x%" PRIx64, use->encoding->code.config);
}

static void put_row(struct buffer *out, struct status_row row, struct availability availability)
{
	row.available = availability.reason == REASON_NONE;
	row.reason = reason_name(availability.reason);
	row.detail = availability.detail;
	status_put_row(out, &row);
}

static void put_event(struct buffer *out, const struct plan_group *group,
		      const struct plan_count *count, struct availability availability)
{
	CLEANUP(buffer_release) struct buffer route = {0};
	CLEANUP(freep) uint32_t *parts = calloc(count->n_uses + 1, sizeof(*parts));

	for (size_t i = 0; parts && i < count->n_uses; i++) {
		append_route(&route, group, &count->uses[i]);
		parts[i] = (uint32_t)count->uses[i].part;
	}
	if (!parts || !buffer_text(&route)) {
		out->failed = true;
		return;
	}
	put_row(out,
		(struct status_row){.name = count->label,
				    .help = count->family.help,
				    .family = count->family.name,
				    .stem = count->stem,
				    .unit = count->family.unit,
				    .route = route.data,
				    .parts = parts,
				    .n_parts = count->n_uses},
		availability);
}

static void put_formula(struct buffer *out, const struct plan_metric *metric,
			struct availability availability)
{
	put_row(out,
		(struct status_row){.name = metric->name,
				    .help = metric->last.help,
				    .family = metric->last.name,
				    .is_formula = true},
		availability);
}

static size_t count_targets(const struct target_list *targets)
{
	const struct target *target;
	size_t n = 0;

	TAILQ_FOREACH (target, targets, in_group)
		n++;
	return n;
}

void collector_put_status(const struct collector *collector, struct buffer *out)
{
	const struct plan *plan = collector_plan(collector);

	for (size_t index = 0; plan && index < plan->n_groups; index++) {
		const struct plan_group *group = &plan->groups[index];
		const struct target_list *ended = &collector->groups[index]->lingering;
		const struct target *target;

		status_put_group(
			out, &(struct status_group){
				     .name = group->config->name,
				     .scope = group->config->scope->name,
				     .note = collector_group_note(collector, index),
				     .matches_nothing = collector_matches_nothing(collector, index),
				     .n_rows = group->n_counts + group->n_metrics,
				     .n_ended = count_targets(ended),
			     });
		for (size_t i = 0; i < group->n_counts; i++)
			put_event(out, group, &group->counts[i],
				  collector_count_status(collector, index, i));
		for (size_t i = 0; i < group->n_metrics; i++)
			put_formula(out, &group->metrics[i],
				    collector_metric_status(collector, index, i));
		TAILQ_FOREACH (target, ended, in_group)
			status_put_ended(out, target->labels);
	}
}
