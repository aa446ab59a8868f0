#include "daemon/cli/stat/result.h"

#include <math.h>
#include <string.h>

#include "daemon/collect/status.h"
#include "lib/base/text.h"

#define NO_TURN "it got no turn on the PMU: count for longer, or count fewer events"

struct total {
	double value;
	double gain; /* since the last result */
};

struct reader {
	struct stat_result *result;
	const struct local_collector *local;
	struct stat_totals *totals;
	size_t line_capacity;
	size_t absence_capacity;
	bool only_basics;
	bool failed; /* memory ran out */
};

/* Where a series lies. Labels that all series of a run share say nothing, and are left out. */
struct place {
	const char *labels; /* the target's own, as a part's times have them too */
	const char *target;
	const char *by; /* the label that tells the counts of one family apart, or "" */
};

const char *stat_line_measure(const struct stat_line *line)
{
	const char *scope = text_after(line->metric, "pmcd_");

	return scope ? strchr(scope, '_') + 1 : "";
}

static const char *checked(struct reader *reader, const char *text)
{
	reader->failed |= !text;
	return text ?: "";
}

static struct total *total_of(struct reader *reader, const struct series *series)
{
	struct stat_totals *totals = reader->totals;
	const char *key = checked(reader, arena_printf(&reader->result->arena, "%s %s",
						       series->family->spec.name, series->labels));
	struct total *total = map_get(&totals->by_series, key, strlen(key));

	if (total)
		return total;
	total = ARENA_NEW(&totals->arena, struct total, 1);
	key = arena_strdup(&totals->arena, key);
	if (total && key && map_put(&totals->by_series, key, strlen(key), total) == 0)
		return total;
	reader->failed = true;
	return NULL;
}

static void update_totals(struct reader *reader)
{
	const struct family *family;

	TAILQ_FOREACH (family, &reader->local->store.families, link) {
		for (size_t i = 0; family->spec.type == FAMILY_COUNTER && i < family->n_series;
		     i++) {
			const struct series *series = family->series[i];
			struct total *total = series ? total_of(reader, series) : NULL;

			if (total)
				*total =
					(struct total){series->value, series->value - total->value};
		}
	}
}

/* A counter's gain or a gauge's value, in base units. */
static double value_of(struct reader *reader, const struct series *series)
{
	const struct family_spec *spec = &series->family->spec;
	const struct total *total = spec->type == FAMILY_COUNTER ? total_of(reader, series) : NULL;

	return (total ? total->gain : series->value) /
	       (spec->nanoseconds ? (double)NSEC_PER_SEC : 1);
}

/* The family's next series that is present, from *cursor = 0 on. */
static const struct series *next_series(const struct reader *reader, const struct family_spec *spec,
					size_t *cursor)
{
	const struct family *family;

	TAILQ_FOREACH (family, &reader->local->store.families, link) {
		if (!spec->name || family->spec.type != spec->type ||
		    strcmp(family->spec.name, spec->name) != 0)
			continue;
		while (*cursor < family->n_series) {
			const struct series *series = family->series[(*cursor)++];

			if (series && series->present)
				return series;
		}
	}
	return NULL;
}

static double value_at(struct reader *reader, const struct family_spec *spec, const char *labels)
{
	size_t cursor = 0;

	for (const struct series *series; (series = next_series(reader, spec, &cursor));)
		if (strcmp(series->labels, labels) == 0)
			return value_of(reader, series);
	return NAN;
}

static struct place place_of(struct reader *reader, const struct series *series, bool for_one_pmu)
{
	struct arena *arena = &reader->result->arena;
	struct place place = {"", "", ""};
	char *rest = arena_strdup(arena, series->labels);

	for (checked(reader, rest); rest && *rest;) {
		const char *name = strsep(&rest, LABEL_END);
		const char *value = strsep(&rest, LABEL_END);

		if (strcmp(name, "by") == 0) {
			place.by = value;
			continue;
		}
		if (!for_one_pmu || strcmp(name, "pmu") != 0)
			place.labels =
				checked(reader, arena_printf(arena, "%s%s" LABEL_END "%s" LABEL_END,
							     place.labels, name, value));
		if (strcmp(name, "process") != 0)
			place.target = checked(reader,
					       arena_printf(arena, "%s%s%s=%s", place.target,
							    *place.target ? " " : "", name, value));
	}
	return place;
}

