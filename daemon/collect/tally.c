#include "daemon/collect/tally.h"

#include <math.h>

#define SMOOTHING_SECONDS 60.0

void tally_add(struct target *target, const struct plan_part *part, const double *deltas)
{
	const size_t n_counts = target->group->planned->n_counts;

	for (size_t i = 0; i < part->n_addends; i++) {
		const struct plan_addend *addend = &part->addends[i];
		struct slot *slot = &target->slots[addend->slot];

		if (slot->settled && deltas[addend->member] == 0)
			continue;
		slot->measured = true;
		if (addend->level)
			continue;
		slot->sum += addend->weight * deltas[addend->member];
		if (addend->slot >= n_counts)
			continue;

		/* A total never falls, so a fall of the sum is taken off its later rises. */
		const struct claim *claim = &target->claims[addend->slot];
		const double gain = MAX(slot->sum, 0);
		slot->sum -= gain;
		slot->settled = true;
		if (claim_owns(claim))
			series_write(claim->series, claim->series->value + gain,
				     slot->blocked == 0);
	}
}

void tally_withhold(struct target *target, const struct plan_part *part)
{
	for (const struct plan_addend *addend = part->addends;
	     addend < part->addends + part->n_addends; addend++) {
		struct slot *slot = &target->slots[addend->slot];

		slot->measured = slot->settled = false;
		/* A total that was taken over from another group stands, as it was measured. */
		if (addend->slot < target->group->planned->n_counts &&
		    claim_owns(&target->claims[addend->slot]) &&
		    target->claims[addend->slot].series->value == 0)
			series_hide(target->claims[addend->slot].series);
	}
}

void tally_clear_levels(struct target *target, const struct plan_part *part)
{
	for (size_t i = 0; i < part->n_addends; i++)
		if (part->addends[i].level)
			target->slots[part->addends[i].slot].sum = 0;
}

void tally_add_levels(struct target *target, const struct plan_part *part, const uint64_t *levels)
{
	for (const struct plan_addend *addend = part->addends;
	     addend < part->addends + part->n_addends; addend++) {
		struct slot *slot = &target->slots[addend->slot];

		if (!addend->level)
			continue;
		slot->sum += addend->weight * (double)levels[addend->member];
		if (addend->slot < target->group->planned->n_counts &&
		    claim_owns(&target->claims[addend->slot]) && slot->measured &&
		    slot->blocked == 0)
			series_set(target->claims[addend->slot].series, slot->sum);
	}
}

static void begin_window(struct target *target, size_t index, uint64_t now)
{
	const struct plan_metric *metric = &target->group->planned->metrics[index];

	target->windows[index].began_at = now;
	for (size_t i = 0; i < metric->formula->n_terms; i++) {
		struct slot *slot = &target->slots[metric->first_slot + i];

		*slot = (struct slot){.blocked = slot->blocked};
	}
}

void tally_begin(struct target *target, uint64_t now)
{
	for (size_t i = 0; i < target->group->planned->n_metrics; i++)
		begin_window(target, i, now);
}

static struct claim *metric_claims(const struct target *target, size_t index)
{
	return &target->claims[target->group->planned->n_counts + index * CLAIMS_PER_METRIC];
}

static void publish(const struct claim *claim, const struct formula *formula, const double *terms,
		    double seconds)
{
	double value;

	if (!claim_owns(claim))
		return;
	if (terms && formula_evaluate(formula, terms, seconds, &value))
		series_set(claim->series, value);
	else
		series_hide(claim->series);
}

