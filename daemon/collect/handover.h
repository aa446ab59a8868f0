#pragma once

/*
 * When a series changes hands, all that count it are read a last time, and whoever goes on starts
 * from that reading. So a moment may be missed, but none is counted twice.
 */

#include "daemon/collect/source.h"

/* Reads all that count one of the target's series, if others do. Returns whether they do. */
bool handover_read_rivals(struct target *target, uint64_t now);

/* Reads a provider that reads all its sources at once, unless that was done in this change. */
void handover_read_provider(struct group_state *group, uint64_t now);

/*
 * Gives a target that has just become live its source's backlog, but for the series to which
 * another target has written in that time. It must be elected afterwards.
 */
void handover_take_backlog(struct source *source, uint64_t now);
