#pragma once

#include <stdbool.h>
#include <sys/queue.h>

#include "lib/base/buffer.h"
#include "lib/base/map.h"

enum family_type {
	FAMILY_COUNTER,
	FAMILY_GAUGE,
	FAMILY_INFO,
	FAMILY_HISTOGRAM,
};

struct family_spec {
	const char *name; /* without the _total or _info that its type adds */
	const char *help;
	enum family_type type;
	bool nanoseconds; /* values are kept in nanoseconds and exported in seconds */
	bool steady;      /* values seldom change, so their text is worth keeping */
	const char *unit; /* the name ends in it; may be NULL */
	const double *bounds;
	size_t n_bounds;
};

struct family {
	struct family_spec spec; /* its own copy */
	size_t name_length;
	struct series **series; /* in the order of their making */
	size_t n_series;

	/* The exposition's: text that is malloc'd, and freed with the family, and its place. */
	void *rendered;
	uint32_t section;

	bool changed; /* it is in its store's list */
	struct family *next_changed;
	struct store *store;

	TAILQ_ENTRY(family) link;
	struct map by_labels;
	size_t capacity;
	size_t n_holes;
	uint64_t key;
};

/* Only the functions below may write to one, as text that is kept follows what they note. */
struct series {
	double value;       /* for a histogram, the sum */
	const char *labels; /* `cpu="0",part="1"`, escaped and valid UTF-8; may be empty */
	uint32_t labels_length;
	bool present;      /* false: it is left out of the exposition */
	uint64_t *buckets; /* a histogram's n_bounds + 1 counts, not cumulative */

	struct family *family;
	struct claim *claims; /* the groups that count it; the first owns it */
	uint32_t index;
	uint32_t holders;
};

/* Every series of the daemon. Only the loop's thread touches it. */
struct store {
	TAILQ_HEAD(, family) families; /* in the order of their making */
	struct map by_key;
	size_t n_series;
	bool has_holes; /* one of its families may */
	/* Changes whenever the text of a steady family would. */
	uint64_t steady_version;
	/* The other families whose text has changed in this epoch. */
	struct family *changed;
	uint64_t epoch;
};

void store_init(struct store *store);

/* Every series must have been released. */
void store_release(struct store *store);

/* Closes the gaps that released series left in `family->series`. Call it before walking them. */
void store_compact(struct store *store);

/* Empties the list of changed families. A family that comes or goes does so too. */
void store_begin_epoch(struct store *store);

/*
 * Finds or makes a series, absent and 0 at first, and holds it. It lives, and keeps its value,
 * while anyone holds it. NULL when out of memory.
 */
struct series *series_hold(struct store *store, const struct family_spec *spec, const char *labels);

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

/* Adds a value to a histogram and makes it present. */
void series_observe(struct series *series, double value);

/* Appends `name="value"` to label text, with a comma if needed. Any bytes give a valid label. */
void labels_add(struct buffer *labels, const char *name, const char *value);
void labels_add_number(struct buffer *labels, const char *name, long value);
