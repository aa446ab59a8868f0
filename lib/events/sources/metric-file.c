#include "lib/events/sources/metric-file.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "lib/base/text.h"
#include "lib/events/sources/records.h"

enum {
	MAX_NAME = 256,
	MAX_LEVEL = 9,
	MAX_METRICS = 10000,
};

struct reading_metrics {
	struct metric_table *table;
	const char *path;
};

/* Names are kept in lower case. Returns the key's length. */
static size_t make_key(const char *name, char key[MAX_NAME])
{
	size_t length = 0;

	for (; name[length] && length < MAX_NAME; length++)
		key[length] = (char)tolower((unsigned char)name[length]);
	return length;
}

static void *get(const struct map *map, const char *name)
{
	char key[MAX_NAME];

	return map_get(map, key, make_key(name, key));
}

static int put(struct metric_table *table, struct map *map, const char *name, void *value)
{
	char key[MAX_NAME];
	const size_t length = make_key(name, key);
	const char *copy = arena_strndup(&table->arena, key, length);

	return copy && value ? map_put(map, copy, length, value) : -ENOMEM;
}

static bool is_in_group(const char *groups, const char *group)
{
	const size_t length = strlen(group);

	for (; *groups; groups += *groups == ';') {
		const size_t own = strcspn(groups, ";");

		if (own == length && strncasecmp(groups, group, length) == 0)
			return true;
		groups += own;
	}
	return false;
}

static unsigned level_of(const char *groups)
{
	char intel[] = "TopdownL?";
	char amd[] = "PipelineL?";

	for (unsigned level = 1; level <= MAX_LEVEL; level++) {
		intel[sizeof(intel) - 2] = amd[sizeof(amd) - 2] = (char)('0' + level);
		if (is_in_group(groups, intel) || is_in_group(groups, amd))
			return level;
	}
	return 0;
}

static bool same_pmu(const char *a, const char *b)
{
	return strcmp(a ?: "", b ?: "") == 0;
}

static int add_latency(struct metric_table *table, const struct record *record)
{
	const json_t *mean = record_field(record, "RetirementLatencyMean");
	const char *event = record_text(record, "EventName");
	const double cycles = json_number_value(mean);

	if (!json_is_number(mean) || get(&table->latencies, event))
		return 0;
	return put(table, &table->latencies, event,
		   arena_copy(&table->arena, &cycles, 1, sizeof(cycles)));
}

static bool copy_texts(struct arena *arena, const struct record *record, struct file_metric *metric)
{
	const struct {
		const char *key;
		const char **to;
	} fields[] = {
		{"MetricName", &metric->name},
		{"MetricExpr", &metric->formula},
		{"BriefDescription", &metric->description},
		{"MetricGroup", &metric->groups},
		{"ScaleUnit", &metric->scale_unit},
		{"MetricThreshold", &metric->threshold},
		{"MetricConstraint", &metric->constraint},
		{"Unit", &metric->pmu},
	};

	for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
		*fields[i].to = arena_strdup(arena, record_text(record, fields[i].key));
		if (!*fields[i].to)
			return false;
	}
	return true;
}

static int add_record(struct record *record, void *data)
{
	const struct reading_metrics *reading = data;
	struct metric_table *table = reading->table;

	if (!*record_text(record, "MetricName") || table->count == MAX_METRICS)
		return add_latency(table, record);

	struct file_metric *metric = ARENA_NEW(&table->arena, struct file_metric, 1);
	if (!metric || !copy_texts(&table->arena, record, metric))
		return -ENOMEM;
	if (!text_after(metric->pmu, "cpu_"))
		metric->pmu = NULL;
	metric->path = reading->path;
	metric->level = level_of(metric->groups);
	metric->same_name = get(&table->by_name, metric->name);
	for (const struct file_metric *other = metric->same_name; other; other = other->same_name)
		if (!other->pmu || same_pmu(other->pmu, metric->pmu))
			return 0;
	if (put(table, &table->by_name, metric->name, metric) < 0)
		return -ENOMEM;
	*(table->last ? &table->last->next : &table->first) = metric;
	table->last = metric;
	table->count++;
	return 0;
}

static bool mentions_metrics(const char *text)
{
	return strstr(text, "\"MetricName\"") || strstr(text, "\"RetirementLatencyMean\"");
}

int metric_table_read(struct metric_table *table, const struct mapped_file *file,
		      struct error *error)
{
	struct reading_metrics reading = {table, arena_strdup(&table->arena, file->path)};

	if (!reading.path)
		return error_no_memory(error);
	return records_each(file, file->metrics ? NULL : mentions_metrics, add_record, &reading,
			    error);
}

const struct file_metric *metric_table_find(const struct metric_table *table, const char *name,
					    const char *pmu)
{
	const struct file_metric *found = NULL;

	for (const struct file_metric *metric = get(&table->by_name, name); metric;
	     metric = metric->same_name)
		if (same_pmu(metric->pmu, pmu) || (!metric->pmu && !found))
			found = metric;
	return found;
}

/* The children of X are in the group X_group. */
static const struct file_metric *find_parent(const struct metric_table *table,
					     const struct file_metric *child)
{
	char name[MAX_NAME];

	for (const char *group = child->groups; *group; group += *group == ';') {
		const size_t length = strcspn(group, ";");

		snprintf(name, sizeof(name), "%.*s", (int)length, group);
		group += length;
		if (!text_ends_with(name, "_group"))
			continue;
		name[strlen(name) - strlen("_group")] = '\0';

		const struct file_metric *parent = metric_table_find(table, name, child->pmu);
		if (parent && parent->level > 0 && parent->level < child->level)
			return parent;
	}
	return NULL;
}

void metric_table_link(struct metric_table *table)
{
	for (struct file_metric *metric = table->first; metric; metric = metric->next)
		metric->parent = find_parent(table, metric);
}

const double *metric_table_latency(const struct metric_table *table, const char *event)
{
	return get(&table->latencies, event);
}

bool metric_is_selected(const struct file_metric *metric, const char *word)
{
	char level[16];

	snprintf(level, sizeof(level), "TopdownL%u", metric->level);
	if (metric->level > 0 && (strcasecmp(word, level) == 0 || strcasecmp(word, "Topdown") == 0))
		return true;
	return strcasecmp(word, metric->name) == 0 || is_in_group(metric->groups, word);
}

static const struct file_metric **order_children(const struct metric_table *table,
						 const struct file_metric *parent,
						 const struct file_metric **to)
{
	for (const struct file_metric *metric = table->first; metric; metric = metric->next) {
		if (metric->level > 0 && metric->parent == parent) {
			*to++ = metric;
			to = order_children(table, metric, to);
		}
	}
	return to;
}

void metric_table_order(const struct metric_table *table, const struct file_metric **ret)
{
	ret = order_children(table, NULL, ret);
	for (const struct file_metric *metric = table->first; metric; metric = metric->next)
		if (metric->level == 0)
			*ret++ = metric;
}

void metric_table_release(struct metric_table *table)
{
	map_release(&table->by_name);
	map_release(&table->latencies);
	arena_release(&table->arena);
	*table = (struct metric_table){0};
}
