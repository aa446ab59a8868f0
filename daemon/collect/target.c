#include "daemon/collect/target.h"

#include <string.h>

#include "lib/base/carve.h"

static char *carve_text(char *base, size_t *used, const char *text)
{
	char *copy = text ? carve(base, used, strlen(text) + 1) : NULL;

	return copy ? memcpy(copy, text, strlen(text) + 1) : NULL;
}

static size_t lay_out(struct target *target, char *base, const struct plan_group *group,
		      const char *labels, const char *info_labels)
{
	size_t used = roundup(sizeof(*target), sizeof(uint64_t));

	target->slots = carve(base, &used, group->n_slots * sizeof(struct slot));
	target->smoothed = carve(base, &used, (group->n_slots - group->n_counts) * sizeof(double));
	target->windows = carve(base, &used, group->n_metrics * sizeof(struct window));
	target->settled_at = carve(base, &used, group->n_pieces * sizeof(uint64_t));
	target->claims = carve(base, &used, target_count_claims(group) * sizeof(struct claim));
	target->times = carve(base, &used, group->n_parts * sizeof(struct part_times));
	target->labels = carve_text(base, &used, labels);
	target->info_labels = carve_text(base, &used, info_labels);
	return used;
}

struct target *target_new(struct group_state *group, const struct plan_group *planned,
			  const char *labels, const char *info_labels)
{
	struct target sizing;
	struct target *target = calloc(1, lay_out(&sizing, NULL, planned, labels, info_labels));

	if (!target)
		return NULL;
	lay_out(target, (char *)target, planned, labels, info_labels);
	target->group = group;
	return target;
}

static bool hold(const struct target *target, const struct family_spec *family, const char *labels,
		 struct series **ret)
{
	if (!family->name)
		return true;
	*ret = labels ? series_hold(target->group->collector->store, family, labels) : NULL;
	return *ret != NULL;
}

static bool hold_as(const struct target *target, enum export_kind kind,
		    const struct family_spec *family, const char *labels, struct series **ret)
{
	return !group_exports(target->group->planned->config, kind) ||
	       hold(target, family, labels, ret);
}

static const char *value_labels(const struct target *target)
{
	return target->labels_with_group ?: target->labels;
}

static bool add_group_label(struct target *target)
{
	CLEANUP(buffer_release) struct buffer labels = {0};

	buffer_puts(&labels, target->labels);
	labels_add(&labels, "group", target->group->planned->config->name);
	target->labels_with_group = buffer_text(&labels) ? STEAL(labels.data) : NULL;
	return target->labels_with_group;
}

static bool hold_count(const struct target *target, const struct plan_count *count,
		       struct claim *claim)
{
	CLEANUP(buffer_release) struct buffer with_by = {0};
	const char *labels = value_labels(target);

	if (count->by) {
		buffer_puts(&with_by, labels);
		labels_add(&with_by, "by", count->by);
		labels = buffer_text(&with_by);
	}
	return hold_as(target, EXPORT_COUNTS, &count->family, labels, &claim->series);
}

static bool hold_metric(const struct target *target, const struct plan_metric *metric,
			struct claim *claims)
{
	CLEANUP(buffer_release) struct buffer with_pmu = {0};
	const char *labels = value_labels(target);

	if (metric->pmu) {
		buffer_puts(&with_pmu, labels);
		labels_add(&with_pmu, "pmu", metric->pmu);
		labels = buffer_text(&with_pmu);
	}
	return hold_as(target, EXPORT_FORMULAS, &metric->last, labels,
		       &claims[CLAIM_LAST].series) &&
	       hold_as(target, EXPORT_AVERAGES, &metric->average, labels,
		       &claims[CLAIM_AVERAGE].series) &&
	       hold(target, &metric->distribution, labels, &claims[CLAIM_DISTRIBUTION].series) &&
	       hold_as(target, EXPORT_COVERAGE, &metric->coverage, labels,
		       &claims[CLAIM_COVERAGE].series);
}

