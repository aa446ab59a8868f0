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
};

/* Brings it up to date, in the memory that it has. Returns 0 or -ENOMEM. */
int snapshot_take(struct snapshot *snapshot, const struct store *store);
void snapshot_release(struct snapshot *snapshot);

/* These point into the snapshot. */
struct snapshot_family {
	struct family_spec spec;
	struct record_reader series; /* at least one */
};

struct snapshot_series {
	const char *labels;
	size_t labels_length;
	double value;            /* for a histogram, the sum */
	const uint64_t *buckets; /* a histogram's n_bounds + 1 counts, not cumulative */
};

/* The reader comes from record_read() of `live` or `steady`. Both return false at the end. */
bool snapshot_next_family(struct record_reader *reader, struct snapshot_family *ret);
bool snapshot_next_series(struct snapshot_family *family, struct snapshot_series *ret);
