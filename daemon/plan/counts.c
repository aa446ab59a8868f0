/* A group's counts: each is the first of its variants that a kind of core can count. */
#include "daemon/plan/expansion.h"
#include "daemon/plan/resolve.h"
#include "daemon/plan/scheduler.h"

/* A sum of stems is one of their events, unless a stem is itself worked out by a formula. */
static bool is_sum(const struct draft *draft, const struct config_variant *variant)
{
	for (size_t i = 0; variant->formula && i < variant->n_terms; i++) {
		const struct draft_count *count = draft_stem(draft, variant->terms[i].stem);

		if (!count || count->pieces)
			return false;
	}
	return variant->n_terms > 0;
}

/* The count's sums list the piece's events with no weight, so that it is known what it takes. */
static int list_events(struct draft *draft, struct draft_count *count,
		       const struct draft_formula *formula, size_t core_type)
{
	struct draft_sum *sum = &count->sums[core_type];
	size_t room = 0;

	for (size_t i = 0; i < formula->formula->n_terms; i++)
		room += formula->terms[i]->sums[core_type].n_terms;
	sum->terms = ARENA_NEW(&draft->planner->scratch, struct draft_term, room);
	if (!sum->terms)
		return -ENOMEM;
	for (size_t i = 0; i < formula->formula->n_terms; i++) {
		const struct draft_sum *own = &formula->terms[i]->sums[core_type];

		for (size_t j = 0; j < own->n_terms; j++) {
			sum->terms[sum->n_terms] = own->terms[j];
			sum->terms[sum->n_terms++].weight = 0;
		}
	}
	return 0;
}

static int warn_unless_additive(struct draft *draft, const struct draft_count *count,
				const struct draft_piece *piece)
{
	struct error warning;

	if (count->pieces || formula_is_additive(piece->formula.formula))
		return 0;
	error_format(&warning,
		     "the counter %s does not grow in step with its events, so its total depends "
		     "on how often it is read; a ratio belongs under metrics",
		     count->planned->label);
	return planner_warn(draft->planner, &piece->variant->origin, warning.text);
}

/* A software event cannot stand in on one kind of core only. */
static bool has_only_core_events(const struct draft_formula *formula)
{
	for (size_t i = 0; i < formula->formula->n_terms; i++)
		for (size_t j = 0; j < formula->terms[i]->sums[0].n_terms; j++)
			if (formula->terms[i]->sums[0].terms[j].class != EVENT_CORE)
				return false;
	return true;
}

/* Returns 1 if those kinds of core can count the formula; else 0, or fails as plan_build(). */
static int try_piece(struct draft *draft, struct draft_count *count,
		     const struct config_variant *variant, unsigned core_types,
		     struct failure *failure)
{
	const struct formula_owner owner = {.variant = variant, .count = count->config};
	struct draft_piece *piece = ARENA_NEW(&draft->planner->scratch, struct draft_piece, 1);
	int r = piece ? draft_expand(draft, &owner, core_types, &piece->formula) : -ENOMEM;

	if (r < 0)
		return r;
	if (piece->formula.reason != REASON_NONE) {
		absence_note(failure, piece->formula.reason, piece->formula.detail);
		return 0;
	}
	if (core_types != draft_all_core_types(draft) && !has_only_core_events(&piece->formula))
		return 0;
	piece->variant = variant;
	piece->formula.take_turns = variant->take_turns;
	piece->first_slot = draft->planned->n_slots;
	draft->planned->n_slots += piece->formula.formula->n_terms;
	r = warn_unless_additive(draft, count, piece);
	for (size_t type = 0; type < draft->n_core_types && r == 0; type++)
		if (core_types & (1U << type))
			r = list_events(draft, count, &piece->formula, type);
	piece->next = count->pieces;
	count->pieces = piece;
	count->worked_out = count->spelled;
	return r ?: 1;
}

static void note_formula(struct draft_count *count, const struct config_variant *variant)
{
	count->spelled = hash_folded(count->spelled, variant->formula->text);
	for (size_t i = 0; i < variant->n_events; i++)
		count->spelled = hash_folded(count->spelled, variant->events[i].term.spelling);
	count->mode = "";
	count->unit = count->config->unit;
}

static int try_formula(struct draft *draft, struct draft_count *count,
		       const struct config_variant *variant, struct failure *failure)
{
	const struct formula_owner owner = {.variant = variant, .count = count->config};
	unsigned wanted = 0;

	for (size_t type = 0; type < draft->n_core_types && !draft->planned->ruled_out; type++)
		if (count->sums[type].n_terms == 0 &&
		    config_variant_applies(variant, draft->planner->plan->host,
					   draft->core_types[type]))
			wanted |= 1U << type;
	if (count->config->from_preset && wanted == 0)
		return 0;
	note_formula(count, variant);

	int r = draft_check_formula(draft, &owner);
	if (r == 0 && wanted != 0)
		r = try_piece(draft, count, variant, wanted, failure);
	if (r != 0 || (wanted & (wanted - 1)) == 0)
		return MIN(r, 0);
	for (size_t type = 0; type < draft->n_core_types && r >= 0; type++)
		if (wanted & (1U << type))
			r = try_piece(draft, count, variant, 1U << type, failure);
	return MIN(r, 0);
}

static int resolve_count(struct draft *draft, struct draft_count *count)
{
	const struct config_count *config = count->config;
	struct failure failure = {0};
	int r = 0;

	count->planned->label = config->as ?: config->variants[0].terms[0].spelling;
	for (const struct config_variant *variant = config->variants;
	     variant < config->variants + config->n_variants && r == 0; variant++)
		r = is_sum(draft, variant) ? draft_try_sum(draft, count, variant, &failure)
					   : try_formula(draft, count, variant, &failure);
	return r ?: draft_conclude_count(draft, count, &failure) ?: draft_name_count(draft, count) ?: scheduler_name_count(draft, count);
}

int draft_resolve_counts(struct draft *draft, const struct config_count *configs, size_t n)
{
	int r = 0;
	struct plan_count *planned = ARENA_NEW(&draft->planner->plan->arena, struct plan_count, n);
	draft->counts = ARENA_NEW(&draft->planner->scratch, struct draft_count, n);
	if (!planned || !draft->counts)
		return -ENOMEM;
	draft->planned->counts = planned;
	draft->planned->n_counts = draft->planned->n_slots = n;
	for (size_t i = 0; i < n && r == 0; i++) {
		draft->counts[i].config = &configs[i];
		draft->counts[i].planned = &planned[i];
		r = resolve_count(draft, &draft->counts[i]);
	}
	return r;
}