/* Over every kind of core. NAN if the part was never enabled, as for a process that slept. */
static double part_coverage(struct reader *reader, const struct plan_group *group, size_t part,
			    const struct place *place)
{
	const struct plan_part *planned = &group->parts[part];
	double enabled = 0;
	double running = 0;

	for (size_t i = planned->first_of_set; i < planned->first_of_set + planned->n_core_types;
	     i++) {
		const char *labels =
			checked(reader, arena_printf(&reader->result->arena,
						     "%sgroup" LABEL_END "%s" LABEL_END
						     "part" LABEL_END "%zu" LABEL_END,
						     place->labels, group->config->name, i));

		enabled += fmax(value_at(reader, &group->enabled, labels), 0);
		running += fmax(value_at(reader, &group->running, labels), 0);
	}
	return enabled > 0 ? fmin(running / enabled, 1) : NAN;
}

static void add_absence(struct reader *reader, const char *name, struct availability why)
{
	struct stat_result *result = reader->result;
	const char *detail = checked(reader, arena_strdup(&result->arena, why.detail ?: ""));

	for (size_t i = 0; i < result->n_absences; i++)
		if (strcmp(result->absences[i].name, name) == 0)
			return;
	if (ARRAY_RESERVE(result->absences, reader->absence_capacity, result->n_absences + 1) < 0)
		reader->failed = true;
	else
		result->absences[result->n_absences++] =
			(struct stat_absence){name, reason_name(why.reason), detail};
}

/* Several groups may count one thing. What had no turn on the PMU is absent, and not zero. */
static void add_line(struct reader *reader, const struct stat_line *line)
{
	struct stat_result *result = reader->result;

	for (const struct stat_line *old = result->lines; old < result->lines + result->n_lines;
	     old++)
		if (strcmp(old->metric, line->metric) == 0 &&
		    strcmp(old->target, line->target) == 0 && strcmp(old->name, line->name) == 0)
			return;
	if (line->coverage == 0)
		add_absence(reader, line->name, (struct availability){REASON_STARVED, NO_TURN});
	else if (ARRAY_RESERVE(result->lines, reader->line_capacity, result->n_lines + 1) < 0)
		reader->failed = true;
	else
		result->lines[result->n_lines++] = *line;
}

static struct stat_line line_of(struct reader *reader, const struct series *series,
				const char *name, const struct place *place)
{
	const struct family_spec *spec = &series->family->spec;
	const bool is_counter = spec->type == FAMILY_COUNTER;
	const double value = value_of(reader, series);
	struct arena *arena = &reader->result->arena;

	return (struct stat_line){
		.name = name,
		.metric = checked(reader, arena_printf(arena, "%s%s", spec->name,
						       is_counter ? "_total" : "")),
		.target = place->target,
		.unit = spec->unit
				?: text_ends_with(spec->name, "_ratio") ? "ratio"
									: "",
		.value = value,
		.rate = is_counter ? value / reader->result->seconds : NAN,
		.coverage = NAN,
	};
}

/* Of several counts that fill one series, the one that gives IPC owns it, or else the first. */
static bool owns_series(const struct plan *plan, const struct plan_count *count)
{
	const struct plan_count *owner = NULL;

	for (const struct plan_group *group = plan->groups; group < plan->groups + plan->n_groups;
	     group++)
		for (const struct plan_count *other = group->counts;
		     other < group->counts + group->n_counts; other++)
			if (other->reason == REASON_NONE && other->family.name &&
			    strcmp(other->family.name, count->family.name) == 0 &&
			    strcmp(other->by ?: "", count->by ?: "") == 0 &&
			    (!owner || other->gives_ipc > owner->gives_ipc))
				owner = other;
	return owner == count;
}

static void read_count(struct reader *reader, const struct plan_group *group,
		       const struct plan_count *count)
{
	size_t cursor = 0;

	for (const struct series *series;
	     (series = next_series(reader, &count->family, &cursor));) {
		const struct place place = place_of(reader, series, false);
		struct stat_line line = line_of(reader, series, count->label, &place);

		if (strcmp(place.by, count->by ?: "") != 0)
			continue;
		line.stem = count->stem;
		for (size_t i = 0; i < count->n_uses; i++)
			line.coverage =
				fmin(line.coverage,
				     part_coverage(reader, group, count->uses[i].part, &place));
		add_line(reader, &line);
	}
}

