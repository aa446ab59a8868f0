#include "daemon/plan/pieces.h"

/* Stores the count's own slot, then those of the formulas' terms that are this count. */
static size_t list_feeds(const struct draft *draft, const struct draft_count *count, uint32_t *ret)
{
	size_t n = 0;

	ret[n++] = (uint32_t)(count - draft->counts);
	for (const struct draft_metric *metric = draft->metrics;
	     metric < draft->metrics + draft->planned->n_metrics; metric++)
		for (size_t i = 0; i < metric->planned->formula->n_terms && metric->formula.placed;
		     i++)
			if (metric->formula.terms[i] == count)
				ret[n++] = (uint32_t)(metric->planned->first_slot + i);
	return n;
}

static int tie_feeds(struct draft *draft, struct draft_part *drafted,
		     const struct plan_piece *piece)
{
	const size_t n_inputs = drafted->n_inputs;

	for (size_t i = 0; i < n_inputs; i++) {
		struct input input = drafted->inputs[i];

		if (input.slot - piece->first_slot >= piece->formula->n_terms)
			continue;

		struct draft_term *term =
			arena_copy(&draft->planner->scratch, input.term, 1, sizeof(*term));
		if (!term || ARRAY_RESERVE(drafted->inputs, drafted->capacity,
					   drafted->n_inputs + piece->n_feeds) < 0)
			return -ENOMEM;
		term->weight = 0;
		input.term = term;
		for (size_t j = 0; j < piece->n_feeds; j++) {
			input.slot = piece->feeds[j];
			drafted->inputs[drafted->n_inputs++] = input;
		}
	}
	return 0;
}

static int write_piece(struct draft *draft, const struct draft_count *count,
		       const struct draft_piece *piece, struct event_sets *event_sets,
		       struct plan_piece *ret)
{
	CLEANUP(freep) uint32_t *feeds = calloc(draft->planned->n_metrics + 1, sizeof(*feeds));
	int r = 0;

	if (!feeds)
		return -ENOMEM;
	ret->formula = piece->formula.formula;
	ret->first_slot = piece->first_slot;
	ret->n_feeds = list_feeds(draft, count, feeds);
	ret->feeds = arena_copy(&draft->planner->plan->arena, feeds, ret->n_feeds, sizeof(*feeds));
	if (!ret->feeds)
		return -ENOMEM;
	for (size_t i = 0; i < event_sets->count; i++)
		for (size_t type = 0; type < event_sets->items[i]->n_parts && r == 0; type++)
			r = tie_feeds(draft, &event_sets->items[i]->parts[type], ret);
	return r;
}

static const struct draft_piece *first_piece(const struct draft_count *count)
{
	return count->planned->reason == REASON_NONE ? count->pieces : NULL;
}

int draft_write_pieces(struct draft *draft, struct event_sets *event_sets)
{
	struct plan_group *group = draft->planned;
	size_t n = 0;
	int r = 0;

	for (size_t i = 0; i < group->n_counts; i++)
		for (const struct draft_piece *piece = first_piece(&draft->counts[i]); piece;
		     piece = piece->next)
			n++;

	struct plan_piece *pieces = ARENA_NEW(&draft->planner->plan->arena, struct plan_piece, n);
	if (!pieces)
		return -ENOMEM;
	group->pieces = pieces;
	for (size_t i = 0; i < group->n_counts; i++)
		for (const struct draft_piece *piece = first_piece(&draft->counts[i]);
		     piece && r == 0; piece = piece->next)
			r = write_piece(draft, &draft->counts[i], piece, event_sets,
					&pieces[group->n_pieces++]);
	return r;
}
