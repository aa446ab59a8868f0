/* A target's series, and its life from its first source to the end of its linger. */
#include <string.h>

#include "daemon/collect/live.h"

static size_t count_claims(const struct plan_group *group)
{
	return group->n_counts + group->n_metrics * CLAIMS_PER_METRIC;
}

/* Hands out the next piece of one allocation; with no `base`, only adds up the sizes. */
static void *carve(char *base, size_t *used, size_t count, size_t size)
{
	const size_t offset = *used;

	*used += roundup(count * size, sizeof(uint64_t));
	return base ? base + offset : NULL;
}

static char *carve_text(char *base, size_t *used, const char *text)
{
	char *copy = text ? carve(base, used, strlen(text) + 1, 1) : NULL;

	return copy ? memcpy(copy, text, strlen(text) + 1) : NULL;
}

static size_t lay_out(struct target *target, char *base, const struct plan_group *group,
		      const char *labels, const char *info_labels)
{
	size_t used = roundup(sizeof(*target), sizeof(uint64_t));

	target->slots = carve(base, &used, group->n_slots, sizeof(struct slot));
	target->smoothed = carve(base, &used, group->n_slots - group->n_counts, sizeof(double));
	target->windows = carve(base, &used, group->n_metrics, sizeof(struct window));
	target->claims = carve(base, &used, count_claims(group), sizeof(struct claim));
	target->times = carve(base, &used, group->n_parts, sizeof(struct part_times));
	target->labels = carve_text(base, &used, labels);
	target->info_labels = carve_text(base, &used, info_labels);
	return used;
}

struct target *target_new(struct group *group, const char *labels, const char *info_labels)
{
	struct target sizing;
	struct target *target =
		calloc(1, lay_out(&sizing, NULL, group->planned, labels, info_labels));

	if (!target)
		return NULL;
	lay_out(target, (char *)target, group->planned, labels, info_labels);
	target->group = group;
	if (map_put(&group->targets, target->labels, strlen(labels), target) < 0) {
		free(target);
		return NULL;
	}
	atomic_fetch_add(&group->n_series, group->planned->series_per_target);
	atomic_fetch_add(&group->collector->n_series, group->planned->series_per_target);
	return target;
}

void target_free(struct target *target)
{
	struct group *group = target->group;

	map_remove(&group->targets, target->labels, strlen(target->labels));
	atomic_fetch_sub(&group->n_series, group->planned->series_per_target);
	atomic_fetch_sub(&group->collector->n_series, group->planned->series_per_target);
	free(target);
}

static bool hold(const struct target *target, const struct family_spec *family, const char *labels,
		 struct series **ret)
{
	if (!family->name)
		return true;
	*ret = labels ? series_hold(target->group->collector->store, family, labels) : NULL;
	return *ret != NULL;
}

static bool hold_values(struct target *target)
{
	const struct plan_group *group = target->group->planned;
	struct claim *claim = target->claims;
	bool held = true;

	for (size_t i = 0; i < group->n_counts && held; i++, claim++) {
		claim->gives_ipc = group->counts[i].gives_ipc;
		if (group->counts[i].reason == REASON_NONE && !group->sample)
			held = hold(target, &group->counts[i].family, target->labels,
				    &claim->series);
	}
	for (size_t i = 0; i < group->n_metrics && held; i++, claim += CLAIMS_PER_METRIC) {
		const struct plan_metric *metric = &group->metrics[i];

		held = metric->reason != REASON_NONE ||
		       (hold(target, &metric->last, target->labels, &claim[CLAIM_LAST].series) &&
			hold(target, &metric->average, target->labels,
			     &claim[CLAIM_AVERAGE].series) &&
			hold(target, &metric->distribution, target->labels,
			     &claim[CLAIM_DISTRIBUTION].series));
	}
	return held;
}

static bool hold_times(struct target *target)
{
	const struct plan_group *group = target->group->planned;
	CLEANUP(buffer_release) struct buffer labels = {0};
	bool held = true;

	for (size_t i = 0; i < group->n_parts && held; i++) {
		buffer_clear(&labels);
		buffer_puts(&labels, target->labels);
		labels_add(&labels, "group", group->config->name);
		labels_add_number(&labels, "part", (long)i);
		held = hold(target, &group->enabled, buffer_text(&labels),
			    &target->times[i].enabled) &&
		       hold(target, &group->running, buffer_text(&labels),
			    &target->times[i].running);
	}
	return held;
}

