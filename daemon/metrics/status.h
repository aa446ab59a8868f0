#pragma once

/*
 * A snapshot of what each group counts, and of why it does not count the rest. It is a buffer of
 * records: each group, followed by its rows. A text that is written as NULL is read as "".
 */

#include "daemon/metrics/record.h"

struct status_group {
	const char *name;
	const char *scope;
	const char *note; /* such as the back end that was chosen, and why */
	size_t n_rows;
};

/* An event or a formula. */
struct status_row {
	const char *name;
	const char *help;
	const char *family;
	const char *reason;
	const char *detail;
	bool available;
	bool is_formula;

	/* Only for an event. */
	const char *stem;
	const char *unit;
	const char *route;     /* how it is counted, as in "fixed on cpu 0x3c" */
	const uint32_t *parts; /* the part of each event behind it */
	size_t n_parts;
};

void status_put_group(struct buffer *out, const struct status_group *group);
void status_put_row(struct buffer *out, const struct status_row *row);

/* What these give points into the buffer. They return false at its end. */
bool status_next_group(struct record_reader *reader, struct status_group *ret);
bool status_next_row(struct record_reader *reader, struct status_row *ret);
