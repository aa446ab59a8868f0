#pragma once

#include "daemon/metrics/series.h"

struct target;

/*
 * A target's hold on a series that other groups may count too. Of all the claims on a series one
 * owns it, and only that one writes to it.
 */
struct claim {
	struct series *series; /* NULL for what the plan leaves out */
	struct claim *next;
	struct target *target; /* NULL until it is lodged */
	bool gives_ipc;
	bool yields; /* another claim has written what this one is about to be given */
};

static inline bool claim_owns(const struct claim *claim)
{
	return claim->series && claim->series->claims == claim;
}

/* Joins the series' claims, behind its owner. */
void claim_lodge(struct claim *claim, struct target *target);

/* Gives the series to the claim of the lowest rank, and returns that. NULL if it has none. */
struct claim *claim_elect(struct series *series, uint64_t (*rank)(const struct claim *claim));

/* Takes a claim that was lodged out of its series' claims. */
void claim_withdraw(struct claim *claim);

/* Withdraws it if it was lodged, and lets go of its series, for which no new owner is elected. */
void claim_release(struct claim *claim);
