#pragma once

#include "lib/events/event.h"

/* One line of `pmcd list`. The strings last until the visitor returns. */
struct catalog_entry {
	const char *name;       /* as it is written in a config */
	const char *source;     /* "generic", "software", "file", or a built-in table's name */
	const char *pmu;        /* the PMU's kind; NULL for every core PMU */
	const char *aliases;    /* comma-separated; NULL or "" for none */
	const char *qualifiers; /* likewise: words that may follow the name */
	const char *description;
	enum event_class class;
	struct counter_needs needs;
	uint32_t period; /* a suggested sample period, or 0 */
	bool precise;
};

typedef int catalog_visitor(const struct catalog_entry *entry, void *data);