static bool hold_values(struct target *target)
{
	const struct plan_group *group = target->group->planned;
	struct claim *claim = target->claims;
	bool held = true;

	for (size_t i = 0; i < group->n_counts && held; i++, claim++) {
		claim->gives_ipc = group->counts[i].gives_ipc;
		if (group->counts[i].reason == REASON_NONE && !group->sample)
			held = hold_count(target, &group->counts[i], claim);
	}
	for (size_t i = 0; i < group->n_metrics && held; i++, claim += CLAIMS_PER_METRIC)
		held = group->metrics[i].reason != REASON_NONE ||
		       hold_metric(target, &group->metrics[i], claim);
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
		held = hold_as(target, EXPORT_COVERAGE, &group->enabled, buffer_text(&labels),
			       &target->times[i].enabled) &&
		       hold_as(target, EXPORT_COVERAGE, &group->running, buffer_text(&labels),
			       &target->times[i].running);
	}
	return held;
}

static bool hold_samples(struct target *target)
{
	const struct group_state *group = target->group;

	if (group->planned->sample)
		target->samples =
			sample_series_new(group->collector->store, group->planned, target->labels);
	return !group->planned->sample || target->samples;
}

int target_bind(struct target *target, bool has_namesake)
{
	const struct family_spec *info = target->group->planned->config->scope->info;

	if (target->bound)
		return 0;
	if ((has_namesake && !add_group_label(target)) || !hold_values(target) ||
	    !hold_times(target) || !hold_samples(target) ||
	    (info && target->info_labels &&
	     !hold(target, info, target->info_labels, &target->info.series))) {
		target_unbind(target);
		return -ENOMEM;
	}
	target->bound = true;
	if (scope_sums_processes(target->group->planned->config->scope))
		LIST_INSERT_HEAD(&target->group->collector->process_targets, target, in_collector);
	return 0;
}

static uint64_t rank(const struct claim *claim)
{
	const struct target *target = claim->target;

	return (uint64_t)claim->yields << 35 | (uint64_t)target->group->retired << 34 |
	       (uint64_t)!target->live << 33 | (uint64_t)!claim->gives_ipc << 32 |
	       target->group->position;
}

static void take_ownership(const struct claim *owner)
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

static void elect(struct series *series)
{
	const struct claim *owner = series ? claim_elect(series, rank) : NULL;

	if (owner)
		take_ownership(owner);
}

static void drop_claim(struct claim *claim)
{
	if (claim->target) {
		claim_withdraw(claim);
		elect(claim->series);
	}
	series_release(claim->series);
	*claim = (struct claim){0};
}

void target_unbind(struct target *target)
{
	const struct plan_group *group = target->group->planned;

	for (size_t i = 0; i < target_count_claims(group); i++)
		drop_claim(&target->claims[i]);
	for (size_t i = 0; i < group->n_parts; i++) {
		series_release(STEAL(target->times[i].enabled));
		series_release(STEAL(target->times[i].running));
	}
	claim_release(&target->info);
	sample_series_free(STEAL(target->samples));
	free(STEAL(target->labels_with_group));
	if (target->bound && scope_sums_processes(group->config->scope))
		LIST_REMOVE(target, in_collector);
	target->bound = false;
}

void target_elect(struct target *target)
{
	claim_lodge(&target->info, target);
	if (target->samples)
		sample_series_lodge(target->samples, target);
	for (size_t i = 0; i < target_count_claims(target->group->planned); i++) {
		claim_lodge(&target->claims[i], target);
		elect(target->claims[i].series);
	}
}

void targets_name_groups(const struct series *series, struct buffer *out)
{
	for (const struct claim *claim = series->claims; claim; claim = claim->next) {
		metric_text_append(out, claim->target->group->planned->config->name);
		buffer_puts(out, LABEL_END);
	}
}
