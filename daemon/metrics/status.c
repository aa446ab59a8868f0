#include "daemon/metrics/status.h"

/* The texts follow it, and then the parts. */
struct row_record {
	uint16_t available;
	uint16_t is_formula;
	uint32_t n_parts;
};

/* The texts come before it. */
struct group_record {
	uint32_t matches_nothing;
	uint32_t n_rows;
	uint32_t n_ended;
};

void status_put_daemon(struct buffer *out, const struct status_daemon *daemon)
{
	record_put_text(out, daemon->reload_error);
}

bool status_next_daemon(struct record_reader *reader, struct status_daemon *ret)
{
	ret->reload_error = record_take_text(reader);
	return ret->reload_error != NULL;
}

void status_put_group(struct buffer *out, const struct status_group *group)
{
	const struct group_record record = {group->matches_nothing, (uint32_t)group->n_rows,
					    (uint32_t)group->n_ended};

	record_put_text(out, group->name);
	record_put_text(out, group->scope);
	record_put_text(out, group->note);
	buffer_append(out, &record, sizeof(record));
}

bool status_next_group(struct record_reader *reader, struct status_group *ret)
{
	struct group_record record;

	ret->name = record_take_text(reader);
	ret->scope = record_take_text(reader);
	ret->note = record_take_text(reader);
	if (!record_copy(reader, &record, sizeof(record)))
		return false;
	ret->matches_nothing = record.matches_nothing;
	ret->n_rows = record.n_rows;
	ret->n_ended = record.n_ended;
	return true;
}

void status_put_row(struct buffer *out, const struct status_row *row)
{
	const struct row_record record = {row->available, row->is_formula, (uint32_t)row->n_parts};
	const char *const texts[] = {row->name,   row->help, row->family, row->reason,
				     row->detail, row->stem, row->unit,   row->route};

	buffer_append(out, &record, sizeof(record));
	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		record_put_text(out, texts[i]);
	record_put_array(out, row->parts, row->n_parts * sizeof(*row->parts));
}

bool status_next_row(struct record_reader *reader, struct status_row *ret)
{
	const char **const texts[] = {&ret->name,   &ret->help, &ret->family, &ret->reason,
				      &ret->detail, &ret->stem, &ret->unit,   &ret->route};
	struct row_record record;

	if (!record_copy(reader, &record, sizeof(record)))
		return false;
	ret->available = record.available;
	ret->is_formula = record.is_formula;
	ret->n_parts = record.n_parts;
	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		*texts[i] = record_take_text(reader);
	ret->parts = record_take_array(reader, ret->n_parts * sizeof(*ret->parts));
	return ret->parts != NULL;
}

void status_put_ended(struct buffer *out, const char *labels)
{
	record_put_text(out, labels);
}

bool status_next_ended(struct record_reader *reader, const char **labels)
{
	*labels = record_take_text(reader);
	return *labels != NULL;
}