/* On a hybrid CPU the metrics of all kinds of core share one family. */
static bool is_series_of(const struct series *series, const struct plan_metric *metric)
{
	const char *pmu = strstr(series->labels, "pmu" LABEL_END);
	const char *rest =
		metric->pmu && pmu ? text_after(pmu + strlen("pmu" LABEL_END), metric->pmu) : NULL;

	return !metric->pmu || (rest && text_after(rest, LABEL_END));
}

static bool is_over_vendor_threshold(struct reader *reader, const struct plan_group *group,
				     size_t metric, const char *labels)
{
	double *values = ARENA_NEW(&reader->result->arena, double, group->n_metrics);

	reader->failed |= !values;
	for (size_t i = 0; values && i < group->n_metrics; i++)
		values[i] = value_at(reader, &group->metrics[i].last, labels);
	return values && plan_over_threshold(group, metric, values);
}

static void read_formula(struct reader *reader, const struct plan_group *group, size_t index)
{
	const struct plan_metric *metric = &group->metrics[index];
	size_t cursor = 0;

	for (const struct series *series; (series = next_series(reader, &metric->last, &cursor));) {
		if (!is_series_of(series, metric))
			continue;

		const struct place place = place_of(reader, series, metric->pmu);
		struct stat_line line = line_of(reader, series, metric->name, &place);

		line.is_formula = true;
		line.stem = !metric->vendor && metric->formula->n_terms > 0
				    ? metric->formula->terms[0]
				    : NULL;
		line.figure = figure_of_gauge(stat_line_measure(&line));
		line.vendor = metric->vendor;
		if (metric->vendor && metric->vendor->threshold)
			line.over_threshold =
				is_over_vendor_threshold(reader, group, index, series->labels);
		for (size_t i = 0; i < group->n_parts; i++)
			if (plan_part_adds_to(&group->parts[i], metric))
				line.coverage = fmin(line.coverage,
						     part_coverage(reader, group, i, &place));
		add_line(reader, &line);
	}
}

static bool is_basic(size_t group, const struct plan_count *count)
{
	return group == 0 || strcmp(count->label, "cycles") == 0 ||
	       strcmp(count->label, "instructions") == 0;
}

static void read_group(struct reader *reader, const struct plan *plan, size_t index)
{
	const struct collector *collector = reader->local->collector;
	const struct plan_group *group = &plan->groups[index];

	for (size_t i = 0; i < group->n_counts; i++) {
		const struct plan_count *count = &group->counts[i];
		const struct availability status = collector_count_status(collector, index, i);

		if (count->reason == REASON_NONE && count->family.name && owns_series(plan, count))
			read_count(reader, group, count);
		if (status.reason != REASON_NONE && !count->superseded &&
		    (!reader->only_basics || is_basic(index, count) ||
		     status.reason == REASON_STARVED))
			add_absence(reader, count->label, status);
	}
	for (size_t i = 0; i < group->n_metrics; i++) {
		const struct plan_metric *metric = &group->metrics[i];

		if (metric->reason == REASON_NONE)
			read_formula(reader, group, i);
		else if (metric->own_reason && !reader->only_basics)
			add_absence(reader, metric->name,
				    (struct availability){metric->reason, metric->detail});
	}
}

int stat_result_take(struct stat_result *result, const struct local_collector *local,
		     struct stat_totals *totals, bool only_basics)
{
	const struct plan *plan = collector_plan(local->collector);
	struct reader reader = {
		.result = result, .local = local, .totals = totals, .only_basics = only_basics};

	update_totals(&reader);
	for (size_t i = 0; i < plan->n_groups; i++)
		read_group(&reader, plan, i);
	return reader.failed ? -ENOMEM : 0;
}

void stat_result_release(struct stat_result *result)
{
	free(result->absences);
	free(result->lines);
	arena_release(&result->arena);
}

void stat_totals_release(struct stat_totals *totals)
{
	map_release(&totals->by_series);
	arena_release(&totals->arena);
}
