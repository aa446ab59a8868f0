/* A scan gathers a group's changes on the worker; the loop then applies them together. */
#include <string.h>

#include "daemon/collect/live.h"

static void touch(struct scan *scan, struct target *target)
{
	if (target->touched)
		return;
	target->touched = true;
	*scan->touched_end = target;
	scan->touched_end = &target->next_touched;
}

static int drop(struct scan *scan, const char *labels)
{
	if (ARRAY_RESERVE(scan->dropped, scan->dropped_capacity, scan->n_dropped + 1) < 0)
		return -ENOMEM;
	scan->dropped[scan->n_dropped++] = hash_bytes(0, labels, strlen(labels));
	return -EDQUOT;
}

/* Finds the target with these labels, which may be NULL, and checks that there is room for it. */
static int admit(struct scan *scan, const char *labels, const struct source *leaving,
		 struct target **ret)
{
	const struct group *group = scan->group;

	if (!labels)
		return -ENOMEM;
	*ret = map_get(&group->targets, labels, strlen(labels));
	if (*ret && (*ret)->n_planned_sources > 0)
		return 0;

	const bool frees_one = leaving && leaving->destination->n_planned_sources == 1;
	if (group->n_planned_targets - frees_one >= group->planned->config->max_targets)
		return drop(scan, labels);
	if (!*ret && atomic_load(&group->collector->n_series) + group->planned->series_per_target >
			     scan->series_limit) {
		scan->out_of_series = true;
		return drop(scan, labels);
	}
	return 0;
}

static void redirect(struct scan *scan, struct source *source, struct target *target)
{
	struct group *group = scan->group;

	if (source->destination) {
		group->n_planned_targets -= --source->destination->n_planned_sources == 0;
		touch(scan, source->destination);
	}
	if (target) {
		group->n_planned_targets += target->n_planned_sources++ == 0;
		touch(scan, target);
	}
	source->destination = target;
	if (!source->changed)
		TAILQ_INSERT_TAIL(&scan->changed, source, in_scan);
	source->changed = true;
}

/* Near the descriptor limit a retry is refused the very parts that the old source still holds. */
static bool retry_did_no_better(const struct scan *scan, const struct source *old,
				const struct source *fresh)
{
	return old && scan->retries && !atomic_load(&old->dead) && source_count_refusals(old) > 0 &&
	       source_count_refusals(fresh) >= source_count_refusals(old) &&
	       old->place.cpu == fresh->place.cpu && old->place.tid == fresh->place.tid &&
	       old->refused_cgroup == fresh->refused_cgroup;
}

int scan_open(struct scan *scan, const struct source_spec *spec, struct source **ret)
{
	struct source *old = spec->replaces;
	struct target *target;
	struct source *source;
	const int r = admit(scan, spec->labels, old, &target) ?: source_open(scan, spec, &source);

	if (r != 0)
		return r;
	if (old && old->destination == target && retry_did_no_better(scan, old, source)) {
		source_free(source);
		*ret = old;
		return 0;
	}
	if (!target)
		target = target_new(scan->group, spec->labels, spec->info_labels);
	if (!target) {
		source_free(source);
		return -ENOMEM;
	}
	source->fresh = true;
	redirect(scan, source, target);
	if (old)
		scan_close(scan, old);
	*ret = source;
	return 0;
}

void scan_close(struct scan *scan, struct source *source)
{
	redirect(scan, source, NULL);
	if (!source->fresh)
		return;
	TAILQ_REMOVE(&scan->changed, source, in_scan);
	source_free(source);
}

int scan_relabel(struct scan *scan, struct source *source, const char *labels)
{
	struct target *target;
	const int r = admit(scan, labels, source, &target);

	if (r != 0 || target == source->destination)
		return r;
	if (!target)
		target = target_new(scan->group, labels, NULL);
	if (!target)
		return -ENOMEM;
	redirect(scan, source, target);
	return 0;
}

void scan_drop(struct scan *scan, size_t n)
{
	scan->n_untried += n;
}

void scan_report(struct scan *scan, enum reason reason, const char *detail)
{
	scan->report = (struct availability){reason, detail};
}

