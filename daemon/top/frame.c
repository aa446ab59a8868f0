#include "daemon/top/frame.h"

#include <math.h>
#include <string.h>

#include "daemon/top/notices.h"
#include "lib/base/buffer.h"
#include "lib/host/cgroup-identity.h"

enum {
	/* A large table keeps shorter trends. */
	TREND_VALUES = 2 * 1000 * 1000,
	MIN_TREND = 10,
};

/* What it takes to fill the rows of one table. */
struct builder {
	struct terms terms;
	struct table *table;
	const struct scrape_table *now;
	const struct scrape_table *before; /* NULL if no rate can be had */
	const struct table *past;          /* NULL in the first frame */
	double seconds;
	const struct scrape_series **series_before; /* for each series of `now` */
	const struct scrape_series **running_times; /* for each that is a part's enabled time */
	size_t *past_columns;                       /* for each column */
	double *current;                            /* the target's rate or level in each series */
};

static double current_value(const struct builder *builder, const struct scrape_series *series)
{
	return series ? builder->current[series->index] : NAN;
}

static double builder_rate(const struct terms *terms, const char *count)
{
	const struct builder *builder = CONTAINER_OF(terms, struct builder, terms);

	return current_value(builder, series_of_count(builder->now, count));
}

static double builder_gauge(const struct terms *terms, const char *name)
{
	const struct builder *builder = CONTAINER_OF(terms, struct builder, terms);

	return current_value(builder, series_of_key(builder->now, name));
}

/* A series that is new, or that fell, has no rate. */
static void take_rates(struct builder *builder, const struct row *row)
{
	const struct scrape_target *target = row->target;
	const struct scrape_target *earlier =
		builder->before
			? map_get(&builder->before->targets_by_key, target->key, target->key_length)
			: NULL;

	for (size_t i = 0; i < builder->now->series_by_key.count; i++) {
		const struct scrape_series *series = builder->now->series[i];
		double value = row->ended ? NAN : scrape_value(builder->now, target, series);

		if (series->is_counter) {
			value -= scrape_value(builder->before, earlier, builder->series_before[i]);
			value = value >= 0 ? value / builder->seconds : NAN;
		}
		builder->current[i] = value;
	}
}

/* That of the part which was measured least. */
static double coverage(const struct builder *builder)
{
	double least = NAN;

	for (size_t i = 0; i < builder->now->series_by_key.count; i++)
		if (builder->running_times[i] && builder->current[i] > 0)
			least = fmin(least, current_value(builder, builder->running_times[i]) /
						    builder->current[i]);
	return least > 1 ? 1 : least;
}

static void fill_row(struct builder *builder, struct row *row, const struct row *past_row)
{
	const struct table *table = builder->table;
	const bool is_root_cgroup =
		strcmp(table->view->scope, "cgroup") == 0 && strcmp(row->name, "/") == 0;
	double values[N_FIGURES];

	builder->terms.is_work = table->view->is_work && !is_root_cgroup;
	take_rates(builder, row);
	for (size_t i = 0; i < N_FIGURES; i++)
		values[i] = NAN;
	for (size_t i = 0; i < table->n_columns; i++) {
		const struct column *column = &table->columns[i];
		float *trend = row->trends + i * table->depth;
		const size_t past = builder->past_columns[i];
		const size_t kept =
			past_row && past < builder->past->n_columns ? builder->past->depth : 0;

		if (column->figure)
			trend[0] = (float)(values[column->figure - figures] =
						   figure_value(column->figure, &builder->terms));
		else
			trend[0] = (float)(column->series ? current_value(builder, column->series)
							  : coverage(builder));
		for (size_t age = 1; age < table->depth; age++)
			trend[age] = age <= kept ? row_trend(builder->past, past_row, past)[age - 1]
						 : NAN;
	}
	for (size_t i = 0; i < N_FIGURES; i++)
		row->figures[i] = (float)values[i];
	if (is_busy(&builder->terms))
		row->diagnosis = diagnose(values);
}

static const char *short_cgroup_name(const char *path, struct arena *arena)
{
	struct cgroup_identity identity;

	cgroup_identify(path, &identity);
	if (identity.workload == WORKLOAD_VM)
		return arena_printf(arena, "vm %s", identity.vm);
	if (identity.kind == CGROUP_POD)
		return arena_printf(arena, "pod %s", identity.pod_uid);
	if (identity.kind == CGROUP_CONTAINER)
		return arena_printf(arena, "container %.12s", identity.container_id);
	return identity.kind == CGROUP_OTHER ? path : arena_strdup(arena, basename(path));
}

static bool name_row(struct row *row, const struct view *view, struct arena *arena)
{
	const char *const *labels = row->target->labels;

	if (strcmp(view->scope, "thread") == 0)
		row->name = arena_printf(arena, "%s (%s, tid %s)", labels[3], labels[0], labels[2]);
	else if (strcmp(view->scope, "pool") == 0)
		row->name = arena_printf(arena, "%s (%s)", labels[1], labels[0]);
	else if (view->is_work)
		row->name = labels[0];
	else if (labels[1])
		row->name = arena_printf(arena, "%s %s, %s %s", view->labels[0], labels[0],
					 view->labels[1], labels[1]);
	else
		row->name = labels[0] ? arena_printf(arena, "%s %s", view->labels[0], labels[0])
				      : "host";
	row->short_name = strcmp(view->scope, "cgroup") == 0 ? short_cgroup_name(row->name, arena)
							     : row->name;
	return row->short_name != NULL;
}

