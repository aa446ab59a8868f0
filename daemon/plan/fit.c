/* Which terms must count together, and the parts that come of it. */
#include <string.h>

#include "daemon/plan/bundle.h"

struct fitter {
	struct draft *draft;
	struct bundles bundles;
	struct want *wants;
	size_t n_wants;
	size_t capacity;
};

static void fitter_release(struct fitter *fitter)
{
	bundles_release(&fitter->bundles);
	free(fitter->wants);
}

/* `sides` has a bit for each. A term that is not a core's is the same on all, and wanted once. */
static int want_terms(struct fitter *fitter, const struct draft_count *count, unsigned sides,
		      size_t slot, size_t first, size_t end)
{
	for (size_t side = 0; side < fitter->draft->n_sides; side++) {
		const struct draft_sum *sum = &count->sums[side];

		for (size_t i = first; i < MIN(end, sum->n_terms); i++) {
			const struct draft_term *term = &sum->terms[i];

			if (term->class == EVENT_CORE ? !(sides & (1U << side)) : side > 0)
				continue;
			if (ARRAY_RESERVE(fitter->wants, fitter->capacity, fitter->n_wants + 1) < 0)
				return -ENOMEM;
			fitter->wants[fitter->n_wants++] =
				(struct want){term, side, (uint32_t)slot};
		}
	}
	return 0;
}

/* Moves the wants that go with the one at `start` up behind it, and says how many they are. */
static size_t gather(struct fitter *fitter, size_t start)
{
	struct want *wants = fitter->wants;
	size_t end = start + 1;

	for (size_t i = end; i < fitter->n_wants; i++) {
		const struct want want = wants[i];

		if (!bundle_compatible(wants[start].term, want.term))
			continue;
		wants[i] = wants[end];
		wants[end++] = want;
	}
	return end - start;
}

static void withdraw(struct fitter *fitter, size_t first_slot, size_t n_slots)
{
	for (size_t i = 0; i < fitter->bundles.count; i++) {
		for (size_t side = 0; side < fitter->bundles.items[i]->n_lanes; side++) {
			struct bundle_lane *lane = &fitter->bundles.items[i]->lanes[side];

			/* What is being placed was added last. */
			while (lane->n_wants > 0 &&
			       lane->wants[lane->n_wants - 1].slot - first_slot < n_slots)
				lane->n_wants--;
		}
	}
}

/* Places the wants, those of each PMU together. Returns as bundles_place(). */
static int place_wants(struct fitter *fitter, bool divisible)
{
	int r = 1;

	for (size_t start = 0, n; start < fitter->n_wants && r > 0; start += n) {
		n = gather(fitter, start);
		r = bundles_place(fitter->draft, &fitter->bundles, &fitter->wants[start], n,
				  divisible);
	}
	fitter->n_wants = 0;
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
static unsigned formula_sides(const struct draft *draft, const struct draft_metric *metric)
{
	unsigned sides = (1U << draft->n_sides) - 1;

	for (size_t i = 0; i < metric->planned->formula->n_terms; i++)
		for (size_t side = 0; side < draft->n_sides; side++)
			if (draft->config->scope->targets == TARGETS_BY_CPU &&
			    metric->terms[i]->sums[side].n_terms == 0)
				sides &= ~(1U << side);
	return sides;
}

static bool spans_uncore_pmus(const struct fitter *fitter)
{
	for (size_t i = 1; i < fitter->n_wants && fitter->draft->config->scope->uncore; i++)
		if (strcmp(fitter->wants[i].term->route->pmu, fitter->wants[0].term->route->pmu) !=
		    0)
			return true;
	return false;
}

static int place_metric(struct fitter *fitter, const struct draft_metric *metric)
{
	struct plan_metric *planned = metric->planned;
	const unsigned sides = formula_sides(fitter->draft, metric);
	int r = 0;

	for (size_t i = 0; i < planned->formula->n_terms && r == 0; i++)
		r = want_terms(fitter, metric->terms[i], sides, planned->first_slot + i, 0,
			       SIZE_MAX);
	if (r == 0 && (sides == 0 || spans_uncore_pmus(fitter))) {
		fitter->n_wants = 0;
		planned->does_not_fit = true;
		planned->reason = REASON_UNSUPPORTED;
		planned->detail = "its terms are counted by different PMUs, so no series has them "
				  "all; combine them in a query";
		return 0;
	}
	r = r ?: place_wants(fitter, false);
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

	for (size_t side = 0; side < MAX_SIDES; side++) {
		longest = MAX(longest, count->sums[side].n_terms);
		for (size_t i = 0; i < count->sums[side].n_terms; i++)
			if (count->sums[side].terms[i].weight < 0)
				return 1;
	}
	return longest;
}

static int place_count(struct fitter *fitter, struct draft_count *count, size_t slot)
{
	const size_t pieces = count_pieces(count);
	int r = want_terms(fitter, count, ~0U, slot, 0, SIZE_MAX)
			?: place_wants(fitter, pieces > 1);

	if (r == 0 && pieces > 1) {
		withdraw(fitter, slot, 1);
		r = 1;
		for (size_t i = 0; i < pieces && r > 0; i++)
			r = want_terms(fitter, count, ~0U, slot, i, i + 1)
				    ?: place_wants(fitter, false);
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
	return r < 0 ? r : bundles_to_parts(draft, &fitter.bundles);
}
