#include "daemon/plan/draft.h"

#include <string.h>

int planner_warn(struct planner *planner, const struct origin *origin, const char *text)
{
	struct plan *plan = planner->plan;
	struct error warning;

	config_fail(&warning, origin, "%s", text);

	const char *copy = arena_strdup(&plan->arena, warning.text);
	if (!copy || ARRAY_RESERVE(planner->warnings, planner->warning_capacity,
				   plan->warnings.count + 1) < 0)
		return -ENOMEM;
	planner->warnings[plan->warnings.count++] = copy;
	return 0;
}

const struct route *draft_route_on_core_type(const struct resolution *resolution,
					     const char *core_type)
{
	if (resolution->class != EVENT_CORE)
		return resolution->n_routes > 0 ? &resolution->routes[0] : NULL;
	for (size_t i = 0; core_type && i < resolution->n_routes; i++)
		if (strcmp(resolution->routes[i].pmu, core_type) == 0)
			return &resolution->routes[i];
	return NULL;
}

void draft_refuse(struct draft_count *count, enum reason reason, const char *detail)
{
	memset(count->sums, 0, sizeof(count->sums));
	count->planned->reason = reason;
	count->planned->detail = detail;
}

int draft_rule_out(const struct draft *draft, struct draft_count *count)
{
	struct plan *plan = draft->planner->plan;

	count->planned->ruled_out = true;
	draft_refuse(count, REASON_UNSUPPORTED,
		     arena_printf(&plan->arena, "`when` rules %s out on %s", count->planned->label,
				  plan->host->cpu.name));
	return count->planned->detail ? 0 : -ENOMEM;
}

struct plan_metric *draft_append_metric(struct draft *draft, const char *name,
					const struct draft_formula *formula,
					const struct origin *origin)
{
	struct draft_metric *metric = &draft->metrics[draft->planned->n_metrics++];

	metric->formula = *formula;
	metric->origin = origin;
	*metric->planned = (struct plan_metric){
		.name = name,
		.formula = formula->formula,
		.scale = 1,
		.first_slot = draft->planned->n_slots,
		.reason = formula->reason,
		.detail = formula->detail,
		.own_reason = formula->own_reason,
	};
	draft->planned->n_slots += formula->formula->n_terms;
	return metric->planned;
}
