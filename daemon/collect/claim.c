#include "daemon/collect/claim.h"

#include "daemon/collect/live.h"

void claim_lodge(struct claim *claim, struct target *target)
{
	if (!claim->series || claim->target)
		return;

	struct claim **link = &claim->series->claims;
	while (*link)
		link = &(*link)->next;
	*link = claim;
	claim->target = target;
}

static uint64_t rank(const struct claim *claim)
{
	const struct target *target = claim->target;

	return (uint64_t)target->group->retired << 34 | (uint64_t)!target->live << 33 |
	       (uint64_t)!claim->gives_ipc << 32 | target->group->position;
}

void claim_elect(struct series *series)
{
	struct claim **best = &series->claims;

	if (!*best)
		return;
	for (struct claim **link = &(*best)->next; *link; link = &(*link)->next)
		if (rank(*link) < rank(*best))
			best = link;

	struct claim *owner = *best;
	*best = owner->next;
	owner->next = series->claims;
	series->claims = owner;
	target_take_ownership(owner);
}

void claim_drop(struct claim *claim)
{
	if (claim->target) {
		struct claim **link = &claim->series->claims;

		while (*link != claim)
			link = &(*link)->next;
		*link = claim->next;
		claim_elect(claim->series);
	}
	series_release(claim->series);
	*claim = (struct claim){0};
}
