#pragma once

#include "lib/base/map.h"
#include "lib/events/event.h"
#include "lib/events/sources/mapfile.h"

/* One event of a JSON file. */
struct file_event {
	const char *name; /* in lower case */
	const char *description;
	const char *pmu; /* a PMU's kind or name; NULL for the one core PMU */
	bool uncore;
	bool precise;
	bool needs_filter;    /* counts nothing until the user gives one */
	const char *unusable; /* why it has no code, or NULL */
	uint64_t counters;    /* 0 where the file does not say */
	uint32_t period;

	uint64_t config; /* of a core event */
	uint64_t config1;
	const char *terms;      /* of an uncore event, since only sysfs knows its layout */
	const char *scale_unit; /* "64Bytes", or "" */

	struct file_event *next;      /* in the order read */
	struct file_event *same_name; /* on another PMU */
};

/* Start from {0}. */
struct event_table {
	struct file_event *first;
	struct file_event *last;
	struct map by_name;
	struct arena arena;
};

void event_table_release(struct event_table *table);

/*
 * Adds a file's events, apart from names that the table has for that PMU. Returns 0, -EINVAL for a
 * broken file, or -errno.
 */
int event_table_read(struct event_table *table, const struct host *host,
		     const struct mapped_file *file, struct error *error);
