/* When counters are read: periodic samples and scrapes, in slices. */
#include "daemon/collect/health.h"
#include "daemon/collect/inventory.h"
#include "daemon/collect/live.h"

#define SLICE NSEC_PER_MSEC
#define SHORTEST_DRAIN_PERIOD (10 * NSEC_PER_MSEC)
#define SHARED_READING (10 * NSEC_PER_MSEC)

static uint64_t clock_now(const struct collector *collector)
{
	return collector->kernel->now(collector->kernel);
}

/* The next tick that is at least half an interval away; ticks that were missed are not made up. */
void sampler_schedule(struct group *group, uint64_t now)
{
	const uint64_t interval = group->planned->config->interval;
	const uint64_t earliest = now + interval / 2 - group->collector->epoch;

	group->next_sample = group->collector->epoch + (earliest / interval + 1) * interval;
}

/* Aims at rings a quarter full. A ring that overflowed would keep only each interval's start. */
static void schedule_drain(struct group *group, uint64_t now)
{
	const uint64_t interval = group->planned->config->interval;

	if (group->fullest_ring > 0.5)
		group->drain_period /= 4;
	else if (group->fullest_ring < 0.125 && now >= group->next_drain)
		group->drain_period *= 2;
	group->drain_period =
		MIN(MAX(group->drain_period, SHORTEST_DRAIN_PERIOD), MIN(interval, NSEC_PER_SEC));
	group->next_drain = now + group->drain_period;
	group->fullest_ring = 0;
}

static uint64_t next_pass(const struct group *group)
{
	if (group->planned->sample && !TAILQ_EMPTY(&group->sources))
		return MIN(group->next_sample, group->next_drain);
	return group->next_sample;
}

uint64_t collector_next_sample(const struct collector *collector)
{
	uint64_t next = UINT64_MAX;

	for (size_t i = 0; i < collector->n_groups; i++)
		next = MIN(next, next_pass(collector->groups[i]));
	return next;
}

bool collector_is_fresh(const struct collector *collector)
{
	for (size_t i = 0; i < collector->n_groups; i++)
		if (collector->groups[i]->wants_refresh || collector->groups[i]->pass_refreshes)
			return false;
	return true;
}

void collector_request_reading(struct collector *collector)
{
	const uint64_t now = clock_now(collector);

	if (!collector_is_fresh(collector) ||
	    (collector->reading_valid && now - collector->reading_began < SHARED_READING))
		return;
	collector->reading_began = now;
	collector->reading_valid = true;
	for (size_t i = 0; i < collector->n_groups; i++)
		collector->groups[i]->wants_refresh = true;
}

/* Groups that are due together share one tick. */
static void tick(struct collector *collector, uint64_t due)
{
	if (due == collector->last_tick)
		return;
	collector->last_tick = due;
	health_count_sample(collector->health);
	/* A plan has parts only for the kinds of core that were online. */
	if (inventory_follow_hotplug(collector->inventory, collector->plan->host))
		collector->wants_new_plan |= collector->plan->host->hybrid;
}

static bool begin_pass(struct group *group, uint64_t now)
{
	const bool due = now >= group->next_sample;

	if (now < next_pass(group) && !group->wants_refresh)
		return false;
	if (due) {
		tick(group->collector, group->next_sample);
		sampler_schedule(group, now);
	}
	group->in_pass = true;
	group->pass_began = now;
	group->pass_samples = due;
	group->pass_refreshes = group->wants_refresh;
	group->wants_refresh = false;
	group->cursor = TAILQ_FIRST(&group->sources);
	if (group->ops && group->ops->read)
		group->ops->read(group->state);
	return true;
}

static void sample_targets(struct group *group, uint64_t now)
{
	struct target *target;

	if (group->planned->n_metrics > 0)
		TAILQ_FOREACH (target, &group->live, in_group)
			tally_sample(target, now);
}

/*
 * If the process stood still in the middle of a pass, no one time fits all its readings, and a
 * formula would dip and then spike. Its window stays open until the next sample instead. Passes
 * that stay slow soon become the usual.
 */
static bool pass_was_even(struct group *group, uint64_t now)
{
	const uint64_t taken = now - group->pass_began;
	const uint64_t allowed = group->usual_pass + group->planned->config->interval / 10;

	group->usual_pass = MIN(taken, group->usual_pass + allowed);
	return taken <= allowed;
}

static void end_pass(struct group *group, uint64_t now)
{
	group->in_pass = group->pass_refreshes = false;
	if (group->planned->sample)
		schedule_drain(group, now);
	group_expire(group, now);
	if (group->pass_samples && pass_was_even(group, now))
		sample_targets(group, now);
	health_update(group->collector->health, group, now);
	if (group->pass_samples || (group->wants_scan && group->scan_failure == 0))
		group_consider_scan(group, now);
}

/* Goes on with the group's pass until `deadline`. Returns the time. */
static uint64_t advance(struct group *group, uint64_t now, uint64_t deadline)
{
	if (!group->in_pass && !begin_pass(group, now))
		return now;
	if (group->ops && group->ops->read)
		now = clock_now(group->collector);
	while (group->cursor && now < deadline) {
		struct source *source = group->cursor;

		group->cursor = TAILQ_NEXT(source, in_group);
		if (source->external)
			continue;
		source_read(source, now, false);
		now = clock_now(group->collector);
	}
	if (!group->cursor)
		end_pass(group, now);
	return now;
}

bool collector_work(struct collector *collector)
{
	uint64_t now = clock_now(collector);
	const uint64_t deadline = now + SLICE;

	/* Groups take turns, so that a slow one with a short interval starves no other. */
	for (size_t i = 0; i < collector->n_groups && now < deadline; i++) {
		collector->turn = (collector->turn + 1) % collector->n_groups;
		now = advance(collector->groups[collector->turn], now, deadline);
	}
	for (size_t i = 0; i < collector->n_groups; i++) {
		const struct group *group = collector->groups[i];

		if (group->in_pass || group->wants_refresh || now >= next_pass(group))
			return true;
	}
	return false;
}

void collector_measure_whole_run(struct collector *collector)
{
	collector->whole_run = true;
}

bool collector_take_wish_for_plan(struct collector *collector)
{
	const bool wanted = collector->wants_new_plan;

	collector->wants_new_plan = false;
	return wanted;
}

/* There is no time left to wait for a part's first turn. */
static void starve_unmeasured(struct group *group, struct target_list *targets)
{
	struct target *target;

	TAILQ_FOREACH (target, targets, in_group) {
		for (size_t i = 0; i < group->planned->n_parts; i++) {
			if (!target->times[i].unmeasured)
				continue;
			group->parts[i].n_starved++;
			group->status_changed = true;
			tally_block(target, &group->planned->parts[i], true);
		}
	}
}

void collector_finish(struct collector *collector)
{
	health_count_sample(collector->health);
	for (size_t i = 0; i < collector->n_groups; i++) {
		struct group *group = collector->groups[i];
		struct source *source;

		if (group->ops && group->ops->read)
			group->ops->read(group->state);
		TAILQ_FOREACH (source, &group->sources, in_group)
			source_read(source, clock_now(collector), true);
		starve_unmeasured(group, &group->live);
		starve_unmeasured(group, &group->lingering);
		sample_targets(group, clock_now(collector));
		health_update(collector->health, group, clock_now(collector));
	}
}
