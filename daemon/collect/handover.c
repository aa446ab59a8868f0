#include "daemon/collect/handover.h"

#include "daemon/collect/tally.h"

void handover_read_provider(struct group_state *group)
{
	if (!group->provider->ops->read_all || group->read_in == group->collector->change)
		return;
	group->read_in = group->collector->change;
	group->provider->ops->read_all(group->provider);
}

static void read_once(struct target *target, uint64_t now)
{
	struct group_state *group = target->group;
	const uint64_t change = group->collector->change;
	struct source *source;

	if (target->read_in == change || !target->live)
		return;
	target->read_in = change;
	handover_read_provider(group);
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
