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

/* The labels follow it, then its groups if they are new, and then a histogram's buckets. */
struct series_record {
	double value;
	uint32_t labels_length : 31;
	uint32_t has_new_groups : 1; /* they are not those of the series before it */
} __attribute__((packed));

struct value_place {
	const double *value;
	size_t offset; /* in `live` */
};

static size_t buckets_size(const struct family_spec *spec)
{
	return spec->type == FAMILY_HISTOGRAM ? (spec->n_bounds + 1) * sizeof(uint64_t) : 0;
}

/* Returns whether they have changed. */
static bool name_groups(struct group_names *names, const struct series *series)
{
	const struct buffer last = names->last;

	buffer_clear(&names->next);
	if (series->claims)
		series->family->store->name_groups(series, &names->next);
	if (!names->next.failed && names->next.length == last.length &&
	    (last.length == 0 || memcmp(names->next.data, last.data, last.length) == 0))
		return false;
	names->last = names->next;
	names->next = last;
	return true;
}

static void put_series(struct buffer *out, struct buffer *places, const struct series *series,
		       struct group_names *groups)
{
	const struct series_record record = {series->value, series->labels_length,
					     name_groups(groups, series)};
	const size_t size = sizeof(record) + series->labels_length + 1;
	char *at = buffer_reserve(out, size);

	if (!at)
		return;
	memcpy(mempcpy(at, &record, sizeof(record)), series->labels, series->labels_length + 1);
	if (places)
		buffer_append(places, &(struct value_place){&series->value, out->length},
			      sizeof(struct value_place));
	out->length += size;
	if (record.has_new_groups) {
		record_put_text(out, buffer_text(&groups->last));
		out->failed |= groups->last.failed;
	}
	if (series->buckets)
		record_put_array(out, series->buckets, buckets_size(&series->family->spec));
}

/* Where a family that is being written lies. */
struct family_place {
	struct family_record record;
	size_t start;
	size_t series_start;
};

static struct family_place begin_family(struct buffer *out, const struct family_spec *spec)
{
	struct family_place place = {
		.record = {0, (uint32_t)spec->n_bounds, (uint16_t)spec->type, spec->nanoseconds,
			   spec->steady},
		.start = out->length,
	};

	buffer_append(out, &place.record, sizeof(place.record));
	record_put_text(out, spec->name);
	record_put_text(out, spec->help);
	record_put_text(out, spec->unit);
	record_put_array(out, spec->bounds, spec->n_bounds * sizeof(double));
	place.series_start = out->length;
	return place;
}

/* One with no series is taken back. */
static void end_family(struct buffer *out, struct family_place *place)
{
	place->record.series_size = (uint32_t)(out->length - place->series_start);
	if (place->record.series_size > 0)
		memcpy(out->data + place->start, &place->record, sizeof(place->record));
	else
		out->length = place->start;
}

static void put_family(struct buffer *out, struct buffer *places, const struct family *family,
		       struct group_names *groups)
{
	struct family_place place = begin_family(out, &family->spec);

	buffer_clear(&groups->last);
	for (size_t i = 0; i < family->n_series; i++)
		if (family->series[i] && family->series[i]->present)
			put_series(out, places, family->series[i], groups);
	end_family(out, &place);
}

static void start_over(struct buffer *buffer)
{
	if (buffer_is_oversized(buffer, buffer->length))
		buffer_release(buffer);
	buffer_clear(buffer);
}

static void put_families(struct buffer *out, struct buffer *places, const struct store *store,
			 bool steady, struct group_names *groups)
{
	const struct family *family;

	start_over(out);
	TAILQ_FOREACH (family, &store->families, link)
		if (family->spec.steady == steady)
			put_family(out, places, family, groups);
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
		put_families(&snapshot->steady, NULL, store, true, &snapshot->groups);
	if (failed || snapshot->layout_version != store->layout_version) {
		start_over(&snapshot->value_places);
		put_families(&snapshot->live, &snapshot->value_places, store, false,
			     &snapshot->groups);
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
	buffer_release(&snapshot->groups.last);
	buffer_release(&snapshot->groups.next);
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
	ret->groups = "";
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
	if (record.has_new_groups)
		family->groups = record_take_text(&family->series);
	ret->groups = family->groups;
	ret->buckets = record_take_array(&family->series, buckets_size(&family->spec));
	return family->series.at != NULL;
}

static void filter_families(const struct buffer *records, series_filter *keep, const void *data,
			    struct buffer *out)
{
	struct record_reader reader = record_read(records);
	struct snapshot_family family;
	struct snapshot_series series;

	while (snapshot_next_family(&reader, &family)) {
		struct family_place place = begin_family(out, &family.spec);

		while (snapshot_next_series(&family, &series)) {
			const struct series_record record = {
				.value = series.value,
				.labels_length = (uint32_t)series.labels_length};

			if (!keep(&series, data))
				continue;
			buffer_append(out, &record, sizeof(record));
			buffer_append(out, series.labels, series.labels_length + 1);
			record_put_array(out, series.buckets, buckets_size(&family.spec));
		}
		end_family(out, &place);
	}
}

int snapshot_filter(const struct snapshot *snapshot, series_filter *keep, const void *data,
		    struct snapshot *ret)
{
	filter_families(&snapshot->live, keep, data, &ret->live);
	filter_families(&snapshot->steady, keep, data, &ret->live);
	return ret->live.failed ? -ENOMEM : 0;
}
