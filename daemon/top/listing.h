#pragma once

/* The rows of a table that match a search, in order, and how they are drawn. */

#include "daemon/top/canvas.h"
#include "daemon/top/table.h"

#define TITLE_NAME "name"
#define TITLE_VERDICT "held back by"

/* It names a column by its title, so that it outlasts a frame. Start from {0}, the default. */
struct order {
	char title[256];
	bool reversed;
};

/* Start from {0}. */
struct listing {
	const struct table *table;
	const struct row **rows;
	size_t n_rows;
	size_t capacity;
	size_t sorted_by; /* 0 for the name, then the table's columns, then the verdict */
	bool reversed;

	/* From listing_lay_out(). */
	int name_width;
	size_t first_column;
	size_t end_column;
	bool full_names;
};

/* Returns 0, or -ENOMEM with no rows. */
int listing_fill(struct listing *listing, const struct table *table, const char *filter,
		 const struct order *order);
void listing_release(struct listing *listing);

/* Makes the order that of the column to the left or right of the listing's. */
void listing_step_order(const struct listing *listing, int step, struct order *order);

/* Fits in as many columns as there is room for, among them the one that it is sorted by. */
void listing_lay_out(struct listing *listing, const struct canvas *canvas);
void listing_draw_heading(const struct listing *listing, struct canvas *canvas);
void listing_draw_row(const struct listing *listing, const struct row *row, struct canvas *canvas);

/* The first level of top-down as letters, such as RRRSFFBBBB. */
void draw_top_down_bar(struct canvas *canvas, const struct row *row, int width);
void draw_value(struct canvas *canvas, enum style style, const struct column *column, double value,
		int width);
