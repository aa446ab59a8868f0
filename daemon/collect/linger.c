#include "daemon/collect/linger.h"

void linger_begin(struct group *group, struct target *target, uint64_t now)
{
	TAILQ_INSERT_TAIL(&group->lingering, target, in_group);
	group->n_lingering++;
	target->gone_at = MAX(now, 1U);
}

void linger_end(struct group *group, struct target *target)
{
	if (target->evicted) {
		TAILQ_REMOVE(&group->evicted, target, in_group);
	} else if (target->gone_at != 0) {
		TAILQ_REMOVE(&group->lingering, target, in_group);
		group->n_lingering--;
	}
	target->evicted = false;
	target->gone_at = 0;
}

static void evict_oldest(struct group *group)
{
	struct target *target = TAILQ_FIRST(&group->lingering);

	linger_end(group, target);
	target_unbind(target);
	target->evicted = true;
	TAILQ_INSERT_TAIL(&group->evicted, target, in_group);
}

/* A scan that is under way may be about to bring one back. */
static void forget_evicted(struct group *group)
{
	if (group->rescan.state != SCAN_IDLE)
		return;
	for (struct target *target = TAILQ_FIRST(&group->evicted), *next; target; target = next) {
		next = TAILQ_NEXT(target, in_group);
		scan_forget(group->discovery.scan, target);
	}
	TAILQ_INIT(&group->evicted);
}

void linger_expire(struct group *group, uint64_t now)
{
	const struct collector *collector = group->state.collector;

	if (group->rescan.state != SCAN_IDLE || collector->whole_run)
		return;
	while (group->n_lingering > 0 && count_delta(TAILQ_FIRST(&group->lingering)->gone_at,
						     now) >= collector->plan->config->linger)
		evict_oldest(group);
	forget_evicted(group);
}

static struct group *find_oldest(const struct collector *collector)
{
	struct group *oldest = NULL;

	for (size_t i = 0; i < collector->n_groups; i++) {
		struct group *group = collector->groups[i];

		if (group->n_lingering > 0 &&
		    (!oldest || TAILQ_FIRST(&group->lingering)->gone_at <
					TAILQ_FIRST(&oldest->lingering)->gone_at))
			oldest = group;
	}
	return oldest;
}

void linger_make_room(struct collector *collector)
{
	size_t n_series = 0;

	for (size_t i = 0; i < collector->n_groups; i++) {
		struct group *group = collector->groups[i];
		const struct plan_group *planned = group->state.planned;

		/* A run that prints its totals at the end must keep them all. */
		while (group->n_lingering > planned->config->max_targets && !collector->whole_run)
			evict_oldest(group);
		n_series += (group->n_live + group->n_lingering) * planned->series_per_target;
	}
	for (struct group *group;
	     n_series > collector->plan->config->max_series && (group = find_oldest(collector));) {
		evict_oldest(group);
		n_series -= group->state.planned->series_per_target;
	}
	for (size_t i = 0; i < collector->n_groups; i++)
		forget_evicted(collector->groups[i]);
}
