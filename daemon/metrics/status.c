#include "daemon/metrics/status.h"

/* The texts follow it, and then the parts. */
struct row_record {
	uint16_t available;
	uint16_t is_formula;
	uint32_t n_parts;
};

void status_put_group(struct buffer *out, const struct status_group *group)
{
	record_put_text(out, group->name);
	record_put_text(out, group->scope);
	record_put_text(out, group->note);
	buffer_append(out, &group->n_rows, sizeof(group->n_rows));
}

bool status_next_group(struct record_reader *reader, struct status_group *ret)
{
	ret->name = record_take_text(reader);
	ret->scope = record_take_text(reader);
	ret->note = record_take_text(reader);
	return record_copy(reader, &ret->n_rows, sizeof(ret->n_rows));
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