static void evaluate(struct target *target, size_t index, double seconds)
{
	const struct plan_group *group = target->group->planned;
	const struct formula *formula = group->metrics[index].formula;
	const size_t first = group->metrics[index].first_slot;
	const struct claim *claims = metric_claims(target, index);
	const bool whole_run = target->group->collector->whole_run;
	const double decay = whole_run ? 1 : exp(-seconds / SMOOTHING_SECONDS);
	struct window *window = &target->windows[index];
	double *smoothed = &target->smoothed[first - group->n_counts];
	double terms[FORMULA_MAX_TERMS];
	double averages[FORMULA_MAX_TERMS];
	double value;

	window->weight = window->weight * decay + 1;
	window->seconds = window->seconds * decay + seconds;
	for (size_t i = 0; i < formula->n_terms; i++) {
		terms[i] = MAX(target->slots[first + i].sum, 0);
		smoothed[i] = smoothed[i] * decay + terms[i];
		averages[i] = smoothed[i] / window->weight;
	}
	publish(&claims[CLAIM_LAST], formula, whole_run ? smoothed : terms,
		whole_run ? window->seconds : seconds);
	publish(&claims[CLAIM_AVERAGE], formula, averages, window->seconds / window->weight);
	if (claim_owns(&claims[CLAIM_DISTRIBUTION]) &&
	    formula_evaluate(formula, terms, seconds, &value))
		series_observe(claims[CLAIM_DISTRIBUTION].series, value);
}

static void hide_metric(const struct target *target, size_t index)
{
	publish(&metric_claims(target, index)[CLAIM_LAST], NULL, NULL, 0);
	publish(&metric_claims(target, index)[CLAIM_AVERAGE], NULL, NULL, 0);
}

void tally_block(struct target *target, const struct plan_part *part, bool blocked)
{
	const struct plan_group *group = target->group->planned;

	for (size_t i = 0; i < part->n_addends; i++) {
		const size_t index = part->addends[i].slot;
		struct slot *slot = &target->slots[index];

		slot->blocked += blocked ? 1 : UINT32_MAX;
		slot->settled = false;
		slot->spoiled = true;
		if (blocked && index < group->n_counts && claim_owns(&target->claims[index]))
			series_hide(target->claims[index].series);
	}
	for (size_t i = 0; blocked && i < group->n_metrics; i++)
		if (plan_part_adds_to(part, &group->metrics[i]))
			hide_metric(target, i);
}

static void tick_metric(struct target *target, size_t index, uint64_t now)
{
	const struct plan_metric *metric = &target->group->planned->metrics[index];
	const uint64_t elapsed = count_delta(target->windows[index].began_at, now);
	bool measured = true;
	bool spoiled = false;
	bool blocked = false;

	for (size_t i = 0; i < metric->formula->n_terms; i++) {
		const struct slot *slot = &target->slots[metric->first_slot + i];

		measured &= slot->measured;
		spoiled |= slot->spoiled;
		blocked |= slot->blocked > 0;
	}
	if (blocked || spoiled) {
		hide_metric(target, index);
		begin_window(target, index, now);
	} else if (measured && elapsed > 0) {
		evaluate(target, index, (double)elapsed / NSEC_PER_SEC);
		begin_window(target, index, now);
	} else if (!measured && !target->group->collector->whole_run) {
		/* A delta that waits covers this time too, so the window stays open for it. */
		publish(&metric_claims(target, index)[CLAIM_LAST], NULL, NULL, 0);
	}
}

void tally_tick(struct target *target, uint64_t now)
{
	const struct plan_group *group = target->group->planned;

	for (size_t i = 0; i < group->n_metrics; i++)
		if (group->metrics[i].reason == REASON_NONE)
			tick_metric(target, i, now);
}

void tally_restart(struct target *target)
{
	const struct plan_group *group = target->group->planned;

	for (size_t i = 0; i < group->n_slots - group->n_counts; i++)
		target->smoothed[i] = 0;
	for (size_t i = 0; i < group->n_metrics; i++) {
		target->windows[i].weight = target->windows[i].seconds = 0;
		hide_metric(target, i);
	}
}

void tally_end(struct target *target, uint64_t now)
{
	const struct plan_group *group = target->group->planned;

	if (target->group->collector->whole_run) {
		tally_tick(target, now);
		return;
	}
	for (size_t i = 0; i < group->n_metrics; i++)
		hide_metric(target, i);
	for (size_t i = 0; i < group->n_counts; i++)
		if (group->counts[i].family.type == FAMILY_GAUGE)
			publish(&target->claims[i], NULL, NULL, 0);
}
