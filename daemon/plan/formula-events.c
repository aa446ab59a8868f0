#include "daemon/plan/formula-events.h"

#include <string.h>

#include "daemon/plan/resolve.h"

/* A count that stands in no config. */
struct hidden_count {
	struct config_term term;
	struct config_variant variant;
	struct config_count config;
	struct plan_count planned;
	struct draft_count count;
};

/* The files name the core PMU as it is called on the machine that they were written for. */
static const char *after_core_pmu(const char *name)
{
	return text_after(name, "cpu_core@") ?: text_after(name, "armv8_pmuv3_0@");
}

const char *draft_spell_event(const struct draft *draft, const char *name)
{
	struct plan *plan = draft->planner->plan;
	const char *rest = plan->host->hybrid ? NULL : after_core_pmu(name);

	/* perf's term `cpu` picks the CPUs of one kind of core; here the scope does that. */
	if (strcmp(name, "tsc") == 0 || text_after(name, "msr@tsc,cpu=cpu_"))
		return "msr/tsc/";

	char *spelling = rest && draft->core_types[0]
				 ? arena_printf(&plan->arena, "%s/%s", draft->core_types[0], rest)
				 : arena_strdup(&plan->arena, name);
	for (char *at = spelling; at && (at = strchr(at, '@'));)
		*at = '/';
	return spelling;
}

static int resolve(struct draft *draft, const struct formula_event *event,
		   struct hidden_count *hidden)
{
	struct failure failure = {0};

	hidden->term = event->term;
	hidden->term.in_formula = true;
	hidden->variant =
		(struct config_variant){.when = event->when, .terms = &hidden->term, .n_terms = 1};
	hidden->config = (struct config_count){
		.unit = event->raw ? "" : NULL,
		.from_preset = event->trusted,
		.variants = &hidden->variant,
		.n_variants = 1,
		.origin = event->term.origin,
	};
	hidden->planned.label = event->term.spelling;
	hidden->count = (struct draft_count){.config = &hidden->config,
					     .planned = &hidden->planned,
					     .may_be_partial = event->some_core_types};
	return draft_try_sum(draft, &hidden->count, &hidden->variant, &failure)
		       ?: draft_conclude_count(draft, &hidden->count, &failure);
}

int draft_formula_event(struct draft *draft, const struct formula_event *event,
			struct draft_count **ret)
{
	struct arena *scratch = &draft->planner->scratch;
	const char *key = arena_printf(scratch, "%d%d%d%s", event->trusted, event->raw,
				       event->some_core_types, event->term.spelling);

	if (!key)
		return -ENOMEM;
	*ret = map_get(&draft->formula_events, key, strlen(key));
	if (*ret)
		return 0;

	struct hidden_count *hidden = ARENA_NEW(scratch, struct hidden_count, 1);
	if (!hidden)
		return -ENOMEM;
	*ret = &hidden->count;
	return resolve(draft, event, hidden)
		       ?: map_put(&draft->formula_events, key, strlen(key), *ret);
}
