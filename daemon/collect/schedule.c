#include "daemon/collect/schedule.h"

#include "daemon/collect/gathering.h"
#include "daemon/collect/health.h"
#include "daemon/collect/inventory.h"
#include "daemon/collect/linger.h"
#include "daemon/collect/rescan.h"
#include "daemon/collect/tally.h"

#define SLICE NSEC_PER_MSEC
#define SHORTEST_DRAIN_PERIOD (10 * NSEC_PER_MSEC)
#define SHARED_READING (10 * NSEC_PER_MSEC)
/* A suspend takes CPUs offline with no report. */
#define LONGEST_SLEEP (60 * NSEC_PER_SEC)

static uint64_t clock_now(const struct collector *collector)
{
	return collector->kernel->now(collector->kernel);
}

/* The next tick that is at least half an interval away; ticks that were missed are not made up. */
void schedule_group(struct group *group, uint64_t now)
{
	const uint64_t interval = group->state.planned->config->interval;
	const uint64_t earliest = now + interval / 2 - group->state.collector->epoch;

	group->pass.next_tick =
		group->state.collector->epoch + (earliest / interval + 1) * interval;
}

static bool needs_draining(const struct group *group)
{
	const struct provider *provider = group->state.provider;

	return group->state.planned->sample ? !TAILQ_EMPTY(&group->sources)
					    : provider && provider->ops->fullness;
}

/* Aims at buffers a quarter full. One that overflowed would keep only each interval's start. */
static void schedule_drain(struct group *group, uint64_t now)
{
	const uint64_t interval = group->state.planned->config->interval;
	struct provider *provider = group->state.provider;

	if (provider && provider->ops->fullness)
		group->state.fullest_ring = provider->ops->fullness(provider);
	if (group->state.fullest_ring > 0.5)
		group->pass.drain_period /= 4;
	else if (group->state.fullest_ring < 0.125 && now >= group->pass.next_drain)
		group->pass.drain_period *= 2;
	group->pass.drain_period = MIN(MAX(group->pass.drain_period, SHORTEST_DRAIN_PERIOD),
				       MIN(interval, NSEC_PER_SEC));
	group->pass.next_drain = now + group->pass.drain_period;
	group->state.fullest_ring = 0;
}

static bool suspects_hotplug(const struct group *group)
{
	return group->pass.wakeful_ticks > 0 || !group->state.collector->hears_of_hotplug;
}

static bool ticks_need_reading(const struct group *group)
{
	return !group->state.rests || needs_draining(group) || suspects_hotplug(group);
}

/* Its ticks would do nothing, so one that is due waits for the next scrape. */
static bool may_sleep(const struct group *group)
{
	return !ticks_need_reading(group) &&
	       (!group->discovery.ops || group->state.planned->config->scope->place == PLACE_CPU) &&
	       !group->state.needs_scan && !group->state.status_changed &&
	       group->state.n_refused == 0 && group->outcome.n_dropped == 0 &&
	       group->outcome.failure == 0 && group->rescan.state != SCAN_UNAPPLIED;
}

static uint64_t next_pass(const struct group *group)
{
	uint64_t next = group->pass.next_tick + (may_sleep(group) ? LONGEST_SLEEP : 0);

	if (needs_draining(group))
		next = MIN(next, group->pass.next_drain);
	if (group->state.awaits_descriptors)
		next = MIN(next, group->pass.began + SHORTEST_DRAIN_PERIOD);
	return next;
}

uint64_t collector_next_tick(const struct collector *collector)
{
	uint64_t next = UINT64_MAX;

	for (size_t i = 0; i < collector->n_groups; i++)
		next = MIN(next, next_pass(collector->groups[i]));
	return next;
}

bool collector_is_fresh(const struct collector *collector)
{
	for (size_t i = 0; i < collector->n_groups; i++)
		if (collector->groups[i]->pass.scrape_waits ||
		    collector->groups[i]->pass.serves_scrape)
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
		collector->groups[i]->pass.scrape_waits = true;
}

