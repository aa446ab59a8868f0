#include "daemon/top/listing.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "daemon/figures/readable.h"
#include "lib/base/buffer.h"

enum {
	VALUE_WIDTH = sizeof("99.9%") - 1,
	BAR_WIDTH = 10,
	VERDICT_WIDTH = sizeof("waiting for a CPU") - 1,
	LEAST_NAME_WIDTH = 18,
	WIDEST_TITLE = 32, /* on a screen */
};

static const char *verdict_of(const struct row *row)
{
	return row->ended ?: row->diagnosis.verdict ?: "";
}

static bool shows_verdicts(const struct table *table)
{
	return table->has_verdicts || table->view->is_work;
}

static const char *title_at(const struct table *table, size_t place)
{
	if (place == 0)
		return TITLE_NAME;
	return place <= table->n_columns ? table->columns[place - 1].title : TITLE_VERDICT;
}

/* CPUs stand in their own order, and work with the busiest first. */
static size_t place_of(const struct table *table, const char *title)
{
	for (size_t place = 0; place <= table->n_columns + shows_verdicts(table); place++)
		if (strcmp(title_at(table, place), title) == 0)
			return place;
	if (!table->view->is_work)
		return 0;

	size_t column = table_find_column(table, figures[FIGURE_CPU].title);
	if (column == table->n_columns)
		column = table_find_column(table, "cycles/s");
	return column < table->n_columns ? column + 1 : MIN(table->n_columns, 1);
}

static int compare_verdicts(const struct row *a, const struct row *b)
{
	return (!a->diagnosis.figure - !b->diagnosis.figure)
		       ?: strcmp(verdict_of(b), verdict_of(a));
}

/* What is absent comes last, whichever way the order runs. */
static int compare_rows(const void *first, const void *second, void *data)
{
	const struct listing *listing = data;
	const struct table *table = listing->table;
	const struct row *a = *(const struct row *const *)first;
	const struct row *b = *(const struct row *const *)second;
	int order;

	if (listing->sorted_by == 0) {
		order = strverscmp(a->short_name, b->short_name);
	} else if (listing->sorted_by > table->n_columns) {
		order = compare_verdicts(a, b);
	} else {
		const float x = *row_trend(table, a, listing->sorted_by - 1);
		const float y = *row_trend(table, b, listing->sorted_by - 1);

		if (!isnan(x) != !isnan(y))
			return isnan(x) ? 1 : -1;
		order = (x < y) - (x > y);
	}
	return (listing->reversed ? -order : order) ?: (!b->ended - !a->ended) ?: (a > b) - (a < b);
}

int listing_fill(struct listing *listing, const struct table *table, const char *filter,
		 const struct order *order)
{
	listing->table = table;
	listing->n_rows = 0;
	listing->sorted_by = place_of(table, order->title);
	listing->reversed = order->reversed;
	if (array_reserve(&listing->rows, &listing->capacity, table->n_rows + 1, sizeof(void *)) <
	    0)
		return -ENOMEM;
	for (const struct row *row = table->rows; row < table->rows + table->n_rows; row++)
		if (strcasestr(row->name, filter) || strcasestr(row->short_name, filter))
			listing->rows[listing->n_rows++] = row;
	qsort_r(listing->rows, listing->n_rows, sizeof(void *), compare_rows, listing);
	return 0;
}

void listing_release(struct listing *listing)
{
	free(listing->rows);
}

void listing_step_order(const struct listing *listing, int step, struct order *order)
{
	const size_t n = listing->table->n_columns + 1 + shows_verdicts(listing->table);
	const size_t place = (listing->sorted_by + (step < 0 ? n - 1 : 1)) % n;

	snprintf(order->title, sizeof(order->title), "%s", title_at(listing->table, place));
	order->reversed = false;
}

/* With the gap before it. The title of the sorting column has a mark of the direction. */
static int column_width(const struct listing *listing, size_t index, const struct canvas *canvas)
{
	const struct column *column = &listing->table->columns[index];
	const int title = canvas_measure(canvas, column->title) + (listing->sorted_by == index + 1);

	if (listing->full_names)
		return 2 +
		       MAX(title, column->kind == COLUMN_TOP_DOWN ? BAR_WIDTH : VALUE_WIDTH + 1);
	return 1 + (column->kind == COLUMN_TOP_DOWN
			    ? BAR_WIDTH
			    : MAX(MIN(title, WIDEST_TITLE), VALUE_WIDTH + 1));
}

static int columns_width(const struct listing *listing, size_t first, size_t end,
			 const struct canvas *canvas)
{
	int width = 0;

	for (size_t i = first; i < end; i++)
		width += column_width(listing, i, canvas);
	return width;
}

