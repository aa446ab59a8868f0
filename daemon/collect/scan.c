#include "daemon/collect/scan.h"

#include <string.h>

#include "daemon/collect/providers/scheduler.h"

struct found_target {
	struct target_change change;
	size_t n_sources;
	bool changed;
};

struct found_source {
	struct source_change change;
	struct found_target *target;
	bool changed;
	LIST_ENTRY(found_source) link;

	/* As of its opening. */
	uint32_t n_refusals;
	int cpu;
	pid_t tid;
	uint64_t refused_cgroup;
};

struct scan {
	struct provider *provider;
	const struct plan_group *planned;
	struct group_state *group;
	LIST_HEAD(, found_source) sources;
	struct map targets;    /* by their labels, the lingering too */
	size_t n_live_targets; /* once the changes are applied */
	atomic_size_t n_series;
	atomic_size_t *all_series;

	struct scan_limits limits;
	bool has_run;
	struct changes changes;
	size_t n_dropped_before; /* by the last scan */
	uint64_t *dropped;       /* digests of the labels that found no room */
	size_t n_dropped;
	size_t dropped_capacity;
};

struct scan *scan_new(struct provider *provider, struct group_state *group,
		      atomic_size_t *all_series)
{
	struct scan *scan = calloc(1, sizeof(*scan));

	if (!scan)
		return NULL;
	scan->provider = provider;
	scan->planned = provider->context->group;
	scan->group = group;
	scan->all_series = all_series;
	TAILQ_INIT(&scan->changes.sources);
	STAILQ_INIT(&scan->changes.targets);
	return scan;
}

static struct found_target *add_target(struct scan *scan, const char *labels,
				       const char *info_labels)
{
	CLEANUP(freep) struct found_target *found = calloc(1, sizeof(*found));
	CLEANUP(freep)
	struct target *target = target_new(scan->group, scan->planned, labels, info_labels);

	if (!found || !target || map_put(&scan->targets, target->labels, strlen(labels), found) < 0)
		return NULL;
	found->change.target = STEAL(target);
	return STEAL(found);
}

void scan_forget(struct scan *scan, struct target *target)
{
	const size_t length = strlen(target->labels);
	struct found_target *found = map_get(&scan->targets, target->labels, length);

	map_remove(&scan->targets, target->labels, length);
	free(found);
	free(target);
}

static void forget_source(struct found_source *source)
{
	LIST_REMOVE(source, link);
	free(source);
}

void scan_free(struct scan *scan, struct source_list *left)
{
	size_t cursor = 0;

	if (!scan)
		return;
	for (struct found_source *source = LIST_FIRST(&scan->sources), *next; source;
	     source = next) {
		next = LIST_NEXT(source, link);
		if (source->change.is_new)
			TAILQ_INSERT_TAIL(left, source->change.source, in_group);
		free(source);
	}
	for (struct found_target *target; (target = map_next(&scan->targets, &cursor));)
		scan_forget(scan, target->change.target);
	map_release(&scan->targets);
	atomic_fetch_sub(scan->all_series, atomic_load(&scan->n_series));
	free(scan);
}

static int drop(struct scan *scan, const char *labels)
{
	if (ARRAY_RESERVE(scan->dropped, scan->dropped_capacity, scan->n_dropped + 1) < 0)
		return -ENOMEM;
	scan->dropped[scan->n_dropped++] = hash_bytes(0, labels, strlen(labels));
	return -EDQUOT;
}

/* Whether one more target fits, perhaps in place of another. If not, it notes the cause. */
static bool has_room(struct scan *scan, bool frees_one)
{
	if (scan->n_live_targets - frees_one >= scan->planned->config->max_targets)
		return false;
	if (frees_one ||
	    atomic_load(scan->all_series) + scan->planned->series_per_target <= scan->limits.series)
		return true;
	scan->changes.outcome.drop_cause = DROPPED_BY_MAX_SERIES;
	return false;
}

/* Finds the target with these labels, which may be NULL, and checks that there is room for it. */
static int admit(struct scan *scan, const char *labels, const struct found_source *leaving,
		 struct found_target **ret)
{
	if (!labels)
		return -ENOMEM;
	*ret = map_get(&scan->targets, labels, strlen(labels));
	if (*ret && (*ret)->n_sources > 0)
		return 0;
	return has_room(scan, leaving && leaving->target->n_sources == 1) ? 0 : drop(scan, labels);
}

static void set_sources(struct scan *scan, struct found_target *target, size_t n_sources)
{
	/* A fall wraps around, and so subtracts. */
	const size_t rise = (size_t)(n_sources > 0) - (target->n_sources > 0);

	scan->n_live_targets += rise;
	atomic_fetch_add(&scan->n_series, rise * scan->planned->series_per_target);
	atomic_fetch_add(scan->all_series, rise * scan->planned->series_per_target);
	target->n_sources = n_sources;
	target->change.has_sources = n_sources > 0;
	if (!target->changed)
		STAILQ_INSERT_TAIL(&scan->changes.targets, &target->change, link);
	target->changed = true;
}

static void redirect(struct scan *scan, struct found_source *source, struct found_target *target)
{
	if (source->target)
		set_sources(scan, source->target, source->target->n_sources - 1);
	if (target)
		set_sources(scan, target, target->n_sources + 1);
	source->target = target;
	source->change.target = target ? target->change.target : NULL;
	if (!source->changed)
		TAILQ_INSERT_TAIL(&scan->changes.sources, &source->change, link);
	source->changed = true;
}