/* Groups that are due together share one tick. */
static void tick(const struct group *group)
{
	struct collector *collector = group->state.collector;

	if (group->pass.next_tick == collector->last_tick)
		return;
	collector->last_tick = group->pass.next_tick;
	health_count_tick(collector->health);
	if (inventory_follow_hotplug(collector->inventory, collector->plan->host,
				     suspects_hotplug(group)))
		collector->needs_new_plan |= collector->plan->depends_on_online_cpus;
}

static bool pass_is_due(const struct group *group, uint64_t now)
{
	return group->pass.scrape_waits || now >= next_pass(group);
}

static bool pass_reads(const struct group *group)
{
	return group->pass.scrape_waits || ticks_need_reading(group) || may_sleep(group);
}

static void begin_pass(struct group *group, uint64_t now)
{
	const bool reads = pass_reads(group);
	const bool due = now >= group->pass.next_tick;
	uint64_t as_of = MAX(count_delta(SHARED_READING, now), 1U);

	if (now >= next_pass(group))
		as_of = MAX(as_of, next_pass(group));
	if (group->pass.scrape_waits)
		as_of = MAX(as_of, group->state.collector->reading_began);
	if (due) {
		tick(group);
		schedule_group(group, now);
		group->pass.wakeful_ticks -= group->pass.wakeful_ticks > 0;
	}
	group->pass.under_way = true;
	group->pass.began = now;
	group->pass.as_of = as_of;
	group->pass.is_tick = due;
	group->pass.serves_scrape = group->pass.scrape_waits;
	group->pass.scrape_waits = false;
	group->pass.cursor = reads ? TAILQ_FIRST(&group->sources) : NULL;
	if (reads)
		group_read_provider(group, as_of);
}

static void settle_targets(struct group *group, uint64_t now)
{
	struct target *target;

	if (group->state.planned->n_pieces > 0)
		TAILQ_FOREACH (target, &group->live, in_group)
			tally_settle(target, now);
}

static void tick_targets(struct group *group, uint64_t now)
{
	struct target *target;

	if (group->state.planned->n_metrics + group->state.planned->n_pieces > 0)
		TAILQ_FOREACH (target, &group->live, in_group)
			tally_tick(target, now);
}

/*
 * If the process stood still in the middle of a pass, no one time fits all its readings, and a
 * formula would dip and then spike. Its window stays open until the next tick instead. Passes
 * that stay slow soon become the usual.
 */
static bool pass_was_even(struct group *group, uint64_t now)
{
	const uint64_t taken = now - group->pass.began;
	const uint64_t allowed =
		group->pass.usual_length + group->state.planned->config->interval / 10;

	group->pass.usual_length = MIN(taken, group->pass.usual_length + allowed);
	return taken <= allowed;
}

static void end_pass(struct group *group, uint64_t now)
{
	group->pass.under_way = group->pass.serves_scrape = false;
	if (needs_draining(group))
		schedule_drain(group, now);
	linger_expire(group, now);
	if (group->pass.is_tick && pass_was_even(group, now))
		tick_targets(group, now);
	else
		settle_targets(group, now);
	health_update(group->state.collector->health, group, now);
	if (group->pass.is_tick || group->state.awaits_descriptors ||
	    (group->state.needs_scan && group->outcome.failure == 0))
		rescan_consider(group, now);
}

/* Goes on with the group's pass until `deadline`. Returns the time. */
static uint64_t advance(struct group *group, uint64_t now, uint64_t deadline)
{
	if (!group->pass.under_way && !pass_is_due(group, now))
		return now;
	if (!group->pass.under_way)
		begin_pass(group, now);
	if (group->state.provider && !group->state.provider->ops->read) {
		if (!plan_file_part(group->state.planned))
			group->pass.cursor = NULL;
		now = clock_now(group->state.collector);
	}
	group->state.as_of = group->pass.as_of;
	while (group->pass.cursor && now < deadline) {
		struct source *source = group->pass.cursor;

		group->pass.cursor = TAILQ_NEXT(source, in_group);
		source_read(source, now, false);
		now = clock_now(group->state.collector);
	}
	group->state.as_of = 0;
	if (!group->pass.cursor)
		end_pass(group, now);
	return now;
}

