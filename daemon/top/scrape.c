#include "daemon/top/scrape.h"

#include <math.h>
#include <string.h>

#include "lib/base/text.h"

enum {
	MAX_LABELS = 16,
	MAX_CELLS = 20 * 1000 * 1000, /* of one table */
};

struct line {
	const char *name;
	const char *label_names[MAX_LABELS];
	const char *label_values[MAX_LABELS];
	size_t n_labels;
	double value;
};

struct cell {
	const struct scrape_target *target;
	const struct scrape_series *series;
	double value;
};

struct parser {
	struct scrape *scrape;
	struct buffer cells[N_VIEWS];
	struct buffer key;
	bool is_pmcd;
};

/* Unescapes a value in place, from after its opening quote. Returns what follows it, or NULL. */
static char *unquote(char *text)
{
	char *end = text;

	for (; *text != '"'; text++) {
		const bool escaped = *text == '\\';

		text += escaped;
		if (!*text)
			return NULL;
		*end++ = escaped && *text == 'n' ? '\n' : *text;
	}
	*end = '\0';
	return text + 1;
}

/* Returns what follows the closing brace, or NULL. */
static char *split_labels(char *text, struct line *line)
{
	while (text && *text != '}') {
		char *equals = strchr(text, '=');

		if (!equals || equals[1] != '"' || line->n_labels == MAX_LABELS)
			return NULL;
		*equals = '\0';
		line->label_names[line->n_labels] = text;
		line->label_values[line->n_labels++] = equals + 2;
		text = unquote(equals + 2);
		if (text && *text == ',')
			text++;
	}
	return text ? text + 1 : NULL;
}

static bool split_line(char *text, struct line *line)
{
	char *name_end = text + strcspn(text, "{ ");
	char *end;

	if (!*name_end)
		return false;
	line->name = text;
	line->n_labels = 0;
	text = *name_end == '{' ? split_labels(name_end + 1, line) : name_end + 1;
	*name_end = '\0';
	if (!text)
		return false;
	line->value = strtod(text, &end);
	return end != text && isfinite(line->value);
}

/* Gives the label's value, or "", and takes the label out of the line. */
static const char *take_label(struct line *line, const char *name)
{
	for (size_t i = 0; i < line->n_labels; i++) {
		if (line->label_names[i] && strcmp(line->label_names[i], name) == 0) {
			line->label_names[i] = NULL;
			return line->label_values[i];
		}
	}
	return "";
}

static struct scrape_target *find_target(struct parser *parser, size_t view, struct line *line)
{
	struct map *known = &parser->scrape->tables[view].targets_by_key;
	struct buffer *key = &parser->key;
	size_t n = 0;

	buffer_clear(key);
	for (; n < VIEW_MAX_LABELS && views[view].labels[n]; n++) {
		const char *value = take_label(line, views[view].labels[n]);

		buffer_append(key, value, strlen(value) + 1);
	}
	if (!buffer_text(key))
		return NULL;

	struct scrape_target *target = map_get(known, key->data, key->length);
	if (target)
		return target;
	target = ARENA_NEW(&parser->scrape->arena, struct scrape_target, 1);

	const char *copy = arena_copy(&parser->scrape->arena, key->data, key->length + 1, 1);
	if (!target || !copy)
		return NULL;
	*target = (struct scrape_target){known->count, copy, key->length, {0}};
	for (size_t i = 0; i < n; i++, copy += strlen(copy) + 1)
		target->labels[i] = copy;
	return map_put(known, target->key, target->key_length, target) < 0 ? NULL : target;
}

static struct scrape_series *find_series(struct parser *parser, size_t view, const char *name,
					 const struct line *line)
{
	struct arena *arena = &parser->scrape->arena;
	struct map *known = &parser->scrape->tables[view].series_by_key;
	struct buffer *key = &parser->key;

	buffer_clear(key);
	buffer_puts(key, name);
	for (size_t i = 0; i < line->n_labels; i++)
		if (line->label_names[i])
			buffer_printf(key, " %s=%s", line->label_names[i], line->label_values[i]);
	if (!buffer_text(key))
		return NULL;

	struct scrape_series *series = map_get(known, key->data, key->length);
	if (series)
		return series;
	series = ARENA_NEW(arena, struct scrape_series, 1);
	if (!series)
		return NULL;
	series->index = known->count;
	series->is_counter = text_ends_with(name, "_total");
	series->key = arena_strdup(arena, key->data);
	series->name = arena_strndup(arena, name,
				     strlen(name) - (series->is_counter ? strlen("_total") : 0));
	if (!series->key || !series->name)
		return NULL;
	series->rest = series->key + strlen(name);
	return map_put(known, series->key, key->length, series) < 0 ? NULL : series;
}

