/* A plan for the time in which the hardware counters are lent out. */
#include "daemon/plan/draft.h"

static const char detail[] = "`pmcd pause` has lent the hardware counters out; `pmcd resume` takes "
			     "them back";

static bool needs_hardware(const struct draft_count *count)
{
	for (const struct draft_sum *sum = count->sums; sum < count->sums + MAX_CORE_TYPES; sum++)
		for (size_t i = 0; i < sum->n_terms; i++)
			if (sum->terms[i].class == EVENT_CORE ||
			    sum->terms[i].class == EVENT_UNCORE)
				return true;
	return false;
}

/* It follows the choice of variants, or a software variant would stand in under the same name. */
void draft_pause(struct draft *draft)
{
	if (!draft->planner->options->paused)
		return;
	for (size_t i = 0; i < draft->planned->n_metrics; i++) {
		struct plan_metric *metric = draft->metrics[i].planned;

		for (size_t j = 0; !metric->reason && j < metric->formula->n_terms; j++) {
			if (needs_hardware(draft->metrics[i].formula.terms[j])) {
				metric->reason = REASON_PAUSED;
				metric->detail = detail;
				draft->is_paused = true;
			}
		}
	}
	for (size_t i = 0; i < draft->planned->n_counts; i++) {
		if (needs_hardware(&draft->counts[i])) {
			draft_refuse(&draft->counts[i], REASON_PAUSED, detail);
			draft->is_paused = true;
		}
	}
}
