#pragma once

/* When counters are read: for scrapes, and at the ticks of a group's interval that need it. */

#include "daemon/collect/collector.h"

struct group;

/* When the next tick is due, on the kernel's clock; UINT64_MAX for never. */
uint64_t collector_next_tick(const struct collector *collector);

/* Asks for a reading of every counter, unless one began within the last 10 ms or is under way. */
void collector_request_reading(struct collector *collector);

/*
 * Takes the ticks that are due and the reading that was asked for, but returns after about a
 * millisecond so that the loop goes on. True means that it must be called again.
 */
bool collector_work(struct collector *collector);

/*
 * True if the same config might be planned better now: a kind of core may have come or gone,
 * or a part that gets no time on the PMU might run in pieces. Asking clears it.
 */
bool collector_needs_new_plan(struct collector *collector);

/* From now on the caller reports each hotplug, so groups of CPUs can sleep between scrapes. */
void collector_rely_on_hotplug_reports(struct collector *collector);
void collector_note_hotplug(struct collector *collector);

/* From now on a formula's value is that over the whole run, and it stays when its target ends. */
void collector_measure_whole_run(struct collector *collector);

/* Takes a last reading of everything, which holds no delta back for a later one. */
void collector_finish(struct collector *collector);

/*
 * For a run that is printed in stretches. The first reads everything and works out the formulas.
 * The second forgets what they have gathered, so that their next values are over the next stretch.
 */
void collector_end_stretch(struct collector *collector);
void collector_begin_stretch(struct collector *collector);

/* Whether the reading that was asked for is complete. */
bool collector_is_fresh(const struct collector *collector);

/* Sets the first tick of a new group. */
void schedule_group(struct group *group, uint64_t now);
