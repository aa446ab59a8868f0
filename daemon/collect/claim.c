#include "daemon/collect/claim.h"

void claim_lodge(struct claim *claim, struct target *target)
{
	if (!claim->series || claim->target)
		return;

	struct claim **link = &claim->series->claims;
	while (*link)
		link = &(*link)->next;
	*link = claim;
	claim->target = target;
	series_note_groups(claim->series);
}

struct claim *claim_elect(struct series *series, uint64_t (*rank)(const struct claim *claim))
{
	struct claim **best = &series->claims;

	if (!*best)
		return NULL;
	for (struct claim **link = &(*best)->next; *link; link = &(*link)->next)
		if (rank(*link) < rank(*best))
			best = link;

	struct claim *owner = *best;
	*best = owner->next;
	owner->next = series->claims;
	series->claims = owner;
	return owner;
}

void claim_withdraw(struct claim *claim)
{
	struct claim **link = &claim->series->claims;

	while (*link != claim)
		link = &(*link)->next;
	*link = claim->next;
	series_note_groups(claim->series);
}

void claim_release(struct claim *claim)
{
	if (claim->target)
		claim_withdraw(claim);
	series_release(claim->series);
	*claim = (struct claim){0};
}
