/* A running group's beginning, its scans and its end. */
#include <string.h>

#include "daemon/collect/health.h"
#include "daemon/collect/inventory.h"
#include "daemon/collect/live.h"

#define FIRST_RETRY_DELAY NSEC_PER_SEC
#define LONGEST_RETRY_DELAY (30 * NSEC_PER_SEC)

static const struct scope_ops *scope_of(const struct plan_group *group)
{
	static const struct scope_ops *const scopes[] = {
		[SCOPE_CPU] = &scope_cpu,         [SCOPE_SYSTEM] = &scope_cpu,
		[SCOPE_THREAD] = &scope_thread,   [SCOPE_POOL] = &scope_thread,
		[SCOPE_PROCESS] = &scope_process, [SCOPE_CGROUP] = &scope_cgroup,
		[SCOPE_UNCORE] = &scope_uncore,
	};

	return group->n_parts > 0 ? scopes[group->config->scope] : NULL;
}

static int start_scope(struct group *group, struct error *error)
{
	const struct scope_ops *ops = scope_of(group->planned);
	struct error cause = {"out of memory"};

	if (!ops)
		return 0;

	const int r = ops->create(&group->context, &group->state, &group->create_reason, &cause);
	if (is_shortage(r))
		return error_set(error, r, "group \"%s\": %s", group->planned->config->name,
				 cause.text);
	if (r < 0) {
		group->create_reason = group->create_reason ?: REASON_UNSUPPORTED;
		group->create_detail = strdup(cause.text);
		return group->create_detail ? 0 : error_no_memory(error);
	}
	group->create_reason = REASON_NONE;
	group->ops = ops;

	/* A reload is whole or not at all. Any other failure is for the next scan to mend. */
	return scan_run(&group->scan) == -ENOMEM ? error_no_memory(error) : 0;
}

int group_new(struct collector *collector, struct plan *plan, size_t index, size_t series_limit,
	      struct group **ret, struct error *error)
{
	const struct plan_group *planned = &plan->groups[index];
	struct group *group =
		calloc(1, sizeof(*group) + planned->n_parts * sizeof(group->parts[0]));

	if (!group)
		return error_no_memory(error);
	group->collector = collector;
	group->plan = plan_hold(plan);
	group->planned = planned;
	group->context = (struct scope_context){collector->kernel, plan->host, planned,
						inventory_online(collector->inventory)};
	group->scan.group = group;
	group->scan.series_limit = series_limit;
	group->scan_state = SCAN_UNAPPLIED;
	TAILQ_INIT(&group->sources);
	TAILQ_INIT(&group->live);
	TAILQ_INIT(&group->lingering);
	TAILQ_INIT(&group->scan.changed);
	for (size_t i = 0; i < planned->n_counts; i++)
		group->has_levels |= planned->counts[i].family.type == FAMILY_GAUGE;
	*ret = group;
	return start_scope(group, error);
}

void group_read_external(struct group *group)
{
	if (!group->ops || !group->ops->read || group->synced_in == group->collector->change)
		return;
	group->synced_in = group->collector->change;
	group->ops->read(group->state);
}

static void apply_scan(struct group *group)
{
	struct collector *collector = group->collector;
	const uint64_t now = collector->kernel->now(collector->kernel);

	group->scan_state = SCAN_UNAPPLIED;
	if (scan_bind(&group->scan) < 0)
		return;
	collector->change++;
	collector->reading_valid &= TAILQ_EMPTY(&group->scan.changed);
	scan_apply(&group->scan, now);
	health_update(collector->health, group, now);
}

static void scan_work(struct job *job)
{
	scan_run(&CONTAINER_OF(job, struct group, scanning)->scan);
}

static void scan_done(struct job *job)
{
	struct group *group = CONTAINER_OF(job, struct group, scanning);

	if (!group->retired)
		apply_scan(group);
}

static bool retry_is_due(struct group *group, uint64_t now)
{
	if (group->n_refused == 0 && group->n_dropped == 0) {
		group->retry_delay = 0;
		return false;
	}
	if (now < group->retry_at)
		return false;
	group->retry_delay =
		MIN(MAX(group->retry_delay * 2, FIRST_RETRY_DELAY), LONGEST_RETRY_DELAY);
	group->retry_at = now + group->retry_delay;
	return true;
}

void group_consider_scan(struct group *group, uint64_t now)
{
	struct collector *collector = group->collector;

	if (group->scan_state == SCAN_UNAPPLIED)
		apply_scan(group);
	if (!group->ops || group->scan_state != SCAN_IDLE)
		return;
	group->scan.retries = retry_is_due(group, now);
	if (group->ops->needs_scan && !group->ops->needs_scan(group->state) && !group->wants_scan &&
	    !group->scan.retries)
		return;
	group->wants_scan = false;
	group->scan.series_limit = collector->plan->config->max_series;
	group->scan_state = SCAN_RUNNING;
	group->scanning = (struct job){.work = scan_work, .done = scan_done};
	collector->executor->submit(collector->executor, LANE_OPEN, &group->scanning);
}

void group_expire(struct group *group, uint64_t now)
{
	const uint64_t linger = group->collector->plan->config->linger;

	/* A scan may be about to bring one back. */
	if (group->scan_state != SCAN_IDLE || group->collector->whole_run)
		return;
	for (struct target *target = TAILQ_FIRST(&group->lingering), *next;
	     target && count_delta(target->gone_at, now) >= linger; target = next) {
		next = TAILQ_NEXT(target, in_group);
		TAILQ_REMOVE(&group->lingering, target, in_group);
		target_unbind(target);
		target_free(target);
		group->wants_scan |= group->n_dropped > 0;
	}
}

static void close_sources(struct job *job)
{
	struct group *group = CONTAINER_OF(job, struct group, ending);
	struct source *next;

	for (struct source *source = TAILQ_FIRST(&group->scan.changed); source; source = next) {
		next = TAILQ_NEXT(source, in_scan);
		if (source->fresh)
			source_free(source);
	}
	for (struct source *source = TAILQ_FIRST(&group->sources); source; source = next) {
		next = TAILQ_NEXT(source, in_group);
		source_free(source);
	}
	plan_release(group->plan);
}

static void free_group(struct job *job)
{
	struct group *group = CONTAINER_OF(job, struct group, ending);

	free(group->create_detail);
	free(group);
}

static void stop_scope(struct job *job)
{
	struct group *group = CONTAINER_OF(job, struct group, ending);
	struct target *target;
	size_t cursor = 0;

	if (group->ops)
		group->ops->destroy(group->state);
	while ((target = map_next(&group->targets, &cursor)))
		target_free(target);
	map_release(&group->targets);
}

static void close_later(struct job *job)
{
	struct executor *executor = CONTAINER_OF(job, struct group, ending)->collector->executor;

	*job = (struct job){.work = close_sources, .done = free_group};
	executor->submit(executor, LANE_CLOSE, job);
}

void group_retire(struct group *group, uint64_t now)
{
	struct executor *executor = group->collector->executor;
	struct target *target;

	group->retired = true;
	TAILQ_FOREACH (target, &group->live, in_group)
		target_sync(target, now);
	TAILQ_FOREACH (target, &group->live, in_group)
		target_unbind(target);
	TAILQ_FOREACH (target, &group->lingering, in_group)
		target_unbind(target);
	if (group->scan_state == SCAN_UNAPPLIED)
		for (target = group->scan.touched; target; target = target->next_touched)
			target_unbind(target);

	/* It waits behind a scan that is still under way. */
	group->ending = (struct job){.work = stop_scope, .done = close_later};
	executor->submit(executor, LANE_OPEN, &group->ending);
}
