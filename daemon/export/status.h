#pragma once

#include "daemon/collect/collector.h"

/* An event or a formula of the plan in force, as the page shows it. */
struct status_row {
	const char *name;
	const char *help;
	const struct plan_count *count;   /* NULL for a formula */
	const struct plan_metric *metric; /* NULL for an event */
	struct availability availability; /* valid until the next row */
};

/* A group's rows are its events and then its formulas. Returns false past the last. */
bool status_row(const struct collector *collector, size_t group, size_t index,
		struct status_row *row);

/* Appends how an event is counted: "fixed on cpu 0x3c", and so on for each event behind it. */
void status_append_route(struct buffer *out, const struct plan_group *group,
			 const struct plan_count *count);

/* Appends the document served as /status.json. Running out of memory marks the buffer. */
void status_append_json(struct buffer *out, const struct collector *collector);
