#include "daemon/plan/when.h"

#include "lib/cpu/cpuid.h"
#include "lib/cpu/products.h"

enum {
	/* Each hint walks every product's names. */
	MOST_WARNINGS = 64,
};

/* A warning and no error, so that a config may name a product that only a later pmcd knows. */
static int check_entries(struct planner *planner, const struct string_list *when,
			 const struct origin *origin)
{
	int r = 0;

	for (size_t i = 0;
	     i < when->count && planner->plan->warnings.count < MOST_WARNINGS && r == 0; i++) {
		struct nearest nearest = {.wanted = when->items[i]};
		struct error warning;

		if (cpu_could_match(when->items[i]) ||
		    cpu_matches(&planner->plan->host->cpu, when->items[i]))
			continue;
		cpu_products_offer(&nearest);
		error_format(&warning, "when: \"%.80s\" names no CPU that pmcd knows",
			     when->items[i]);
		if (nearest.name[0])
			error_format(&warning, "%s; did you mean \"%s\"?", warning.text,
				     nearest.name);
		else
			error_format(&warning, "%s; see `pmcd list models`", warning.text);
		r = planner_warn(planner, origin, warning.text);
	}
	return r;
}

int draft_check_when(const struct draft *draft)
{
	const struct config_group *group = draft->config;
	int r = check_entries(draft->planner, &group->when, &group->origin);

	for (size_t i = 0; i < group->n_counts; i++) {
		const struct config_count *count = &group->counts[i];

		for (size_t j = 0; j < count->n_variants && !count->from_preset && r == 0; j++)
			r = check_entries(draft->planner, &count->variants[j].when, &count->origin);
	}
	return r;
}
