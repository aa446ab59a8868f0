/* Which terms must count together, and the parts that come of it. */
#include <string.h>

#include "daemon/plan/event-set.h"

struct fitter {
	struct draft *draft;
	struct event_sets event_sets;
	struct input *inputs;
	size_t n_inputs;
	size_t capacity;
};

static void fitter_release(struct fitter *fitter)
{
	event_sets_release(&fitter->event_sets);
	free(fitter->inputs);
}

/* `core_types` has a bit for each. A term that is not a core's is the same on all, and taken once.
 */
static int input_terms(struct fitter *fitter, const struct draft_count *count, unsigned core_types,
		       size_t slot, size_t first, size_t end)
{
	for (size_t core_type = 0; core_type < fitter->draft->n_core_types; core_type++) {
		const struct draft_sum *sum = &count->sums[core_type];

		for (size_t i = first; i < MIN(end, sum->n_terms); i++) {
			const struct draft_term *term = &sum->terms[i];

			if (term->class == EVENT_CORE ? !(core_types & (1U << core_type))
						      : core_type > 0)
				continue;
			if (ARRAY_RESERVE(fitter->inputs, fitter->capacity, fitter->n_inputs + 1) <
			    0)
				return -ENOMEM;
			fitter->inputs[fitter->n_inputs++] =
				(struct input){term, core_type, (uint32_t)slot};
		}
	}
	return 0;
}

/* Moves the inputs that go with the one at `start` up behind it, and says how many they are. */
static size_t gather(struct fitter *fitter, size_t start)
{
	struct input *inputs = fitter->inputs;
	size_t end = start + 1;

	for (size_t i = end; i < fitter->n_inputs; i++) {
		const struct input input = inputs[i];

		if (!event_set_compatible(inputs[start].term, input.term))
			continue;
		inputs[i] = inputs[end];
		inputs[end++] = input;
	}
	return end - start;
}

static void withdraw(struct fitter *fitter, size_t first_slot, size_t n_slots)
{
	for (size_t i = 0; i < fitter->event_sets.count; i++) {
		for (size_t core_type = 0; core_type < fitter->event_sets.items[i]->n_parts;
		     core_type++) {
			struct draft_part *drafted = &fitter->event_sets.items[i]->parts[core_type];

			/* What is being placed was added last. */
			while (drafted->n_inputs > 0 &&
			       drafted->inputs[drafted->n_inputs - 1].slot - first_slot < n_slots)
				drafted->n_inputs--;
		}
	}
}

/* Places the inputs, those of each PMU together. Returns as event_sets_place(). */
static int place_inputs(struct fitter *fitter, bool divisible)
{
	int r = 1;

	for (size_t start = 0, n; start < fitter->n_inputs && r > 0; start += n) {
		n = gather(fitter, start);
		r = event_sets_place(fitter->draft, &fitter->event_sets, &fitter->inputs[start], n,
				     divisible);
	}
	fitter->n_inputs = 0;
	return r;
}

static const char *too_large(const struct draft *draft, const char *name)
{
	const struct plan *plan = draft->planner->plan;

	return arena_printf(&draft->planner->plan->arena,
			    "%s needs more counters at once than the PMU has free; %s", name,
			    plan->host->nmi_watchdog
				    ? "kernel.nmi_watchdog=0 frees one, or use fewer events"
				    : "use fewer events");
}

/* On each CPU of its own, a formula needs all its terms; a sum over CPUs takes what there is. */
static unsigned formula_core_types(const struct draft *draft, const struct draft_metric *metric)
{
	unsigned core_types = (1U << draft->n_core_types) - 1;

	for (size_t i = 0; i < metric->planned->formula->n_terms; i++)
		for (size_t core_type = 0; core_type < draft->n_core_types; core_type++)
			if (draft->config->scope->targets == TARGETS_BY_CPU &&
			    metric->terms[i]->sums[core_type].n_terms == 0)
				core_types &= ~(1U << core_type);
	return core_types;
}

static bool spans_uncore_pmus(const struct fitter *fitter)
{
	for (size_t i = 1; i < fitter->n_inputs && fitter->draft->config->scope->uncore; i++)
		if (strcmp(fitter->inputs[i].term->route->pmu,
			   fitter->inputs[0].term->route->pmu) != 0)
			return true;
	return false;
}

static int place_metric(struct fitter *fitter, const struct draft_metric *metric)
{
	struct plan_metric *planned = metric->planned;
	const unsigned core_types = formula_core_types(fitter->draft, metric);
	int r = 0;

	for (size_t i = 0; i < planned->formula->n_terms && r == 0; i++)
		r = input_terms(fitter, metric->terms[i], core_types, planned->first_slot + i, 0,
				SIZE_MAX);
	if (r == 0 && (core_types == 0 || spans_uncore_pmus(fitter))) {
		fitter->n_inputs = 0;
		planned->does_not_fit = true;
		planned->reason = REASON_UNSUPPORTED;
		planned->detail = "its terms are counted by different PMUs, so no series has them "
				  "all; combine them in a query";
		return 0;
	}
	r = r ?: place_inputs(fitter, false);
	if (r != 0)
		return MIN(r, 0);
	withdraw(fitter, planned->first_slot, planned->formula->n_terms);
	planned->does_not_fit = true;
	planned->reason = REASON_LIMIT;
	planned->detail = too_large(fitter->draft, planned->name);
	return planned->detail ? 0 : -ENOMEM;
}

/* How many pieces a sum can be cut into. Estimates from different moments cannot be subtracted. */
static size_t count_pieces(const struct draft_count *count)
{
	size_t longest = 0;

	for (size_t core_type = 0; core_type < MAX_CORE_TYPES; core_type++) {
		longest = MAX(longest, count->sums[core_type].n_terms);
		for (size_t i = 0; i < count->sums[core_type].n_terms; i++)
			if (count->sums[core_type].terms[i].weight < 0)
				return 1;
	}
	return longest;
}

static int place_count(struct fitter *fitter, struct draft_count *count, size_t slot)
{
	const size_t pieces = count_pieces(count);
	int r = input_terms(fitter, count, ~0U, slot, 0, SIZE_MAX)
			?: place_inputs(fitter, pieces > 1);

	if (r == 0 && pieces > 1) {
		withdraw(fitter, slot, 1);
		r = 1;
		for (size_t i = 0; i < pieces && r > 0; i++)
			r = input_terms(fitter, count, ~0U, slot, i, i + 1)
				    ?: place_inputs(fitter, false);
	}
	if (r != 0)
		return MIN(r, 0);
	withdraw(fitter, slot, 1);
	draft_refuse(count, REASON_LIMIT, too_large(fitter->draft, count->planned->label));
	return count->planned->detail ? 0 : -ENOMEM;
}

int draft_fit(struct draft *draft)
{
	CLEANUP(fitter_release) struct fitter fitter = {.draft = draft};
	int r = 0;

	for (size_t i = 0; i < draft->planned->n_metrics && r == 0; i++)
		if (draft->metrics[i].planned->reason == REASON_NONE)
			r = place_metric(&fitter, &draft->metrics[i]);
	for (size_t i = 0; i < draft->planned->n_counts && r == 0; i++)
		r = place_count(&fitter, &draft->counts[i], i);
	return r < 0 ? r : event_sets_to_parts(draft, &fitter.event_sets);
}
