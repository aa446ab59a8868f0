#include "daemon/metrics/snapshot.h"

#include <errno.h>

#include "daemon/metrics/series.h"

/* The name, help, unit and bounds follow it, and then the series. */
struct family_record {
	uint32_t series_size;
	uint32_t n_bounds;
	uint16_t type;
	uint8_t nanoseconds;
	uint8_t steady;
};

/* The labels follow it, and then a histogram's buckets. */
struct series_record {
	double value;
	uint32_t labels_length;
} __attribute__((packed));

struct value_place {
	const double *value;
	size_t offset; /* in `live` */
};

static size_t buckets_size(const struct family_spec *spec)
{
	return spec->type == FAMILY_HISTOGRAM ? (spec->n_bounds + 1) * sizeof(uint64_t) : 0;
}

static void put_series(struct buffer *out, struct buffer *places, const struct series *series)
{
	const struct series_record record = {series->value, series->labels_length};
	const size_t size = sizeof(record) + series->labels_length + 1;
	char *at = buffer_reserve(out, size);

	if (!at)
		return;
	memcpy(mempcpy(at, &record, sizeof(record)), series->labels, series->labels_length + 1);
	if (places)
		buffer_append(places, &(struct value_place){&series->value, out->length},
			      sizeof(struct value_place));
	out->length += size;
	if (series->buckets)
		record_put_array(out, series->buckets, buckets_size(&series->family->spec));
}

static void put_family(struct buffer *out, struct buffer *places, const struct family *family)
{
	const struct family_spec *spec = &family->spec;
	struct family_record record = {0, (uint32_t)spec->n_bounds, (uint16_t)spec->type,
				       spec->nanoseconds, spec->steady};
	const size_t start = out->length;

	buffer_append(out, &record, sizeof(record));
	record_put_text(out, spec->name);
	record_put_text(out, spec->help);
	record_put_text(out, spec->unit);
	record_put_array(out, spec->bounds, spec->n_bounds * sizeof(double));

	const size_t series_start = out->length;
	for (size_t i = 0; i < family->n_series; i++)
		if (family->series[i] && family->series[i]->present)
			put_series(out, places, family->series[i]);
	record.series_size = (uint32_t)(out->length - series_start);
	if (record.series_size > 0)
		memcpy(out->data + start, &record, sizeof(record));
	else
		out->length = start;
}

static void start_over(struct buffer *buffer)
{
	if (buffer_is_oversized(buffer, buffer->length))
		buffer_release(buffer);
	buffer_clear(buffer);
}

static void put_families(struct buffer *out, struct buffer *places, const struct store *store,
			 bool steady)
{
	const struct family *family;

	start_over(out);
	TAILQ_FOREACH (family, &store->families, link)
		if (family->spec.steady == steady)
			put_family(out, places, family);
}

static void copy_values(struct snapshot *snapshot)
{
	const struct value_place *places = (const void *)snapshot->value_places.data;

	for (size_t i = 0; i < snapshot->value_places.length / sizeof(*places); i++)
		memcpy(snapshot->live.data + places[i].offset, places[i].value, sizeof(double));
}

static bool has_failed(const struct snapshot *snapshot)
{
	return snapshot->live.failed || snapshot->steady.failed || snapshot->value_places.failed;
}

int snapshot_take(struct snapshot *snapshot, const struct store *store)
{
	const bool failed = has_failed(snapshot);

	if (failed || snapshot->steady_version != store->steady_version)
		put_families(&snapshot->steady, NULL, store, true);
	if (failed || snapshot->layout_version != store->layout_version) {
		start_over(&snapshot->value_places);
		put_families(&snapshot->live, &snapshot->value_places, store, false);
	} else {
		copy_values(snapshot);
	}
	snapshot->steady_version = store->steady_version;
	snapshot->layout_version = store->layout_version;
	return has_failed(snapshot) ? -ENOMEM : 0;
}

void snapshot_release(struct snapshot *snapshot)
{
	buffer_release(&snapshot->live);
	buffer_release(&snapshot->steady);
	buffer_release(&snapshot->value_places);
	*snapshot = (struct snapshot){0};
}

bool snapshot_next_family(struct record_reader *reader, struct snapshot_family *ret)
{
	struct family_spec *spec = &ret->spec;
	struct family_record record;

	if (!record_copy(reader, &record, sizeof(record)))
		return false;
	*spec = (struct family_spec){.type = record.type,
				     .nanoseconds = record.nanoseconds,
				     .steady = record.steady,
				     .n_bounds = record.n_bounds};
	spec->name = record_take_text(reader);
	spec->help = record_take_text(reader);
	spec->unit = record_take_text(reader);
	if (spec->unit && !*spec->unit)
		spec->unit = NULL;
	spec->bounds = record_take_array(reader, spec->n_bounds * sizeof(double));
	ret->series.at = record_take(reader, record.series_size);
	ret->series.end = reader->at;
	return ret->series.at != NULL;
}

bool snapshot_next_series(struct snapshot_family *family, struct snapshot_series *ret)
{
	struct series_record record;

	if (!record_copy(&family->series, &record, sizeof(record)))
		return false;
	ret->value = record.value;
	ret->labels_length = record.labels_length;
	ret->labels = record_take(&family->series, ret->labels_length + 1);
	ret->buckets = record_take_array(&family->series, buckets_size(&family->spec));
	return family->series.at != NULL;
}
