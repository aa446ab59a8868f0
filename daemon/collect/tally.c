#include "daemon/collect/tally.h"

#include <math.h>

#define SMOOTHING_SECONDS 60.0

static inline void add_to_slot(struct target *target, size_t index, double amount)
{
	struct slot *slot = &target->slots[index];

	slot->measured = true;
	slot->sum += amount;
	if (index >= target->group->planned->n_counts)
		return;

	/* A total never falls, so a fall of the sum is taken off its later rises. */
	const struct claim *claim = &target->claims[index];
	const double gain = MAX(slot->sum, 0);
	slot->sum -= gain;
	slot->settled = true;
	if (claim_owns(claim))
		series_write(claim->series, claim->series->value + gain, slot->blocked == 0);
}

void tally_add(struct target *target, const struct plan_part *part, const double *deltas)
{
	for (size_t i = 0; i < part->n_addends; i++) {
		const struct plan_addend *addend = &part->addends[i];
		struct slot *slot = &target->slots[addend->slot];

		if ((slot->settled && deltas[addend->member] == 0) || addend->weight == 0)
			continue;
		if (addend->level)
			slot->measured = true;
		else
			add_to_slot(target, addend->slot, addend->weight * deltas[addend->member]);
	}
}

static void clear_slots(struct target *target, size_t first, size_t n)
{
	for (struct slot *slot = &target->slots[first]; slot < &target->slots[first + n]; slot++)
		*slot = (struct slot){.blocked = slot->blocked};
}

/* What the terms of a formula have in common since they were cleared. */
enum terms_state {
	TERMS_WAITING,
	TERMS_MEASURED,
	TERMS_SPOILED,
};

static enum terms_state judge_terms(const struct target *target, size_t first, size_t n)
{
	enum terms_state state = TERMS_MEASURED;

	for (const struct slot *slot = &target->slots[first]; slot < &target->slots[first + n];
	     slot++) {
		if (slot->spoiled || slot->blocked > 0)
			return TERMS_SPOILED;
		if (!slot->measured)
			state = TERMS_WAITING;
	}
	return state;
}

/* Returns whether the reading is done with. One that has no value joins the next. */
static bool add_piece(struct target *target, const struct plan_piece *piece, double seconds)
{
	double terms[FORMULA_MAX_TERMS] = {0};
	double value = 0;
	bool idle = true;

	for (size_t i = 0; i < piece->formula->n_terms; i++) {
		terms[i] = MAX(target->slots[piece->first_slot + i].sum, 0);
		idle &= terms[i] == 0;
	}
	if (!formula_evaluate(piece->formula, terms, seconds, &value) && !idle)
		return false;

	const bool nanoseconds = target->group->planned->counts[piece->feeds[0]].family.nanoseconds;
	for (size_t i = 0; i < piece->n_feeds; i++)
		add_to_slot(target, piece->feeds[i],
			    i == 0 && nanoseconds ? value * NSEC_PER_SEC : value);
	return true;
}

