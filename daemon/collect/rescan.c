#include "daemon/collect/rescan.h"

#include "daemon/collect/apply.h"
#include "daemon/collect/health.h"
#include "daemon/collect/linger.h"

#define FIRST_RETRY_DELAY NSEC_PER_SEC
#define LONGEST_RETRY_DELAY (30 * NSEC_PER_SEC)

static void apply_scan(struct group *group)
{
	struct collector *collector = group->state.collector;
	const uint64_t now = collector->kernel->now(collector->kernel);

	group->rescan.state = SCAN_UNAPPLIED;
	if (apply_prepare(group, collector->plan) < 0)
		return;
	collector->change++;
	collector->reading_valid &= TAILQ_EMPTY(&scan_changes(group->discovery.scan)->sources);
	group->state.awaits_descriptors = false;
	apply_commit(group, now);
	linger_make_room(collector);
	health_update(collector->health, group, now);
}

static void scan_on_worker(struct job *job)
{
	struct group *group = CONTAINER_OF(job, struct group, rescan.job);

	discovery_scan(&group->discovery, &group->rescan.limits);
}

static void scan_done(struct job *job)
{
	struct group *group = CONTAINER_OF(job, struct group, rescan.job);

	if (!group->state.retired)
		apply_scan(group);
}

static bool retry_is_due(struct group *group, uint64_t now)
{
	struct rescan *rescan = &group->rescan;

	if (group->state.n_refused == 0 && group->outcome.n_dropped == 0) {
		rescan->retry_delay = 0;
		return false;
	}
	if (now < rescan->retry_at)
		return false;
	rescan->retry_delay =
		MIN(MAX(rescan->retry_delay * 2, FIRST_RETRY_DELAY), LONGEST_RETRY_DELAY);
	rescan->retry_at = now + rescan->retry_delay;
	return true;
}

static bool descriptors_are_still_held(const struct group *group)
{
	return group->state.awaits_descriptors && group->state.collector->n_closing > 0;
}

void rescan_consider(struct group *group, uint64_t now)
{
	const struct collector *collector = group->state.collector;
	const struct scope_ops *ops = group->discovery.ops;
	struct rescan *rescan = &group->rescan;

	if (rescan->state == SCAN_UNAPPLIED)
		apply_scan(group);
	if (!ops || rescan->state != SCAN_IDLE || descriptors_are_still_held(group))
		return;
	rescan->limits = (struct scan_limits){
		.series = collector->plan->config->max_series,
		.retries = retry_is_due(group, now),
		.reopens = group->state.needs_scan || group->state.awaits_descriptors,
	};
	if (ops->needs_scan && !ops->needs_scan(group->discovery.state) &&
	    !rescan->limits.reopens && !rescan->limits.retries)
		return;
	group->state.needs_scan = false;
	rescan->state = SCAN_RUNNING;
	rescan->job = (struct job){.work = scan_on_worker, .done = scan_done};
	collector->executor->submit(collector->executor, WORKER_SCAN, &rescan->job);
}
