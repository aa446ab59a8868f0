#pragma once

/*
 * A snapshot of what each group counts, and of why it does not count the rest. It is a buffer of
 * records: the daemon's, and then each group, followed by its rows and its ended targets. A text
 * that is written as NULL is read as "".
 */

#include "daemon/metrics/record.h"

struct status_daemon {
	const char *reload_error; /* why the last reload failed; empty if it did not */
};

struct status_group {
	const char *name;
	const char *scope;
	const char *note; /* such as the back end that was chosen, and why */
	bool matches_nothing;
	size_t n_rows;
	size_t n_ended; /* targets that are gone, and whose totals linger */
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

void status_put_daemon(struct buffer *out, const struct status_daemon *daemon);
void status_put_group(struct buffer *out, const struct status_group *group);
void status_put_row(struct buffer *out, const struct status_row *row);
void status_put_ended(struct buffer *out, const char *labels);

/* What these give points into the buffer. They return false at its end. */
bool status_next_daemon(struct record_reader *reader, struct status_daemon *ret);
bool status_next_group(struct record_reader *reader, struct status_group *ret);
bool status_next_row(struct record_reader *reader, struct status_row *ret);
bool status_next_ended(struct record_reader *reader, const char **labels);
