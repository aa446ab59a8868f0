#pragma once

#include <stdbool.h>
#include <stddef.h>

enum family_type {
	FAMILY_COUNTER,
	FAMILY_GAUGE,
	FAMILY_INFO,
	FAMILY_HISTOGRAM,
};

/* What all the series of one metric share. */
struct family_spec {
	const char *name; /* without the _total or _info that a format may add */
	const char *help;
	enum family_type type;
	bool nanoseconds;     /* values are kept in nanoseconds and exported in seconds */
	bool steady;          /* values seldom change, so a reader may keep what it made of them */
	const char *unit;     /* the name ends in it; may be NULL */
	const double *bounds; /* a histogram's upper bounds, rising, without the infinite one */
	size_t n_bounds;
};
