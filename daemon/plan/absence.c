/* The reason and the remedy for a count that this host cannot give. */
#include "daemon/plan/absence.h"

#include <string.h>

enum {
	/* Each search walks every known name, and the daemon only gains a hint from it. */
	MOST_TYPO_HINTS = 16,
};

struct unknown_name {
	const struct config_term *term;
	bool alone;
	struct unknown_name *next;
};

/* A name that is merely unknown says less than any other reason. */
void absence_note(struct failure *failure, enum reason reason, const char *detail)
{
	if (failure->reason == REASON_NONE ||
	    (failure->reason == REASON_UNKNOWN && reason != REASON_UNKNOWN)) {
		failure->reason = reason;
		failure->detail = detail;
	}
}

int absence_note_unknown(struct draft *draft, struct failure *failure,
			 const struct config_term *term, bool alone)
{
	const struct unknown_name name = {term, alone, failure->unknown};

	failure->unknown = arena_copy(&draft->planner->scratch, &name, 1, sizeof(name));
	return failure->unknown ? 0 : -ENOMEM;
}

/* Leaves *typo NULL unless no alternative is a name that some CPU has. Returns 0 or -ENOMEM. */
static int find_typo(struct planner *planner, const struct failure *failure,
		     const struct config_term **typo)
{
	*typo = NULL;
	for (const struct unknown_name *name = failure->unknown; name && !failure->some_known;
	     name = name->next) {
		const bool searches = planner->options->refuse_typos ||
				      planner->n_typo_searches++ < MOST_TYPO_HINTS;
		const int r =
			searches ? catalog_is_typo(planner->catalog, name->term->spelling, NULL)
				 : 0;

		if (r < 0 || (r == 0 && name->alone)) {
			*typo = NULL;
			return r;
		}
		if (r > 0)
			*typo = name->term;
	}
	return 0;
}

static int report_typo(struct planner *planner, const struct failure *failure)
{
	const struct config_term *typo;
	struct nearest nearest = {0};
	struct error cause;
	const int r = find_typo(planner, failure, &typo);

	if (!typo)
		return r;
	if (catalog_is_typo(planner->catalog, typo->spelling, &nearest) < 0)
		return -ENOMEM;
	error_format(&cause, "unknown event \"%s\"", typo->spelling);
	if (nearest.name[0])
		error_format(&cause, "%s; did you mean \"%s\"?", cause.text, nearest.name);
	if (failure->reason == REASON_UNKNOWN &&
	    !(nearest.name[0] && strstr(failure->detail, nearest.name)))
		error_format(&cause, "%s (%s)", cause.text, failure->detail);
	if (planner->options->refuse_typos)
		return config_fail(planner->error, &typo->origin, "%s", cause.text);
	return planner_warn(planner, &typo->origin, cause.text);
}

/* For a count none of whose variants applies to this CPU. */
static int explain_no_variant(struct draft *draft, struct draft_count *count)
{
	struct plan *plan = draft->planner->plan;
	const char *label = count->planned->label;
	const char *otherwise = count->config->otherwise;

	if (draft->planned->ruled_out || (!count->config->from_preset && !otherwise))
		return draft_rule_out(draft, count);
	count->planned->ruled_out = !count->config->from_preset;
	if (count->config->from_preset && !draft->core_types[0] && !draft->config->scope->uncore)
		draft_refuse(count, REASON_NO_PMU,
			     arena_printf(&plan->arena,
					  "%s needs a hardware PMU, and this machine shows none; "
					  "in a virtual machine, turn the virtual PMU on",
					  label));
	else
		draft_refuse(count, REASON_UNSUPPORTED,
			     otherwise
				     ?: arena_printf(&plan->arena,
						     "the preset knows no events that measure %s "
						     "on %s; name them under `counters`",
						     label, plan->host->cpu.name));
	return count->planned->detail ? 0 : -ENOMEM;
}

int absence_explain(struct draft *draft, struct draft_count *count, const struct failure *failure)
{
	/* A preset's names are right, so an unknown one is an event that this CPU lacks. */
	const bool lacks = failure->reason == REASON_UNKNOWN && count->config->from_preset;

	if (failure->reason == REASON_NONE)
		return explain_no_variant(draft, count);
	draft_refuse(count, lacks ? REASON_UNSUPPORTED : failure->reason, failure->detail);
	return report_typo(draft->planner, failure);
}

/* A sum over both kinds of core that lacks one kind would pass for the whole. */
int absence_explain_core_type(struct draft *draft, struct draft_count *count)
{
	const bool partial = scope_keeps_core_types_apart(draft->config->scope) ||
			     count->pmu_named || count->may_be_partial;
	size_t core_type = 0;

	while (count->sums[core_type].n_terms > 0)
		core_type++;

	const char *detail = arena_printf(
		&draft->planner->plan->arena, "%s is not counted on the %s cores%s",
		count->planned->label, draft->core_types[core_type],
		partial ? ""
			: ", so a sum over all cores would be too low; name one kind, as in "
			  "PMU/EVENT/, or limit `cpus` to it");
	count->planned->detail = detail;
	if (!partial)
		draft_refuse(count, REASON_UNSUPPORTED, detail);
	return detail ? 0 : -ENOMEM;
}
