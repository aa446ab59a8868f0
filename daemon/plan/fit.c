/* Which terms must count together, and the parts that come of it. */
#include <string.h>

#include "daemon/plan/event-set.h"
#include "daemon/plan/pieces.h"
#include "lib/cpu/capacity.h"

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

			if (term->weight == 0 ||
			    (term->class == EVENT_CORE ? !(core_types & (1U << core_type))
						       : core_type > 0))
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
			size_t kept = 0;

			for (size_t j = 0; j < drafted->n_inputs; j++)
				if (drafted->inputs[j].slot - first_slot >= n_slots)
					drafted->inputs[kept++] = drafted->inputs[j];
			drafted->n_inputs = kept;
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

static const char *too_large(const struct draft *draft, const char *name, const char *remedy)
{
	const struct plan *plan = draft->planner->plan;

	return arena_printf(&draft->planner->plan->arena,
			    "%s needs more counters at once than the PMU has free; %s%s", name,
			    plan->host->nmi_watchdog ? "kernel.nmi_watchdog=0 frees one, or " : "",
			    remedy);
}

/* On each CPU of its own, a formula needs all its terms; a sum over CPUs takes what there is. */
static unsigned formula_core_types(const struct draft *draft, const struct draft_formula *formula)
{
	unsigned core_types = formula->core_types ?: draft_all_core_types(draft);

	for (size_t i = 0; i < formula->formula->n_terms; i++)
		for (size_t core_type = 0; core_type < draft->n_core_types; core_type++)
			if (scope_keeps_core_types_apart(draft->config->scope) &&
			    formula->terms[i]->sums[core_type].n_terms == 0)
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

static bool is_share(const struct draft_count *count)
{
	for (size_t core_type = 0; core_type < MAX_CORE_TYPES; core_type++)
		if (count->sums[core_type].n_terms > 0 &&
		    (count->sums[core_type].terms->encoding->needs.fixed & FIXED_METRICS))
			return true;
	return false;
}

static int input_formula(struct fitter *fitter, const struct draft_formula *formula,
			 size_t first_slot, bool only_shares)
{
	const unsigned core_types = formula_core_types(fitter->draft, formula);
	int r = 0;

	for (size_t i = 0; i < formula->formula->n_terms && r == 0; i++)
		if (!only_shares || is_share(formula->terms[i]))
			r = input_terms(fitter, formula->terms[i], core_types, first_slot + i, 0,
					SIZE_MAX);
	return r;
}

/* Each term goes where its events are already, or else where there is room. */
static int place_in_turns(struct fitter *fitter, const struct draft_formula *formula,
			  size_t first_slot)
{
	const unsigned core_types = formula_core_types(fitter->draft, formula);
	int r = input_formula(fitter, formula, first_slot, true) ?: place_inputs(fitter, false);

	for (size_t i = 0; i < formula->formula->n_terms && r > 0; i++)
		if (!is_share(formula->terms[i]))
			r = input_terms(fitter, formula->terms[i], core_types, first_slot + i, 0,
					SIZE_MAX)
				    ?: place_inputs(fitter, false);
	return r;
}

enum round {
	ROUND_TOGETHER,
	ROUND_IN_TURNS, /* after all that fit, whose events they can then share */
};

/* Sets formula->placed, or its reason, or leaves it to the next round. Returns 0 or -ENOMEM. */
static int place_formula(struct fitter *fitter, struct draft_formula *formula, size_t first_slot,
			 const char *name, enum round round)
{
	int r = round == ROUND_TOGETHER ? input_formula(fitter, formula, first_slot, false) : 0;

	if (r < 0)
		return r;
	if (formula_core_types(fitter->draft, formula) == 0 || spans_uncore_pmus(fitter)) {
		fitter->n_inputs = 0;
		formula->reason = REASON_UNSUPPORTED;
		formula->detail =
			"its terms are counted by different PMUs, so no series has them "
			"all; combine them in a query, or name them in a formula of scope system";
		return 0;
	}
	if (round == ROUND_IN_TURNS)
		r = place_in_turns(fitter, formula, first_slot);
	else if (!formula->must_not_group)
		r = place_inputs(fitter, formula->take_turns);
	fitter->n_inputs = 0;
	formula->placed = r > 0;
	if (r != 0)
		return MIN(r, 0);
	withdraw(fitter, first_slot, formula->formula->n_terms);
	if (formula->take_turns && round == ROUND_TOGETHER)
		return 0;
	formula->reason = REASON_LIMIT;
	formula->detail =
		too_large(fitter->draft, name,
			  formula->take_turns ? "use fewer events"
					      : "use fewer events, or set `take_turns: true`");
	return formula->detail ? 0 : -ENOMEM;
}

static int place_metric(struct fitter *fitter, struct draft_metric *metric, enum round round)
{
	struct plan_metric *planned = metric->planned;
	struct draft_formula *formula = &metric->formula;

	if (planned->reason != REASON_NONE || formula->placed)
		return 0;
	/* A counter that is a formula may have found no room. */
	for (size_t i = 0; i < formula->formula->n_terms; i++) {
		if (formula->terms[i]->planned->reason != REASON_NONE) {
			planned->reason = formula->terms[i]->planned->reason;
			planned->detail = formula->terms[i]->planned->detail;
			return 0;
		}
	}

	const int r = place_formula(fitter, formula, planned->first_slot, planned->name, round);
	planned->reason = formula->reason;
	planned->detail = formula->detail;
	planned->own_reason = formula->reason != REASON_NONE;
	return r;
}

static int place_pieces(struct fitter *fitter, struct draft_count *count)
{
	int r = 0;

	for (struct draft_piece *piece = count->pieces;
	     piece && count->planned->reason == REASON_NONE && r == 0; piece = piece->next) {
		struct draft_formula *formula = &piece->formula;

		for (enum round round = ROUND_TOGETHER;
		     r == 0 && !formula->placed && formula->reason == REASON_NONE; round++)
			r = place_formula(fitter, formula, piece->first_slot, count->planned->label,
					  round);
		if (formula->reason != REASON_NONE)
			draft_refuse(count, formula->reason, formula->detail);
	}
	for (const struct draft_piece *piece = count->pieces;
	     piece && count->planned->reason != REASON_NONE; piece = piece->next)
		withdraw(fitter, piece->first_slot, piece->formula.formula->n_terms);
	return r;
}

/* How many terms a sum can be cut into. Estimates from different moments cannot be subtracted. */
static size_t count_cuts(const struct draft_count *count)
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
	const size_t cuts = count_cuts(count);
	int r = input_terms(fitter, count, ~0U, slot, 0, SIZE_MAX)
			?: place_inputs(fitter, cuts > 1);

	if (r == 0 && cuts > 1) {
		withdraw(fitter, slot, 1);
		r = 1;
		for (size_t i = 0; i < cuts && r > 0; i++)
			r = input_terms(fitter, count, ~0U, slot, i, i + 1)
				    ?: place_inputs(fitter, false);
	}
	if (r != 0)
		return MIN(r, 0);
	withdraw(fitter, slot, 1);
	draft_refuse(count, REASON_LIMIT,
		     too_large(fitter->draft, count->planned->label, "use fewer events"));
	return count->planned->detail ? 0 : -ENOMEM;
}

