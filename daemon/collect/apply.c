#include "daemon/collect/apply.h"

#include "daemon/collect/handover.h"
#include "daemon/collect/linger.h"
#include "daemon/collect/namesakes.h"
#include "daemon/collect/tally.h"

int apply_prepare(struct group *group, const struct plan *plan)
{
	const struct target_change *change;

	if (!group->discovery.scan)
		return 0;
	if (discovery_conclude(&group->discovery) == -ENOMEM)
		return -ENOMEM;
	STAILQ_FOREACH (change, &scan_changes(group->discovery.scan)->targets, link) {
		struct target *target = change->target;

		if (target->evicted)
			linger_end(group, target);
		if (change->has_sources && !target->bound &&
		    target_bind(target, target_has_namesake(target, plan)) < 0)
			return -ENOMEM;
	}
	return 0;
}

/* Reads what leaves a target a last time, and what may take a series over. */
static void read_before_change(struct group *group, const struct changes *changes, uint64_t now)
{
	const struct source_change *moved;
	const struct target_change *changed;

	TAILQ_FOREACH (moved, &changes->sources, link) {
		if (moved->is_new)
			continue;
		handover_read_provider(&group->state, now);
		source_read(moved->source, now, true);
	}
	STAILQ_FOREACH (changed, &changes->targets, link) {
		struct target *target = changed->target;
		const bool flips = target->live != changed->has_sources;

		target->overlaps = (flips && handover_read_rivals(target, now)) || target->live;
	}
}

static void move_source(struct group *group, const struct source_change *change)
{
	struct source *source = change->source;

	if (change->is_new) {
		TAILQ_INSERT_TAIL(&group->sources, source, in_group);
		source->discards = change->target->overlaps && !source->has_backlog;
		if (group->state.awaits_descriptors)
			source_await_descriptors(source);
	} else {
		source_detach(source);
	}
	if (change->target) {
		source_attach(source, change->target);
		return;
	}
	if (group->pass.cursor == source)
		group->pass.cursor = TAILQ_NEXT(source, in_group);
	TAILQ_REMOVE(&group->sources, source, in_group);
}

static void begin(struct group *group, struct target *target, uint64_t now)
{
	struct source *source = LIST_FIRST(&target->sources);
	const bool counts_from_open = source->unread && !source->discards && source->opened_at != 0;

	linger_end(group, target);
	TAILQ_INSERT_TAIL(&group->live, target, in_group);
	group->n_live++;
	target->live = true;
	tally_begin(target, counts_from_open ? source->opened_at : now);
	if (source->has_backlog)
		handover_take_backlog(source, now);
	if (target->info.series)
		series_set(target->info.series, 1);
}

static void end(struct group *group, struct target *target, uint64_t now)
{
	TAILQ_REMOVE(&group->live, target, in_group);
	linger_begin(group, target, now);
	group->n_live--;
	target->live = false;
}

/* Moves it among the live or the lingering if it has gained its first source or lost its last. */
static void settle_target(struct group *group, struct target *target, uint64_t now)
{
	if (target->live == !LIST_EMPTY(&target->sources))
		return;
	if (target->live)
		end(group, target, now);
	else
		begin(group, target, now);
	target_elect(target);
	if (!target->live)
		tally_end(target, now);
}

static void take_baselines(struct group *group, const struct changes *changes, uint64_t now)
{
	const struct source_change *change;
	bool all_were_read = false;

	TAILQ_FOREACH (change, &changes->sources, link) {
		struct source *source = change->source;

		if (!change->target) {
			source_close_later(source, group->state.collector->executor);
		} else if (source->discards) {
			all_were_read = all_were_read || group_read_provider(group, now);
			source_read(source, now, false);
			source->discards = false;
		}
	}
}

static void apply_changes(struct group *group, const struct changes *changes, uint64_t now)
{
	const struct source_change *moved;
	const struct target_change *changed;

	read_before_change(group, changes, now);
	TAILQ_FOREACH (moved, &changes->sources, link)
		move_source(group, moved);
	STAILQ_FOREACH (changed, &changes->targets, link)
		settle_target(group, changed->target, now);
	discovery_settle(&group->discovery);
	take_baselines(group, changes, now);

	group->state.status_changed |=
		group->outcome.report.reason != changes->outcome.report.reason;
	group->state.needs_scan |= changes->outcome.failure < 0;
	group->outcome = changes->outcome;
	group->uncounted += changes->outcome.uncounted;
}

void apply_commit(struct group *group, uint64_t now)
{
	if (group->discovery.scan) {
		apply_changes(group, scan_changes(group->discovery.scan), now);
		scan_clear_changes(group->discovery.scan);
	}
	group->rescan.state = SCAN_IDLE;
}
