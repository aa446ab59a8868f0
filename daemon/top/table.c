#include "daemon/top/table.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "lib/base/text.h"

const struct scrape_series *series_of_count(const struct scrape_table *scraped, const char *count)
{
	char key[64];

	snprintf(key, sizeof(key), "%s_total", count);
	return series_of_key(scraped, key);
}

const struct scrape_series *series_of_key(const struct scrape_table *scraped, const char *name)
{
	return map_get(&scraped->series_by_key, name, strlen(name));
}

size_t table_find_column(const struct table *table, const char *title)
{
	size_t i = 0;

	while (i < table->n_columns && strcmp(table->columns[i].title, title) != 0)
		i++;
	return i;
}

/* A target that has every series of the table, each at 1. */
struct ideal_terms {
	struct terms terms;
	const struct scrape_table *scraped;
};

static double ideal_rate(const struct terms *terms, const char *count)
{
	return series_of_count(CONTAINER_OF(terms, struct ideal_terms, terms)->scraped, count)
		       ? 1
		       : NAN;
}

static double ideal_gauge(const struct terms *terms, const char *name)
{
	return series_of_key(CONTAINER_OF(terms, struct ideal_terms, terms)->scraped, name) ? 1
											    : NAN;
}

static void add_figures(struct table *table, const struct scrape_table *scraped)
{
	const struct ideal_terms ideal = {{ideal_rate, ideal_gauge, table->view->is_work}, scraped};

	for (const struct figure *figure = figures; figure < figures + N_FIGURES; figure++) {
		/* The bar stands where 80 columns still have room for it. */
		if (figure == &figures[FIGURE_THROTTLED] &&
		    !isnan(figure_value(&figures[FIGURE_BACK_END], &ideal.terms)))
			table->columns[table->n_columns++] = (struct column){
				COLUMN_TOP_DOWN, "top-down", &figures[FIGURE_BACK_END], NULL, true};
		if (isnan(figure_value(figure, &ideal.terms)))
			continue;
		table->columns[table->n_columns++] = (struct column){COLUMN_FIGURE, figure->title,
								     figure, NULL, figure->percent};
		table->has_verdicts |= figure->cause != CAUSE_NONE;
	}
}

static bool is_time_of_part(const struct scrape_series *series)
{
	return strcmp(series->name, "enabled_seconds") == 0 ||
	       strcmp(series->name, "running_seconds") == 0;
}

static bool is_shown_as_figure(const struct table *table, const struct scrape_series *series)
{
	const struct figure *figure = figure_of_gauge(series->name);

	if (!series->is_counter)
		return figure && table_find_column(table, figure->title) < table->n_columns;
	for (size_t i = 0; figures[FIGURE_CPU].counts[i]; i++)
		if (table->view->is_work &&
		    strcmp(series->name, figures[FIGURE_CPU].counts[i]) == 0)
			return true;
	return text_after(series->name, "topdown_") && text_ends_with(series->name, "_slots");
}

static struct column column_of(const struct table *table, const struct scrape_series *series,
			       struct arena *arena)
{
	const bool is_time = series->is_counter && table->view->is_work &&
			     text_ends_with(series->name, "_seconds");
	const char *unit = series->is_counter ? "/s" : "";
	const int length = (int)(strlen(series->name) - (is_time ? strlen("_seconds") : 0));

	return (struct column){
		.kind = series->is_counter ? COLUMN_RATE : COLUMN_GAUGE,
		.title = arena_printf(arena, "%.*s%s%s", length, series->name,
				      is_time ? " time" : unit, series->rest),
		.series = series,
		.percent = is_time ||
			   (!series->is_counter && (text_ends_with(series->name, "_ratio") ||
						    text_ends_with(series->name, "_coverage"))),
	};
}

int table_choose_columns(struct table *table, const struct scrape_table *scraped,
			 struct arena *arena)
{
	const size_t n_series = scraped->series_by_key.count;
	bool has_times = false;

	table->columns = ARENA_NEW(arena, struct column, N_FIGURES + n_series + 2);
	if (!table->columns)
		return -ENOMEM;
	add_figures(table, scraped);
	for (size_t i = 0; i < n_series; i++) {
		const struct scrape_series *series = scraped->series[i];

		has_times |= is_time_of_part(series);
		if (is_time_of_part(series) || is_shown_as_figure(table, series))
			continue;
		table->columns[table->n_columns] = column_of(table, series, arena);
		if (!table->columns[table->n_columns++].title)
			return -ENOMEM;
	}
	if (has_times)
		table->columns[table->n_columns++] = (struct column){
			.kind = COLUMN_COVERAGE, .title = "coverage", .percent = true};
	return 0;
}