static int open_source(struct scan *scan, const struct source_spec *spec, struct found_source **ret)
{
	CLEANUP(freep) struct found_source *found = calloc(1, sizeof(*found));
	struct source *source;

	if (!found)
		return -ENOMEM;

	const struct provider_ops *ops = spec->file ? &scheduler_provider_ops : scan->provider->ops;
	const int r = ops->open(scan->provider, spec, &scan->changes.outcome.report, &source);
	if (r < 0)
		return r;
	source->unread = true;
	*found = (struct found_source){.change = {.source = source, .is_new = true},
				       .cpu = spec->place.cpu,
				       .tid = spec->place.tid,
				       .refused_cgroup = source->refused_cgroup};
	for (size_t i = 0; i < source->n_parts; i++)
		found->n_refusals += source->parts[i].refusal != 0;
	LIST_INSERT_HEAD(&scan->sources, found, link);
	*ret = STEAL(found);
	return 0;
}

void scan_close(struct scan *scan, struct found_source *source)
{
	if (source->change.source->ops->stop)
		source->change.source->ops->stop(scan->provider, source->change.source);
	redirect(scan, source, NULL);
	if (!source->change.is_new)
		return;
	TAILQ_REMOVE(&scan->changes.sources, &source->change, link);
	source_close(source->change.source);
	forget_source(source);
}

static bool is_dead(const struct found_source *source)
{
	return atomic_load(&source->change.source->dead);
}

/* Near the descriptor limit a retry is refused the very parts that the old source still holds. */
static bool retry_did_no_better(const struct scan *scan, const struct found_source *old,
				const struct found_source *fresh)
{
	return scan->limits.retries && !is_dead(old) && old->n_refusals > 0 &&
	       fresh->n_refusals >= old->n_refusals && old->cpu == fresh->cpu &&
	       old->tid == fresh->tid && old->refused_cgroup == fresh->refused_cgroup;
}

int scan_open(struct scan *scan, const struct source_spec *spec, struct found_source **source)
{
	struct found_source *old = *source;
	struct found_source *fresh;
	struct found_target *target;
	const int r = admit(scan, spec->labels, old, &target) ?: open_source(scan, spec, &fresh);

	if (r != 0)
		return r;
	if (old && old->target == target && retry_did_no_better(scan, old, fresh)) {
		scan_close(scan, fresh);
		return 0;
	}
	if (!target && !(target = add_target(scan, spec->labels, spec->info_labels))) {
		scan_close(scan, fresh);
		return -ENOMEM;
	}
	redirect(scan, fresh, target);
	if (old)
		scan_close(scan, old);
	*source = fresh;
	return 0;
}

int scan_relabel(struct scan *scan, struct found_source *source, const char *labels)
{
	struct found_target *target;
	const int r = admit(scan, labels, source, &target);

	if (r != 0 || target == source->target)
		return r;
	if (!target && !(target = add_target(scan, labels, NULL)))
		return -ENOMEM;
	redirect(scan, source, target);
	return 0;
}

void scan_drop(struct scan *scan, size_t n)
{
	scan->changes.outcome.n_dropped += n;
}

void scan_lose(struct scan *scan, size_t n)
{
	if (n > 0)
		scan->changes.outcome.drop_cause = DROPPED_BY_FULL_MAP;
	scan_drop(scan, n);
}

void scan_miss(struct scan *scan, uint64_t nanoseconds)
{
	scan->changes.outcome.uncounted += nanoseconds;
}

void scan_report(struct scan *scan, enum reason reason, const char *detail)
{
	scan->changes.outcome.report = (struct availability){reason, detail};
}

bool scan_should_reopen(const struct scan *scan, const struct found_source *source)
{
	return is_dead(source) || (scan->limits.retries && source->n_refusals > 0);
}

bool scan_repeat_last(struct scan *scan)
{
	if (scan->limits.reopens || scan->limits.retries ||
	    (scan->n_dropped_before > 0 && has_room(scan, false)))
		return false;
	scan_drop(scan, scan->n_dropped_before);
	return true;
}

struct source *scan_source(const struct found_source *source)
{
	return source->change.source;
}

bool scan_is_first(const struct scan *scan)
{
	return !scan->has_run;
}

void scan_begin(struct scan *scan, const struct scan_limits *limits)
{
	scan->limits = *limits;
	scan->n_dropped_before = scan->changes.outcome.n_dropped;
	scan->changes.outcome = (struct scan_outcome){0};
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

void scan_end(struct scan *scan, int result)
{
	scan->changes.outcome.failure = scan->changes.outcome.failure ?: MIN(result, 0);
	scan->changes.outcome.n_dropped += count_distinct(scan->dropped, scan->n_dropped);
	free(STEAL(scan->dropped));
	scan->n_dropped = scan->dropped_capacity = 0;
	scan->has_run = true;
	if (scan->provider->ops->end_scan)
		scan->provider->ops->end_scan(scan->provider);
}

const struct changes *scan_changes(const struct scan *scan)
{
	return &scan->changes;
}

void scan_clear_changes(struct scan *scan)
{
	for (struct source_change *change = TAILQ_FIRST(&scan->changes.sources), *next; change;
	     change = next) {
		struct found_source *source = CONTAINER_OF(change, struct found_source, change);

		next = TAILQ_NEXT(change, link);
		source->changed = change->is_new = false;
		if (!source->target)
			forget_source(source);
	}
	for (struct target_change *change = STAILQ_FIRST(&scan->changes.targets), *next; change;
	     change = next) {
		next = STAILQ_NEXT(change, link);
		CONTAINER_OF(change, struct found_target, change)->changed = false;
		/* It came and went within the scan. */
		if (!change->target->bound)
			scan_forget(scan, change->target);
	}
	TAILQ_INIT(&scan->changes.sources);
	STAILQ_INIT(&scan->changes.targets);
}

size_t scan_count_series(const struct scan *scan)
{
	return atomic_load(&scan->n_series);
}