/* The counts in one pair of braces share a part, or are absent, unless the braces are weak. */
static int place_braced(struct fitter *fitter, size_t first, size_t end)
{
	struct draft_count *counts = fitter->draft->counts;
	int r = 0;

	for (size_t i = first; i < end && r == 0; i++)
		r = input_terms(fitter, &counts[i], ~0U, i, 0, SIZE_MAX);
	r = r ?: place_inputs(fitter, counts[first].config->weak);
	if (r != 0)
		return MIN(r, 0);
	withdraw(fitter, first, end - first);

	const char *detail = too_large(fitter->draft, "its {group}",
				       "split it, or add :W to let its events take turns");
	for (size_t i = first; i < end && r == 0; i++) {
		if (counts[first].config->weak)
			r = place_count(fitter, &counts[i], i);
		else if (counts[i].planned->reason == REASON_NONE)
			draft_refuse(&counts[i], REASON_LIMIT, detail);
	}
	return detail ? r : -ENOMEM;
}

/* Places the counts that stand in braces, or all the others. */
static int place_counts(struct fitter *fitter, bool braced)
{
	const struct draft *draft = fitter->draft;
	int r = 0;

	for (size_t first = 0, end; first < draft->planned->n_counts && r == 0; first = end) {
		for (end = first + 1;
		     end < draft->planned->n_counts && draft->counts[end].config->follows;)
			end++;
		if (braced && end - first > 1)
			r = place_braced(fitter, first, end);
		else if (!braced && end - first == 1)
			r = place_count(fitter, &draft->counts[first], first);
	}
	return r;
}

int draft_fit(struct draft *draft)
{
	CLEANUP(fitter_release) struct fitter fitter = {.draft = draft};
	int r = place_counts(&fitter, true);

	for (size_t i = 0; i < draft->planned->n_counts && r == 0; i++)
		r = place_pieces(&fitter, &draft->counts[i]);
	for (enum round round = ROUND_TOGETHER; round <= ROUND_IN_TURNS; round++)
		for (size_t i = 0; i < draft->planned->n_metrics && r == 0; i++)
			r = place_metric(&fitter, &draft->metrics[i], round);
	r = r ?: place_counts(&fitter, false);
	return r ?: draft_write_pieces(draft, &fitter.event_sets) ?: event_sets_to_parts(draft, &fitter.event_sets);
}
