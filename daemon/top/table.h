#pragma once

/* The targets of one view, and a column for all that is counted of them. */

#include "daemon/figures/diagnosis.h"
#include "daemon/top/scrape.h"

enum column_kind {
	COLUMN_FIGURE,
	COLUMN_TOP_DOWN, /* a bar of the first level; its value is the back end's share */
	COLUMN_RATE,
	COLUMN_GAUGE,
	COLUMN_COVERAGE,
};

struct column {
	enum column_kind kind;
	const char *title; /* unique in its table */
	const struct figure *figure;
	const struct scrape_series *series;
	bool percent;
};

struct row {
	const struct scrape_target *target;
	const char *name;       /* in full */
	const char *short_name; /* for a narrow column */
	const char *ended;      /* the word for a target that is gone, or NULL */
	struct diagnosis diagnosis;
	float figures[N_FIGURES];
	float *trends; /* `depth` values for each column, the newest first; NAN where absent */
};

struct table {
	const struct view *view;
	struct column *columns;
	size_t n_columns;
	struct row *rows; /* in the order of the scrape's targets */
	size_t n_rows;
	size_t depth;
	bool has_verdicts;
};

static inline const float *row_trend(const struct table *table, const struct row *row,
				     size_t column)
{
	return row->trends + column * table->depth;
}

/* The column's index, or n_columns. */
size_t table_find_column(const struct table *table, const char *title);

/* The counter of that count, or the series with that key. NULL if the scrape has none. */
const struct scrape_series *series_of_count(const struct scrape_table *scraped, const char *count);
const struct scrape_series *series_of_key(const struct scrape_table *scraped, const char *name);

/* Gives the table a column for all that was scraped, the figures first. Returns 0 or -ENOMEM. */
int table_choose_columns(struct table *table, const struct scrape_table *scraped,
			 struct arena *arena);
