#pragma once

#include "daemon/collect/changes.h"

/*
 * A group's record of the sources and targets that have been found for it. In a scan, the scope
 * brings it up to date with the calls below, which gather the changes for the loop. It belongs to
 * one thread at a time: a worker from the start of a scan to its end, and else the loop.
 */
struct scan;

/* A scope's handle on a source. */
struct found_source;

/*
 * Opens a source into *source. If that is not NULL, the new one takes over from it and it is
 * closed; but if a retry of a refused open does no better, the old one stays.
 *
 * Returns 0; -ESRCH if the place is gone; -EDQUOT if max_targets or max_series leave no room, which
 * is counted and logged; or -errno. A part that the kernel refuses is no failure: its series
 * are absent, the reason is shown, and scan_should_reopen() asks for another try later.
 */
int scan_open(struct scan *scan, const struct source_spec *spec, struct found_source **source);

/*
 * The source is read a last time and freed. One that was opened in this scan counts nothing, and
 * its descriptors are closed at once.
 */
void scan_close(struct scan *scan, struct found_source *source);

/* Makes the source add to another target from now on. Returns as scan_open(). */
int scan_relabel(struct scan *scan, struct found_source *source, const char *labels);

/* Counts n more targets as dropped, for a scope that knows there is no room for them. */
void scan_drop(struct scan *scan, size_t n);

/* Likewise, for threads and processes that a full map of the BPF program left out. */
void scan_lose(struct scan *scan, size_t n);

/* Reports CPU time of the group's processes that no counter saw. */
void scan_miss(struct scan *scan, uint64_t nanoseconds);

/* Says why the group can count nothing until the next scan. The text is not copied. */
void scan_report(struct scan *scan, enum reason reason, const char *detail);

/* Whether the source's counters died, as after hotplug, or a refused open is due another try. */
bool scan_should_reopen(const struct scan *scan, const struct found_source *source);

/*
 * For a scope that has found nothing new. If no source is to be reopened and no dropped target
 * would now find room, this makes the scan end as the last one did, and returns true.
 */
bool scan_repeat_last(struct scan *scan);

/* The source itself, to be named to its provider. */
struct source *scan_source(const struct found_source *source);

/* Whether a reload or the start waits for this scan. */
bool scan_is_first(const struct scan *scan);

/* The rest is for the group. */

struct scan_limits {
	size_t series; /* for all groups together */
	bool retries;  /* refused opens are due another try */
	bool reopens;  /* a source may have died, or the last scan failed */
};

/* It only passes `group` on to new targets. NULL when out of memory. */
struct scan *scan_new(struct provider *provider, struct group_state *group,
		      atomic_size_t *all_series);

/* Frees every target, and moves the sources that the loop has not taken to `left`. Takes NULL. */
void scan_free(struct scan *scan, struct source_list *left);

void scan_begin(struct scan *scan, const struct scan_limits *limits);
void scan_end(struct scan *scan, int result);

/* What the last scan found. It stands until scan_clear_changes(), once the loop has applied it. */
const struct changes *scan_changes(const struct scan *scan);
void scan_clear_changes(struct scan *scan);

/* Frees a target that has no source and holds no series. */
void scan_forget(struct scan *scan, struct target *target);

/* How many series its live targets take. Any thread may ask. */
size_t scan_count_series(const struct scan *scan);