/* One interrupt serves all the passes that are due. The meter's is needed in any case. */
static void share_interrupts(struct collector *collector, uint64_t now)
{
	struct group *metered = NULL;
	size_t n_groups = 0;
	bool with_resting = false;

	for (size_t i = 0; i < collector->n_groups; i++) {
		struct group *group = collector->groups[i];
		const bool begins =
			!group->pass.under_way && pass_is_due(group, now) && pass_reads(group);

		if (begins && group->discovery.context.meter)
			metered = group;
		if (!begins && !group->pass.under_way)
			continue;

		const size_t n_own = gathering_count_groups(group->state.planned);
		n_groups += n_own;
		with_resting |= n_own > 0 && group->state.rests;
	}
	gatherer_expect(collector->gatherer, n_groups, with_resting);
	if (metered)
		begin_pass(metered, now);
}

bool collector_work(struct collector *collector)
{
	if (collector->gatherer)
		share_interrupts(collector, clock_now(collector));

	uint64_t now = clock_now(collector);
	const uint64_t deadline = now + SLICE;

	/* Groups take turns, so that a slow one with a short interval starves no other. */
	for (size_t i = 0; i < collector->n_groups && now < deadline; i++) {
		collector->turn = (collector->turn + 1) % collector->n_groups;
		now = advance(collector->groups[collector->turn], now, deadline);
	}
	for (size_t i = 0; i < collector->n_groups; i++) {
		const struct group *group = collector->groups[i];

		if (group->pass.under_way || pass_is_due(group, now))
			return true;
	}
	return false;
}

void collector_rely_on_hotplug_reports(struct collector *collector)
{
	collector->hears_of_hotplug = true;
}

void collector_note_hotplug(struct collector *collector)
{
	for (size_t i = 0; i < collector->n_groups; i++)
		collector->groups[i]->pass.wakeful_ticks = TICKS_AFTER_HOTPLUG;
}

void collector_measure_whole_run(struct collector *collector)
{
	collector->whole_run = true;
}

bool collector_needs_new_plan(struct collector *collector)
{
	const bool wanted = collector->needs_new_plan;

	collector->needs_new_plan = false;
	return wanted;
}

/* There is no time left to wait for a part's first turn. */
static void starve_unmeasured(struct group *group, struct target_list *targets)
{
	struct target *target;

	TAILQ_FOREACH (target, targets, in_group) {
		for (size_t i = 0; i < group->state.planned->n_parts; i++) {
			if (!target->times[i].unmeasured)
				continue;
			group->parts[i].n_starved++;
			group->state.status_changed = true;
			tally_block(target, &group->state.planned->parts[i], true);
		}
	}
}

/* The threads that began since the last scan have their counts, but no series yet. */
static void take_in_new_threads(struct collector *collector, uint64_t now)
{
	for (size_t i = 0; i < collector->n_groups; i++) {
		struct group *group = collector->groups[i];

		if (!group->state.provider || !group->state.provider->ops->read_backlog)
			continue;
		group_read_provider(group, now);
		rescan_consider(group, now);
	}
	collector->executor->drain(collector->executor);
}

static void read_everything(struct collector *collector, bool last)
{
	take_in_new_threads(collector, clock_now(collector));

	const uint64_t began = clock_now(collector);
	for (size_t i = 0; i < collector->n_groups; i++) {
		struct group *group = collector->groups[i];
		struct source *source;

		group_read_provider(group, began);
		TAILQ_FOREACH (source, &group->sources, in_group)
			source_read(source, clock_now(collector), true);
		if (last) {
			starve_unmeasured(group, &group->live);
			starve_unmeasured(group, &group->lingering);
		}
		tick_targets(group, clock_now(collector));
		health_update(collector->health, group, clock_now(collector));
	}
}

void collector_finish(struct collector *collector)
{
	health_count_tick(collector->health);
	read_everything(collector, true);
}

void collector_end_stretch(struct collector *collector)
{
	read_everything(collector, false);
}

void collector_begin_stretch(struct collector *collector)
{
	struct target *target;

	for (size_t i = 0; i < collector->n_groups; i++) {
		TAILQ_FOREACH (target, &collector->groups[i]->live, in_group)
			tally_restart(target);
		TAILQ_FOREACH (target, &collector->groups[i]->lingering, in_group)
			tally_restart(target);
	}
}
