#include "daemon/metrics/series.h"

#include <string.h>

void store_init(struct store *store)
{
	*store = (struct store){0};
	TAILQ_INIT(&store->families);
}

void store_release(struct store *store)
{
	map_release(&store->by_key);
}

static void family_compact(struct family *family)
{
	size_t kept = 0;

	for (size_t i = 0; i < family->n_series; i++) {
		struct series *series = family->series[i];

		if (!series)
			continue;
		series->index = (uint32_t)kept;
		family->series[kept++] = series;
	}
	family->n_series = kept;
	family->n_holes = 0;
}

static void family_free(struct family *family)
{
	map_release(&family->by_labels);
	free(family->series);
	free(family->help);
	free(family);
}

static void family_drop_if_empty(struct family *family)
{
	if (family->by_labels.count > 0)
		return;
	map_remove(&family->store->by_key, &family->key, sizeof(family->key));
	TAILQ_REMOVE(&family->store->families, family, link);
	family_free(family);
}

/*
 * A reload may give a name another type or other buckets. That is another family, and the two
 * exist together only while the reload is applied.
 */
static uint64_t family_key(const struct family_spec *spec)
{
	const uint64_t shape = (uint64_t)spec->type << 1 | spec->nanoseconds;

	return hash_bytes(hash_bytes(shape, spec->name, strlen(spec->name)), spec->bounds,
			  spec->n_bounds * sizeof(double));
}

static const char *copy_text(char **room, const char *text)
{
	char *copy = *room;

	*room = stpcpy(copy, text) + 1;
	return copy;
}

/* NULL when out of memory. */
static char *copy_help(const char *text)
{
	CLEANUP(buffer_release) struct buffer help = {0};

	metric_text_append(&help, text);
	return buffer_text(&help) ? strdup(help.data) : NULL;
}

static struct family *family_new(const struct family_spec *spec)
{
	CLEANUP(freep) char *help = copy_help(spec->help);

	if (!help)
		return NULL;

	const size_t bounds_size = spec->n_bounds * sizeof(double);
	const size_t text_size = strlen(spec->name) + 1 + (spec->unit ? strlen(spec->unit) + 1 : 0);
	struct family *family = calloc(1, sizeof(*family) + bounds_size + text_size);

	if (!family)
		return NULL;

	char *room = (char *)(family + 1);
	family->spec = *spec;
	if (bounds_size > 0)
		family->spec.bounds = memcpy(room, spec->bounds, bounds_size);
	room += bounds_size;
	family->spec.name = copy_text(&room, spec->name);
	family->spec.help = family->help = STEAL(help);
	if (spec->unit)
		family->spec.unit = copy_text(&room, spec->unit);
	return family;
}

static struct family *family_get(struct store *store, const struct family_spec *spec)
{
	const uint64_t key = family_key(spec);
	struct family *family = map_get(&store->by_key, &key, sizeof(key));

	if (family)
		return family;
	family = family_new(spec);
	if (!family)
		return NULL;
	family->store = store;
	family->key = key;
	if (map_put(&store->by_key, &family->key, sizeof(key), family) < 0) {
		family_free(family);
		return NULL;
	}
	TAILQ_INSERT_TAIL(&store->families, family, link);
	return family;
}

void store_renew_help(struct store *store, const struct family_spec *spec)
{
	const uint64_t key = spec->name ? family_key(spec) : 0;
	struct family *family = map_get(&store->by_key, &key, sizeof(key));
	char *help = family && strcmp(family->help, spec->help) != 0 ? copy_help(spec->help) : NULL;

	if (!help)
		return;
	free(family->help);
	family->spec.help = family->help = help;
	store->layout_version++;
	store->steady_version++;
}

static struct series *series_new(struct family *family, const char *labels, size_t length)
{
	const bool histogram = family->spec.type == FAMILY_HISTOGRAM;
	const size_t buckets_size = histogram ? (family->spec.n_bounds + 1) * sizeof(uint64_t) : 0;

	if (ARRAY_RESERVE(family->series, family->capacity, family->n_series + 1) < 0)
		return NULL;

	struct series *series = calloc(1, sizeof(*series) + buckets_size + length + 1);
	if (!series)
		return NULL;
	if (histogram)
		series->buckets = (uint64_t *)(series + 1);
	series->labels = memcpy((char *)(series + 1) + buckets_size, labels, length + 1);
	series->labels_length = (uint32_t)length;
	if (map_put(&family->by_labels, series->labels, length, series) < 0) {
		free(series);
		return NULL;
	}
	series->family = family;
	series->index = (uint32_t)family->n_series;
	family->series[family->n_series++] = series;
	family->store->n_series++;
	return series;
}

struct series *series_hold(struct store *store, const struct family_spec *spec, const char *labels)
{
	struct family *family = family_get(store, spec);

	if (!family)
		return NULL;

	const size_t length = strlen(labels);
	struct series *series = map_get(&family->by_labels, labels, length);
	if (!series)
		series = series_new(family, labels, length);
	if (!series) {
		family_drop_if_empty(family);
		return NULL;
	}
	series->holders++;
	return series;
}

void series_release(struct series *series)
{
	if (!series || --series->holders > 0)
		return;

	struct family *family = series->family;
	series_hide(series);
	map_remove(&family->by_labels, series->labels, series->labels_length);
	family->series[series->index] = NULL;
	family->store->n_series--;
	free(series);

	if (++family->n_holes > family->n_series / 2)
		family_compact(family);
	family_drop_if_empty(family);
}

static void note_change(const struct series *series)
{
	series->family->store->steady_version += series->family->spec.steady;
}

void series_write(struct series *series, double value, bool present)
{
	if (series->present != present || (present && series->value != value))
		note_change(series);
	if (series->present != present)
		series->family->store->layout_version++;
	series->value = value;
	series->present = present;
}

void series_note_groups(const struct series *series)
{
	if (!series->present)
		return;
	note_change(series);
	series->family->store->layout_version++;
}

void series_observe(struct series *series, double value)
{
	const struct family_spec *spec = &series->family->spec;
	size_t bucket = 0;

	while (bucket < spec->n_bounds && value > spec->bounds[bucket])
		bucket++;
	note_change(series);
	series->family->store->layout_version++;
	series->buckets[bucket]++;
	series->value += value;
	series->present = true;
}
