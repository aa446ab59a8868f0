/* A group's `metrics`, `vendor_metrics` and `histograms`. */

#include <string.h>

#include "daemon/config/loader.h"

enum {
	MAX_BOUNDS = 64,
};

int read_formula(struct loader *loader, const struct yaml_field *field, struct formula *ret)
{
	const char *text = NULL;
	struct error cause;
	size_t offset = 0;

	int r = yaml_text(field, &text, loader->error);
	if (r < 0)
		return r;
	r = formula_parse(text, loader->arena, ret, &offset, &cause);
	if (r == -EINVAL)
		return config_fail(loader->error, &field->value->origin,
				   "at character %zu of \"%.100s\": %s", offset + 1, text,
				   cause.text);
	return r < 0 ? error_no_memory(loader->error) : 0;
}

/* Reads a key of `metrics` or `histograms`. Two that differ only in letter case are the same. */
static int read_new_name(struct loader *loader, const struct yaml_node *key, struct map *seen,
			 const char **ret)
{
	const int r = read_name(loader, &(struct yaml_field){"a name", key, key}, ret);

	if (r < 0)
		return r;

	const struct yaml_node *first = map_get(seen, *ret, strlen(*ret));
	if (first)
		return config_fail(loader->error, &key->origin,
				   "the key \"%s\" is repeated: it is also on line %u", *ret,
				   first->origin.line);
	if (++loader->n_metrics > CONFIG_MAX_METRICS)
		return config_fail(loader->error, &key->origin,
				   "more than %d formulas and histograms", CONFIG_MAX_METRICS);
	return map_put(seen, *ret, strlen(*ret), (void *)key) < 0 ? error_no_memory(loader->error)
								  : 0;
}

static int read_metric(struct loader *loader, const struct yaml_pair *pair,
		       struct config_metric *metric)
{
	static const char *const keys[] = {"formula", "help", "take_turns"};
	struct yaml_field fields[ARRAY_SIZE(keys)] = {{metric->name, pair->key, pair->value}};
	int r = 0;

	if (pair->value->kind == NODE_MAPPING)
		r = yaml_fields(pair->value, "a metric", YAML_WORDS("key", keys), fields,
				loader->error);
	if (r < 0)
		return r;
	if (!fields[0].value)
		return config_fail(loader->error, &pair->key->origin,
				   "the metric %s needs a formula", metric->name);
	metric->origin = loader_origin(loader, fields[0].value);
	r = read_formula(loader, &fields[0], &metric->formula)
		    ?: read_help(loader, &fields[1], &metric->help)
 ?: yaml_bool(&fields[2], &metric->take_turns, loader->error);
	if (r == 0 && metric->formula.n_terms == 0)
		return config_fail(loader->error, &fields[0].value->origin,
				   "the formula of %s uses no event", metric->name);
	return r;
}

int read_metrics(struct loader *loader, const struct yaml_field *field, struct config_group *group)
{
	CLEANUP(map_release) struct map seen = {0};
	const struct yaml_pair *pairs = NULL;
	int r = yaml_pairs(field, &pairs, &group->n_metrics, loader->error);

	if (r < 0)
		return r;

	struct config_metric *metrics = LOADER_NEW(loader, struct config_metric, group->n_metrics);
	if (!metrics)
		return -ENOMEM;
	for (size_t i = 0; i < group->n_metrics && r == 0; i++)
		r = read_new_name(loader, pairs[i].key, &seen, &metrics[i].name)
			    ?: read_metric(loader, &pairs[i], &metrics[i]);
	group->metrics = metrics;
	return r;
}

int read_vendor_metrics(struct loader *loader, const struct yaml_field *field,
			struct config_group *group)
{
	const int r = yaml_strings(field, loader->arena, &group->vendor_metrics, loader->error);

	if (r < 0 || !field->value)
		return r;
	group->vendor_metrics_origin = loader_origin(loader, field->value);
	loader->n_metrics += group->vendor_metrics.count;
	if (loader->n_metrics > CONFIG_MAX_METRICS)
		return config_fail(loader->error, &field->value->origin,
				   "more than %d formulas and histograms", CONFIG_MAX_METRICS);
	for (size_t i = 0; i < group->vendor_metrics.count; i++)
		if (strlen(group->vendor_metrics.items[i]) > CONFIG_MAX_NAME)
			return config_fail(loader->error, &field->value->origin,
					   "a name is at most %d characters long", CONFIG_MAX_NAME);
	return 0;
}

static int read_histogram(struct loader *loader, const struct yaml_pair *pair,
			  struct config_histogram *histogram)
{
	const struct yaml_field field = {"a bucket's bound", pair->key, pair->value};
	struct yaml_list list = {0};
	int r = yaml_list(&field, &loader->scratch, &list, loader->error);

	if (r < 0)
		return r;
	if (list.count == 0 || list.count > MAX_BOUNDS)
		return config_fail(loader->error, &pair->key->origin,
				   "a histogram takes from 1 to %d bounds", MAX_BOUNDS);

	double *bounds = LOADER_NEW(loader, double, list.count);
	if (!bounds)
		return -ENOMEM;
	for (size_t i = 0; i < list.count && r == 0; i++) {
		r = yaml_number(&list.items[i], &bounds[i], loader->error);
		if (r == 0 && i > 0 && bounds[i] <= bounds[i - 1])
			r = config_fail(loader->error, &list.items[i].value->origin,
					"each bound must be above the one before it");
	}
	histogram->bounds = bounds;
	histogram->n_bounds = list.count;
	histogram->origin = loader_origin(loader, pair->key);
	return r;
}

int read_histograms(struct loader *loader, const struct yaml_field *field,
		    struct config_group *group)
{
	CLEANUP(map_release) struct map seen = {0};
	const struct yaml_pair *pairs = NULL;
	int r = yaml_pairs(field, &pairs, &group->n_histograms, loader->error);

	if (r < 0)
		return r;

	struct config_histogram *histograms =
		LOADER_NEW(loader, struct config_histogram, group->n_histograms);
	if (!histograms)
		return -ENOMEM;
	for (size_t i = 0; i < group->n_histograms && r == 0; i++)
		r = read_new_name(loader, pairs[i].key, &seen, &histograms[i].name)
			    ?: read_histogram(loader, &pairs[i], &histograms[i]);
	group->histograms = histograms;
	return r;
}