static bool hold_sampled(struct target *target)
{
	const struct group *group = target->group;

	if (group->planned->sample)
		target->sampled =
			sampled_new(group->collector->store, group->planned, target->labels);
	return !group->planned->sample || target->sampled;
}

int target_bind(struct target *target)
{
	const struct family_spec *info = target->group->ops->info;

	if (target->bound)
		return 0;
	if (!hold_values(target) || !hold_times(target) || !hold_sampled(target) ||
	    (info && target->info_labels &&
	     !hold(target, info, target->info_labels, &target->info))) {
		target_unbind(target);
		return -ENOMEM;
	}
	target->bound = true;
	return 0;
}

void target_unbind(struct target *target)
{
	const struct plan_group *group = target->group->planned;

	for (size_t i = 0; i < count_claims(group); i++)
		claim_drop(&target->claims[i]);
	for (size_t i = 0; i < group->n_parts; i++) {
		series_release(STEAL(target->times[i].enabled));
		series_release(STEAL(target->times[i].running));
	}
	series_release(STEAL(target->info));
	sampled_free(STEAL(target->sampled));
	target->bound = false;
}

void target_take_ownership(const struct claim *owner)
{
	const struct target *target = owner->target;
	const size_t index = (size_t)(owner - target->claims);

	if (index < target->group->planned->n_counts) {
		target->slots[index].settled = false;
		if (target->slots[index].blocked > 0)
			series_hide(owner->series);
	}
	if (!target->live && owner->series->family->spec.type == FAMILY_GAUGE &&
	    !target->group->collector->whole_run)
		series_hide(owner->series);
}

static void read_once(struct target *target, uint64_t now)
{
	struct group *group = target->group;
	const uint64_t change = group->collector->change;
	struct source *source;

	if (target->synced_in == change || !target->live)
		return;
	target->synced_in = change;
	group_read_external(group);
	LIST_FOREACH (source, &target->sources, in_target)
		source_read(source, now, true);
}

bool target_sync(struct target *target, uint64_t now)
{
	bool contested = false;

	for (size_t i = 0; i < count_claims(target->group->planned); i++) {
		const struct series *series = target->claims[i].series;
		bool shared = false;

		for (const struct claim *claim = series ? series->claims : NULL; claim;
		     claim = claim->next)
			shared |= claim->target != target;

		/* The owner comes first, so a moment may be missed, but none is counted twice. */
		for (const struct claim *claim = shared ? series->claims : NULL; claim;
		     claim = claim->next)
			read_once(claim->target, now);
		contested |= shared;
	}
	return contested;
}

void target_elect(struct target *target)
{
	for (size_t i = 0; i < count_claims(target->group->planned); i++) {
		claim_lodge(&target->claims[i], target);
		if (target->claims[i].series)
			claim_elect(target->claims[i].series);
	}
}

static void begin(struct target *target, uint64_t now)
{
	struct group *group = target->group;
	const struct source *source = LIST_FIRST(&target->sources);

	if (target->gone_at != 0)
		TAILQ_REMOVE(&group->lingering, target, in_group);
	TAILQ_INSERT_TAIL(&group->live, target, in_group);
	group->n_live++;
	target->live = true;
	target->gone_at = 0;
	tally_begin(target, source->unread && !source->discards ? source->opened_at : now);
	if (target->info)
		series_set(target->info, 1);
}

static void end(struct target *target, uint64_t now)
{
	struct group *group = target->group;

	TAILQ_REMOVE(&group->live, target, in_group);
	TAILQ_INSERT_TAIL(&group->lingering, target, in_group);
	group->n_live--;
	target->live = false;
	target->gone_at = MAX(now, 1U);
}

void target_settle(struct target *target, uint64_t now)
{
	if (target->live == !LIST_EMPTY(&target->sources))
		return;
	if (target->live)
		end(target, now);
	else
		begin(target, now);
	target_elect(target);
	if (!target->live)
		tally_end(target, now);
}