static int make_rows(struct table *table, const struct scrape_table *scraped, struct arena *arena)
{
	table->n_rows = scraped->targets_by_key.count;
	table->depth = MIN(MAX(TREND_VALUES / (table->n_rows * table->n_columns + 1), MIN_TREND),
			   MAX_TREND);
	table->rows = ARENA_NEW(arena, struct row, table->n_rows);
	for (size_t i = 0; table->rows && i < table->n_rows; i++) {
		struct row *row = &table->rows[i];

		row->target = scraped->targets[i];
		row->trends = ARENA_NEW(arena, float, table->n_columns * table->depth);
		if (!row->trends || !name_row(row, table->view, arena))
			return -ENOMEM;
	}
	return table->rows ? 0 : -ENOMEM;
}

/* The totals of a target that has ended linger, and only the status tells it from an idle one. */
static void mark_ended(struct frame *frame, size_t view, const json_t *status)
{
	CLEANUP(buffer_release) struct buffer key = {0};
	json_t *group;
	json_t *labels;
	size_t i;
	size_t j;

	json_array_foreach(json_object_get(status, "groups"), i, group)
	{
		if (strcmp(status_text(group, "scope"), views[view].scope) != 0)
			continue;
		json_array_foreach(json_object_get(group, "ended"), j, labels)
		{
			buffer_clear(&key);
			for (size_t n = 0; n < VIEW_MAX_LABELS && views[view].labels[n]; n++) {
				const char *value = status_text(labels, views[view].labels[n]);

				buffer_append(&key, value, strlen(value) + 1);
			}

			const struct row *row =
				buffer_text(&key)
					? frame_find_row(frame, view, key.data, key.length)
					: NULL;
			if (row)
				frame->tables[view].rows[row->target->index].ended =
					views[view].is_work ? "ended" : "offline";
		}
	}
}

/* Looks up once what every row needs. Returns 0 or -ENOMEM. */
static int match_series(struct builder *builder, struct arena *arena)
{
	const size_t n_series = builder->now->series_by_key.count;
	const struct table *table = builder->table;

	builder->series_before = arena_alloc(arena, n_series, sizeof(void *));
	builder->running_times = arena_alloc(arena, n_series, sizeof(void *));
	builder->past_columns = ARENA_NEW(arena, size_t, table->n_columns);
	builder->current = ARENA_NEW(arena, double, n_series);
	if (!builder->series_before || !builder->running_times || !builder->past_columns ||
	    !builder->current)
		return -ENOMEM;
	for (size_t i = 0; i < n_series; i++) {
		const struct scrape_series *series = builder->now->series[i];
		const char *running = arena_printf(arena, "running_seconds_total%s", series->rest);

		if (!running)
			return -ENOMEM;
		if (builder->before)
			builder->series_before[i] = series_of_key(builder->before, series->key);
		if (strcmp(series->name, "enabled_seconds") == 0)
			builder->running_times[i] = series_of_key(builder->now, running);
	}
	for (size_t i = 0; builder->past && i < table->n_columns; i++)
		builder->past_columns[i] =
			table_find_column(builder->past, table->columns[i].title);
	return 0;
}

static int build_table(struct frame *frame, size_t view, const json_t *status,
		       const struct frame *previous)
{
	CLEANUP(arena_release) struct arena scratch = {0};
	struct table *table = &frame->tables[view];
	struct builder builder = {
		.terms = {builder_rate, builder_gauge, false},
		.table = table,
		.now = &frame->scrape.tables[view],
		.before = frame->has_rates ? &previous->scrape.tables[view] : NULL,
		.past = previous ? &previous->tables[view] : NULL,
		.seconds = previous ? (double)(frame->time - previous->time) / NSEC_PER_SEC : NAN,
	};

	table->view = &views[view];
	if (table_choose_columns(table, builder.now, &frame->scrape.arena) < 0 ||
	    make_rows(table, builder.now, &frame->scrape.arena) < 0 ||
	    match_series(&builder, &scratch) < 0)
		return -ENOMEM;
	mark_ended(frame, view, status);
	for (struct row *row = table->rows; row < table->rows + table->n_rows; row++)
		fill_row(&builder, row,
			 previous ? frame_find_row(previous, view, row->target->key,
						   row->target->key_length)
				  : NULL);
	return 0;
}

int frame_new(char *metrics, const json_t *status, uint64_t time, const struct frame *previous,
	      struct frame **ret, struct error *error)
{
	CLEANUP(frame_releasep) struct frame *frame = calloc(1, sizeof(*frame));

	if (!frame)
		return error_no_memory(error);
	atomic_init(&frame->holders, 1);
	frame->time = time;

	const int r = scrape_parse(&frame->scrape, metrics, error);
	if (r < 0)
		return r;
	/* After a restart a total may be above its last value all the same. */
	frame->has_rates = previous && time > previous->time &&
			   previous->scrape.start_time == frame->scrape.start_time;
	for (size_t view = 0; view < N_VIEWS; view++)
		if (build_table(frame, view, status, previous) < 0)
			return error_no_memory(error);
	frame->n_notices = notices_write(&frame->scrape, status, frame->notices, MAX_NOTICES);
	*ret = STEAL(frame);
	return 0;
}

struct frame *frame_hold(struct frame *frame)
{
	atomic_fetch_add(&frame->holders, 1);
	return frame;
}

void frame_release(struct frame *frame)
{
	if (atomic_fetch_sub(&frame->holders, 1) > 1)
		return;
	scrape_release(&frame->scrape);
	free(frame);
}

const struct row *frame_find_row(const struct frame *frame, size_t view, const char *key,
				 size_t key_length)
{
	const struct scrape_target *target =
		map_get(&frame->scrape.tables[view].targets_by_key, key, key_length);

	return target ? &frame->tables[view].rows[target->index] : NULL;
}
