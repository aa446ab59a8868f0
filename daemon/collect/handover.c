#include "daemon/collect/handover.h"

#include "daemon/collect/tally.h"

void handover_read_provider(struct group_state *group, uint64_t now)
{
	if (!group->provider->ops->read_all || group->read_in == group->collector->change)
		return;
	group->read_in = group->collector->change;
	group->provider->ops->read_all(group->provider, now);
}

static void read_once(struct target *target, uint64_t now)
{
	struct group_state *group = target->group;
	const uint64_t change = group->collector->change;
	struct source *source;

	if (target->read_in == change || !target->live)
		return;
	target->read_in = change;
	handover_read_provider(group, now);
	LIST_FOREACH (source, &target->sources, in_target)
		source_read(source, now, true);
	tally_settle(target, now);
}

bool handover_read_rivals(struct target *target, uint64_t now)
{
	bool contested = false;

	for (size_t i = 0; i < target_count_claims(target->group->planned); i++) {
		const struct series *series = target->claims[i].series;
		bool shared = false;

		for (const struct claim *claim = series ? series->claims : NULL; claim;
		     claim = claim->next)
			shared |= claim->target != target;

		/* The owner comes first. */
		for (const struct claim *claim = shared ? series->claims : NULL; claim;
		     claim = claim->next)
			read_once(claim->target, now);
		contested |= shared;
	}
	return contested;
}

static bool was_written_by_rival(const struct claim *own, const struct target *target,
				 uint64_t since)
{
	for (const struct claim *claim = own->series ? own->series->claims : NULL; claim;
	     claim = claim->next)
		if (claim->target != target &&
		    (claim->target->live || claim->target->gone_at >= since))
			return true;
	return false;
}

void handover_take_backlog(struct source *source, uint64_t now)
{
	struct target *target = source->target;
	const size_t n_counts = target->group->planned->n_counts;

	for (size_t i = 0; i < n_counts; i++)
		target->claims[i].yields =
			was_written_by_rival(&target->claims[i], target, source->opened_at ?: now);
	target_elect(target);
	source->ops->read_backlog(source);
	tally_settle(target, now);
	for (size_t i = 0; i < n_counts; i++)
		target->claims[i].yields = false;
}