void tally_settle(struct target *target, uint64_t now)
{
	const struct plan_group *group = target->group->planned;

	for (size_t i = 0; i < group->n_pieces; i++) {
		const struct plan_piece *piece = &group->pieces[i];
		const size_t n_terms = piece->formula->n_terms;
		const enum terms_state state = judge_terms(target, piece->first_slot, n_terms);
		const double seconds =
			(double)count_delta(target->settled_at[i], now) / NSEC_PER_SEC;

		if (state == TERMS_SPOILED ||
		    (state == TERMS_MEASURED && add_piece(target, piece, seconds))) {
			clear_slots(target, piece->first_slot, n_terms);
			target->settled_at[i] = now;
		}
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
	clear_slots(target, metric->first_slot, metric->formula->n_terms);
}

void tally_begin(struct target *target, uint64_t now)
{
	for (size_t i = 0; i < target->group->planned->n_metrics; i++)
		begin_window(target, i, now);
	for (size_t i = 0; i < target->group->planned->n_pieces; i++)
		target->settled_at[i] = now;
}

static struct claim *metric_claims(const struct target *target, size_t index)
{
	return &target->claims[target->group->planned->n_counts + index * CLAIMS_PER_METRIC];
}

static void publish(const struct claim *claim, const struct plan_metric *metric,
		    const double *terms, double seconds)
{
	double value;

	if (!claim_owns(claim))
		return;
	if (terms && formula_evaluate(metric->formula, terms, seconds, &value))
		series_set(claim->series, value * metric->scale);
	else
		series_hide(claim->series);
}

static void evaluate(struct target *target, size_t index, double seconds)
{
	const struct plan_group *group = target->group->planned;
	const struct plan_metric *metric = &group->metrics[index];
	const struct formula *formula = metric->formula;
	const size_t first = metric->first_slot;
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
	publish(&claims[CLAIM_LAST], metric, whole_run ? smoothed : terms,
		whole_run ? window->seconds : seconds);
	publish(&claims[CLAIM_AVERAGE], metric, averages, window->seconds / window->weight);
	if (claim_owns(&claims[CLAIM_DISTRIBUTION]) &&
	    formula_evaluate(formula, terms, seconds, &value))
		series_observe(claims[CLAIM_DISTRIBUTION].series, value * metric->scale);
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

/* A part that was never enabled, as on a kind of core that a task did not visit, lost nothing. */
static void publish_coverage(const struct target *target, size_t index)
{
	const struct plan_metric *metric = &target->group->planned->metrics[index];
	const struct claim *claim = &metric_claims(target, index)[CLAIM_COVERAGE];
	double least = INFINITY;

	if (!claim_owns(claim))
		return;
	for (size_t i = 0; i < metric->n_parts; i++) {
		const struct part_times *times = &target->times[metric->parts[i]];

		if (times->enabled_in_interval > 0)
			least = MIN(least, (double)times->running_in_interval /
						   (double)times->enabled_in_interval);
	}
	series_write(claim->series, MIN(least, 1), isfinite(least));
}

static void tick_metric(struct target *target, size_t index, uint64_t now)
{
	const struct plan_metric *metric = &target->group->planned->metrics[index];
	const uint64_t elapsed = count_delta(target->windows[index].began_at, now);
	const enum terms_state state =
		judge_terms(target, metric->first_slot, metric->formula->n_terms);

	publish_coverage(target, index);
	if (state == TERMS_SPOILED) {
		hide_metric(target, index);
		begin_window(target, index, now);
	} else if (state == TERMS_MEASURED && elapsed > 0) {
		evaluate(target, index, (double)elapsed / NSEC_PER_SEC);
		begin_window(target, index, now);
	} else if (state == TERMS_WAITING && !target->group->collector->whole_run) {
		/* A delta that waits covers this time too, so the window stays open for it. */
		publish(&metric_claims(target, index)[CLAIM_LAST], NULL, NULL, 0);
	}
}

static void clear_times(struct target *target)
{
	for (size_t i = 0; i < target->group->planned->n_parts; i++)
		target->times[i].enabled_in_interval = target->times[i].running_in_interval = 0;
}

void tally_tick(struct target *target, uint64_t now)
{
	const struct plan_group *group = target->group->planned;

	tally_settle(target, now);
	for (size_t i = 0; i < group->n_metrics; i++)
		if (group->metrics[i].reason == REASON_NONE)
			tick_metric(target, i, now);
	if (!target->group->collector->whole_run)
		clear_times(target);
}

void tally_restart(struct target *target)
{
	const struct plan_group *group = target->group->planned;

	clear_times(target);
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
	tally_settle(target, now);
	for (size_t i = 0; i < group->n_metrics; i++) {
		hide_metric(target, i);
		publish(&metric_claims(target, i)[CLAIM_COVERAGE], NULL, NULL, 0);
	}
	for (size_t i = 0; i < group->n_counts; i++)
		if (group->counts[i].family.type == FAMILY_GAUGE)
			publish(&target->claims[i], NULL, NULL, 0);
}