void listing_lay_out(struct listing *listing, const struct canvas *canvas)
{
	const struct table *table = listing->table;
	const int room = canvas->width - (shows_verdicts(table) ? VERDICT_WIDTH + 2 : 0);
	const size_t needed = listing->sorted_by <= table->n_columns ? listing->sorted_by : 0;
	int longest = sizeof(TITLE_NAME);

	for (size_t i = 0; i < listing->n_rows; i++)
		longest = MAX(longest,
			      canvas_measure(canvas, listing->full_names
							     ? listing->rows[i]->name
							     : listing->rows[i]->short_name));

	const int name = listing->full_names
				 ? longest
				 : MIN(longest, MAX(LEAST_NAME_WIDTH, canvas->width / 2 - 22));
	size_t first = 0;
	size_t end = needed;

	while (first + 1 < end && name + columns_width(listing, first, end, canvas) > room)
		first++;
	while (end < table->n_columns &&
	       name + columns_width(listing, first, end + 1, canvas) <= room)
		end++;
	listing->first_column = first;
	listing->end_column = end;
	listing->name_width = MAX(MIN(longest, room - columns_width(listing, first, end, canvas)),
				  (int)sizeof(TITLE_NAME));
}

static void draw_title(const struct listing *listing, size_t place, int width,
		       enum alignment alignment, struct canvas *canvas)
{
	const bool sorts = place == listing->sorted_by && !listing->full_names;
	const bool rising = listing->reversed != (place == 0);
	const char *const marks[2][2] = {{"v", "^"}, {"▼", "▲"}};
	char title[sizeof(struct order) + 4];

	snprintf(title, sizeof(title), "%s%s", title_at(listing->table, place),
		 sorts ? marks[canvas->utf8][rising] : "");
	canvas_cell(canvas, sorts ? STYLE_BOLD : STYLE_PLAIN, title, width, alignment);
}

void listing_draw_heading(const struct listing *listing, struct canvas *canvas)
{
	const struct table *table = listing->table;

	draw_title(listing, 0, listing->name_width, ALIGN_LEFT, canvas);
	for (size_t i = listing->first_column; i < listing->end_column; i++) {
		canvas_text(canvas, STYLE_PLAIN, " ");
		draw_title(listing, i + 1, column_width(listing, i, canvas) - 1, ALIGN_RIGHT,
			   canvas);
	}
	canvas_text(canvas, STYLE_BOLD, listing->end_column < table->n_columns ? "> " : "  ");
	if (shows_verdicts(table))
		draw_title(listing, table->n_columns + 1, VERDICT_WIDTH, ALIGN_LEFT, canvas);
}

void draw_top_down_bar(struct canvas *canvas, const struct row *row, int width)
{
	static const char *const letters[] = {"R", "S", "F", "B"};
	const int start = canvas->x;
	double sum = 0;

	for (int i = 0; i < (int)ARRAY_SIZE(letters); i++) {
		sum += fmax(row->figures[FIGURE_RETIRING + i], 0);
		for (long x = canvas->x - start; x < lround(fmin(sum, 1) * width); x++)
			canvas_text(canvas, (enum style)(STYLE_RETIRING + i), letters[i]);
	}
	for (int x = canvas->x - start; x < width; x++)
		canvas_text(canvas, STYLE_FAINT, ".");
}

void draw_value(struct canvas *canvas, enum style style, const struct column *column, double value,
		int width)
{
	const struct readable text =
		column->percent ? readable_percent(value) : readable_short(value);

	canvas_cell(canvas, style, text.text, width, ALIGN_RIGHT);
}

void listing_draw_row(const struct listing *listing, const struct row *row, struct canvas *canvas)
{
	const struct table *table = listing->table;
	const enum style style = row->ended ? STYLE_FAINT : STYLE_PLAIN;
	const char *name = listing->full_names ? row->name : row->short_name;

	canvas_cell(canvas, style, name, listing->name_width,
		    *name == '/' ? ALIGN_LEFT_KEEP_END : ALIGN_LEFT);
	for (size_t i = listing->first_column; i < listing->end_column; i++) {
		const int end = canvas->x + column_width(listing, i, canvas);
		const float value = *row_trend(table, row, i);

		if (table->columns[i].kind == COLUMN_TOP_DOWN && !isnan(value)) {
			canvas_pad(canvas, style, end - BAR_WIDTH);
			draw_top_down_bar(canvas, row, BAR_WIDTH);
		} else {
			draw_value(canvas, style, &table->columns[i], value, end - canvas->x);
		}
	}
	canvas_text(canvas, style, "  ");
	canvas_text(canvas, row->diagnosis.figure ? STYLE_WARNING : STYLE_FAINT, verdict_of(row));
}
