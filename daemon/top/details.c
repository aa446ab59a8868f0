#include "daemon/top/details.h"

#include <math.h>

#include "daemon/top/listing.h"

enum {
	TITLE_WIDTH = 26,
	VALUE_WIDTH = 8,
	BAR_WIDTH = 40,
};

/* Names each kind of cause, so that "nothing seen" is not taken for more than it says. */
static void draw_causes(struct canvas *canvas, const struct row *row, const char *heading,
			bool counted)
{
	bool any = false;

	for (enum cause cause = CAUSE_NONE + 1; cause < N_CAUSES; cause++) {
		if (cause_is_counted(cause, row->figures) != counted)
			continue;
		canvas_printf(canvas, STYLE_FAINT, "%s%s", any ? ", " : heading,
			      cause_names[cause]);
		any = true;
	}
	if (any)
		canvas_text(canvas, STYLE_FAINT, ". ");
}

static void draw_diagnosis(struct canvas *canvas, const struct row *row)
{
	const struct figure *figure = row->diagnosis.figure;

	if (row->ended) {
		canvas_paragraph(canvas, STYLE_WARNING, "It is gone, and only its past is left.");
	} else if (row->diagnosis.verdict) {
		canvas_printf(canvas, figure ? STYLE_WARNING : STYLE_PLAIN, "Held back by: %s. ",
			      row->diagnosis.verdict);
		canvas_paragraph(canvas, STYLE_PLAIN,
				 figure ? figure->meaning : "No figure is over its threshold.");
		draw_causes(canvas, row, "Looked at: ", true);
		draw_causes(canvas, row, "Not counted: ", false);
		canvas_end_line(canvas);
	}
}

/* It starts from zero, has the newest value at the right, and a gap where one is absent. */
static void draw_trend(struct canvas *canvas, const struct column *column, const float *trend,
		       int length)
{
	static const char *const levels[2][8] = {{"_", ".", ",", "-", "=", "+", "*", "#"},
						 {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"}};
	double peak = NAN;

	for (int age = 0; age < length; age++)
		peak = fmax(peak, trend[age]);
	for (int age = length - 1; age >= 0; age--) {
		const double height = peak > 0 && isfinite(peak) ? fmax(trend[age], 0) / peak : 0;

		canvas_text(canvas, STYLE_PLAIN,
			    isnan(trend[age]) ? " " : levels[canvas->utf8][lround(7 * height)]);
	}
	draw_value(canvas, STYLE_FAINT, column, peak, VALUE_WIDTH);
}

static void draw_column(struct canvas *canvas, const struct table *table, const struct row *row,
			size_t index, int trend_length)
{
	const struct column *column = &table->columns[index];
	const float *trend = row_trend(table, row, index);
	const enum style style = column->figure && column->figure == row->diagnosis.figure
					 ? STYLE_WARNING
					 : STYLE_PLAIN;

	canvas_pad(canvas, style, column->figure && column->figure->parent ? 2 : 0);
	canvas_cell(canvas, style, column->title, TITLE_WIDTH - canvas->x, ALIGN_LEFT);
	draw_value(canvas, style, column, *trend, VALUE_WIDTH);
	canvas_text(canvas, STYLE_PLAIN, "  ");
	draw_trend(canvas, column, trend, trend_length);
	canvas_end_line(canvas);
}

void details_draw(struct canvas *canvas, const struct table *table, const struct row *row)
{
	const int trend_length =
		MAX(MIN((int)table->depth, canvas->width - TITLE_WIDTH - 2 * VALUE_WIDTH - 2), 0);

	canvas_paragraph(canvas, STYLE_BOLD, row->name);
	draw_diagnosis(canvas, row);
	if (!isnan(row->figures[FIGURE_BACK_END])) {
		canvas_cell(canvas, STYLE_PLAIN, "top-down", TITLE_WIDTH + VALUE_WIDTH + 2,
			    ALIGN_LEFT);
		draw_top_down_bar(canvas, row, MAX(MIN(BAR_WIDTH, trend_length), 1));
	}
	canvas_end_line(canvas);
	canvas_cell(canvas, STYLE_FAINT, "now", TITLE_WIDTH + VALUE_WIDTH, ALIGN_RIGHT);
	canvas_cell(canvas, STYLE_FAINT, "trend", trend_length + 2, ALIGN_RIGHT);
	canvas_cell(canvas, STYLE_FAINT, "peak", VALUE_WIDTH, ALIGN_RIGHT);
	canvas_end_line(canvas);
	for (size_t i = 0; i < table->n_columns; i++) {
		const struct column *column = &table->columns[i];

		if (column->kind == COLUMN_TOP_DOWN || (column->figure && column->figure->parent))
			continue;
		draw_column(canvas, table, row, i, trend_length);
		for (size_t j = i; column->figure && j < table->n_columns; j++)
			if (table->columns[j].figure &&
			    table->columns[j].figure->parent == column->figure)
				draw_column(canvas, table, row, j, trend_length);
	}
}
