#pragma once

#include <stdbool.h>
#include <sys/queue.h>

#include "daemon/metrics/family.h"
#include "daemon/metrics/labels.h"
#include "lib/base/map.h"

struct family {
	struct family_spec spec; /* its own copy */
	struct series **series;  /* in the order of their making; NULL where one was released */
	size_t n_series;

	struct store *store;
	TAILQ_ENTRY(family) link;
	struct map by_labels;
	size_t capacity;
	size_t n_holes;
	uint64_t key;
	char *help; /* that the spec points to */
};

/* Only the functions below may write to one, as they keep the store's versions true. */
struct series {
	double value;       /* for a histogram, the sum */
	const char *labels; /* as in labels.h; may be empty */
	uint32_t labels_length;
	bool present;      /* false: it is left out of snapshots */
	uint64_t *buckets; /* a histogram's n_bounds + 1 counts, not cumulative */

	struct family *family;
	struct claim *claims; /* for its writers to agree among themselves */
	uint32_t index;
	uint32_t holders;
};

/* Every series of the daemon. Only the loop's thread touches it. */
struct store {
	TAILQ_HEAD(, family) families; /* in the order of their making */
	struct map by_key;
	size_t n_series;
	/* Changes when a series is shown or hidden, and with each value of a histogram. */
	uint64_t layout_version;
	uint64_t steady_version; /* changes whenever a series of a steady family does */
	/* Appends the name of each group that has a claim on the series, and LABEL_END after it. */
	void (*name_groups)(const struct series *series, struct buffer *out);
};

void store_init(struct store *store);

/* Every series must have been released. */
void store_release(struct store *store);

/*
 * Finds or makes a series, absent and 0 at first, and holds it. It lives, and keeps its value,
 * while anyone holds it. NULL when out of memory.
 */
struct series *series_hold(struct store *store, const struct family_spec *spec, const char *labels);

/* Gives the spec's family, if there is one, the spec's help. Without memory it keeps the old. */
void store_renew_help(struct store *store, const struct family_spec *spec);

/* Takes NULL. */
void series_release(struct series *series);

/* A series that is absent keeps its value. */
void series_write(struct series *series, double value, bool present);

static inline void series_set(struct series *series, double value)
{
	series_write(series, value, true);
}

static inline void series_add(struct series *series, double gain)
{
	series_write(series, series->value + gain, series->present);
}

static inline void series_show(struct series *series, bool present)
{
	series_write(series, series->value, present);
}

static inline void series_hide(struct series *series)
{
	series_show(series, false);
}

/* To be called when what name_groups() says of it has changed. */
void series_note_groups(const struct series *series);

/* Adds a value to a histogram and makes it present. */
void series_observe(struct series *series, double value);