static int compare_digests(const void *left, const void *right)
{
	const uint64_t *a = left;
	const uint64_t *b = right;

	return (*a > *b) - (*a < *b);
}

/* Several sources may have asked for one target. */
static size_t count_distinct(uint64_t *digests, size_t n)
{
	size_t distinct = 0;

	if (n > 0)
		qsort(digests, n, sizeof(*digests), compare_digests);
	for (size_t i = 0; i < n; i++)
		distinct += i == 0 || digests[i] != digests[i - 1];
	return distinct;
}

int scan_run(struct scan *scan)
{
	struct group *group = scan->group;

	scan->touched_end = &scan->touched;
	scan->n_dropped = scan->n_untried = 0;
	scan->out_of_series = false;
	scan->report = (struct availability){0};

	const int r = group->ops->scan(group->state, scan);
	scan->failure = MIN(r, 0);
	scan->n_dropped = count_distinct(scan->dropped, scan->n_dropped) + scan->n_untried;
	free(STEAL(scan->dropped));
	scan->dropped_capacity = 0;
	free(STEAL(scan->part_cpus));
	return r;
}

int scan_bind(struct scan *scan)
{
	for (struct target *target = scan->touched; target; target = target->next_touched)
		if (target->n_planned_sources > 0 && target_bind(target) < 0)
			return -ENOMEM;
	return 0;
}

/* Reads what leaves a target a last time, and what may take a series over. */
static void read_before_change(struct scan *scan, uint64_t now)
{
	struct source *source;

	TAILQ_FOREACH (source, &scan->changed, in_scan) {
		if (source->fresh)
			continue;
		if (source->external)
			group_read_external(scan->group);
		source_read(source, now, true);
	}
	for (struct target *target = scan->touched; target; target = target->next_touched) {
		const bool flips = target->live != (target->n_planned_sources > 0);

		/* Counts from before now may be in the series already, through another counter. */
		target->overlaps = (flips && target_sync(target, now)) || target->live;
	}
}

static void move_source(struct group *group, struct source *source)
{
	if (source->fresh) {
		TAILQ_INSERT_TAIL(&group->sources, source, in_group);
		source->discards = source->destination->overlaps;
	} else {
		source_detach(source);
	}
	if (source->destination) {
		source_attach(source, source->destination);
		return;
	}
	if (group->cursor == source)
		group->cursor = TAILQ_NEXT(source, in_group);
	TAILQ_REMOVE(&group->sources, source, in_group);
}

static void settle_targets(struct scan *scan, uint64_t now)
{
	while (scan->touched) {
		struct target *target = scan->touched;

		scan->touched = STEAL(target->next_touched);
		target->touched = false;
		if (target->bound)
			target_settle(target, now);
		else
			target_free(target);
	}
}

static void take_baselines(struct scan *scan, uint64_t now)
{
	struct group *group = scan->group;
	bool discarded = false;

	while (!TAILQ_EMPTY(&scan->changed)) {
		struct source *source = TAILQ_FIRST(&scan->changed);

		TAILQ_REMOVE(&scan->changed, source, in_scan);
		source->changed = source->fresh = false;
		if (!source->destination) {
			source_free_later(source, group->collector->executor);
			continue;
		}
		if (source->discards && source->external && !discarded) {
			group->ops->read(group->state);
			discarded = true;
		}
		if (source->discards)
			source_read(source, now, false);
		source->discards = false;
	}
}

void scan_apply(struct scan *scan, uint64_t now)
{
	struct group *group = scan->group;
	struct source *source;

	read_before_change(scan, now);
	TAILQ_FOREACH (source, &scan->changed, in_scan)
		move_source(group, source);
	settle_targets(scan, now);
	if (group->ops) {
		if (group->ops->settle)
			group->ops->settle(group->state);
		take_baselines(scan, now);
	}

	group->status_changed |= group->report.reason != scan->report.reason;
	group->report = scan->report;
	group->n_dropped = scan->n_dropped;
	group->out_of_series = scan->out_of_series;
	group->wants_scan |= scan->failure < 0;
	group->scan_failure = scan->failure;
	group->scan_state = SCAN_IDLE;
}