static int add_cell(struct parser *parser, size_t view, const char *name, struct line *line)
{
	struct cell cell = {.target = find_target(parser, view, line), .value = line->value};

	cell.series = cell.target ? find_series(parser, view, name, line) : NULL;
	buffer_append(&parser->cells[view], &cell, sizeof(cell));
	return !cell.series || parser->cells[view].failed ? -ENOMEM : 0;
}

static int add_line(struct parser *parser, struct line *line)
{
	struct scrape *scrape = parser->scrape;
	const char *name = text_after(line->name, "pmcd_");

	if (strcmp(line->name, "process_start_time_seconds") == 0)
		scrape->start_time = line->value;
	if (!name)
		return 0;
	parser->is_pmcd = true;
	scrape->n_cpus += strcmp(name, "cpu_info") == 0;
	scrape->reload_failed |=
		strcmp(name, "config_last_reload_successful") == 0 && line->value == 0;
	scrape->drops_targets |= strcmp(name, "targets_dropped") == 0 && line->value > 0;
	if (strcmp(name, "host_info") == 0)
		scrape->model = arena_strdup(&scrape->arena, take_label(line, "model"));
	if (text_ends_with(name, "_info") || text_ends_with(name, "_average"))
		return 0;
	for (size_t view = 0; view < N_VIEWS; view++) {
		const char *rest = text_after(name, views[view].scope);

		if (rest && *rest == '_')
			return add_cell(parser, view, rest + 1, line);
	}
	return 0;
}

static int fill_table(struct scrape_table *table, const struct buffer *cells, struct arena *arena)
{
	const size_t n_targets = table->targets_by_key.count;
	const size_t n_series = table->series_by_key.count;

	if ((uint64_t)n_targets * n_series > MAX_CELLS)
		return -ENOMEM;
	table->targets = arena_alloc(arena, n_targets, sizeof(void *));
	table->series = arena_alloc(arena, n_series, sizeof(void *));
	table->values = ARENA_NEW(arena, double, n_targets *n_series);
	if (!table->targets || !table->series || !table->values)
		return -ENOMEM;
	for (size_t i = 0; i < n_targets * n_series; i++)
		table->values[i] = NAN;
	for (size_t i = 0; i < cells->length / sizeof(struct cell); i++) {
		const struct cell *cell = (const struct cell *)cells->data + i;

		table->targets[cell->target->index] = cell->target;
		table->series[cell->series->index] = cell->series;
		table->values[cell->target->index * n_series + cell->series->index] = cell->value;
	}
	return 0;
}

int scrape_parse(struct scrape *scrape, char *text, struct error *error)
{
	struct parser parser = {.scrape = scrape};
	const char *histogram = NULL; /* its lines are passed over */
	int r = 0;

	while (text && r == 0) {
		char *one = strsep(&text, "\n");
		struct line line;

		if (text_after(one, "# TYPE ")) {
			const bool is_histogram = text_ends_with(one, " histogram");

			one += strlen("# TYPE ");
			histogram = is_histogram ? strsep(&one, " ") : NULL;
		} else if (*one != '#' && !(histogram && text_after(one, histogram)) &&
			   split_line(one, &line)) {
			r = add_line(&parser, &line);
		}
	}
	for (size_t view = 0; view < N_VIEWS; view++) {
		r = r ?: fill_table(&scrape->tables[view], &parser.cells[view], &scrape->arena);
		buffer_release(&parser.cells[view]);
	}
	buffer_release(&parser.key);
	if (r < 0)
		return error_no_memory(error);
	return parser.is_pmcd ? 0 : error_set(error, -EPROTO, "its answer has no metric of pmcd");
}

void scrape_release(struct scrape *scrape)
{
	for (size_t view = 0; view < N_VIEWS; view++) {
		map_release(&scrape->tables[view].targets_by_key);
		map_release(&scrape->tables[view].series_by_key);
	}
	arena_release(&scrape->arena);
}

double scrape_value(const struct scrape_table *table, const struct scrape_target *target,
		    const struct scrape_series *series)
{
	if (!target || !series)
		return NAN;
	return table->values[target->index * table->series_by_key.count + series->index];
}
