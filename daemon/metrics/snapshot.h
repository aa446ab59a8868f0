#pragma once

#include "daemon/metrics/family.h"
#include "daemon/metrics/labels.h"
#include "daemon/metrics/record.h"

struct store;

/*
 * A copy of every series that was present at one moment. `live` and `steady` hold records, and so
 * can be handed to another process. Start from {0}.
 */
struct snapshot {
	struct buffer live;
	struct buffer steady;    /* the steady families */
	uint64_t steady_version; /* while it stays, so does `steady` */

	/* Only for taking it: while the same series are present, just their values are copied. */
	uint64_t layout_version;
	struct buffer value_places;
	/* The groups of a family's series seldom differ from one to the next. */
	struct group_names {
		struct buffer last;
		struct buffer next;
	} groups;
};

/* Brings it up to date, in the memory that it has. Returns 0 or -ENOMEM. */
int snapshot_take(struct snapshot *snapshot, const struct store *store);
void snapshot_release(struct snapshot *snapshot);

/* These point into the snapshot. */
struct snapshot_family {
	struct family_spec spec;
	struct record_reader series; /* at least one */
	const char *groups;          /* of the last series that was read */
};

struct snapshot_series {
	const char *labels;
	size_t labels_length;
	/* The groups that have a claim on it, each ending in LABEL_END. */
	const char *groups;
	double value;            /* for a histogram, the sum */
	const uint64_t *buckets; /* a histogram's n_bounds + 1 counts, not cumulative */
};

/* The reader comes from record_read() of `live` or `steady`. Both return false at the end. */
bool snapshot_next_family(struct record_reader *reader, struct snapshot_family *ret);
bool snapshot_next_series(struct snapshot_family *family, struct snapshot_series *ret);

typedef bool series_filter(const struct snapshot_series *series, const void *data);

/*
 * Copies the series that the filter keeps, without their groups, to the `live` of a snapshot that
 * is {0}. Returns 0 or -ENOMEM.
 */
int snapshot_filter(const struct snapshot *snapshot, series_filter *keep, const void *data,
		    struct snapshot *ret);
