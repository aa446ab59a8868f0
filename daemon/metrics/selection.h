#pragma once

#include "daemon/metrics/snapshot.h"
#include "lib/base/map.h"

/* It has a series for each group, and so tells a reader of a snapshot which groups there are. */
#define FAMILY_OF_GROUPS "pmcd_targets"

/* Some of the groups of a snapshot, which must outlive it. Start from {0}. */
struct selection {
	const struct snapshot *snapshot;
	struct map known;
	struct map chosen;
};

/* Chooses none so far. Returns 0 or -ENOMEM. */
int selection_init(struct selection *selection, const struct snapshot *snapshot);
void selection_release(struct selection *selection);

/* Any bytes will do for the name. Returns 0, -ENOENT if there is no such group, or -ENOMEM. */
int selection_add(struct selection *selection, const char *name, size_t length);

/* As snapshot_filter(), for the series of the chosen groups and those of no group. */
int selection_apply(const struct selection *selection, struct snapshot *ret);

/* Appends the names of the snapshot's groups, with commas between. */
void selection_list_groups(const struct snapshot *snapshot, struct buffer *out);
