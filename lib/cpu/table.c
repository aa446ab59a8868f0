#include "lib/cpu/table.h"

#include "lib/cpu/features.h"

#define UMASK_SHIFT 8
#define CONFIG1_SHIFT 64

struct table {
	char name[16];
	uint16_t first_row;
	uint16_t n_rows;
};

#include "lib/cpu/tables/tables.inc"

const char *table_name(enum table_id table)
{
	return tables[table].name;
}

const struct row *table_rows(enum table_id table, size_t *n)
{
	*n = tables[table].n_rows;
	return &rows[tables[table].first_row];
}

const char *table_text(uint32_t offset)
{
	return &texts[offset];
}

const struct qualifier *row_qualifiers(const struct row *row)
{
	return &qualifiers[row->first_qualifier];
}

const struct row *table_find_code(const struct cpu_identity *cpu, uint8_t event)
{
	size_t n;
	const struct row *row = table_rows(cpu_design(cpu)->table, &n);

	for (; n > 0; n--, row++)
		if ((uint8_t)row->config == event)
			return row;
	return NULL;
}

/* The bits of a qualifier's field, before its shift. A umask that is one field is taken whole. */
static uint64_t field_mask(const struct row *row, const struct qualifier *qualifier)
{
	const struct qualifier *all = row_qualifiers(row);
	uint64_t mask = 0;

	if (qualifier->shift == UMASK_SHIFT && all[row->n_qualifiers - 1].field == 0)
		return UINT8_MAX;
	for (size_t i = 0; i < row->n_qualifiers; i++)
		if (all[i].field == qualifier->field)
			mask |= all[i].value;
	return mask;
}

void qualifier_apply(const struct row *row, const struct qualifier *qualifier, bool first,
		     struct event_code *code)
{
	uint64_t *word = qualifier->shift < CONFIG1_SHIFT ? &code->config : &code->config1;
	const unsigned shift = qualifier->shift % CONFIG1_SHIFT;

	if (first)
		*word &= ~(field_mask(row, qualifier) << shift);
	*word |= (uint64_t)qualifier->value << shift;
}

static bool field_is_empty(const struct row *row, const struct qualifier *qualifier,
			   const struct event_code *code)
{
	const uint64_t word = qualifier->shift < CONFIG1_SHIFT ? code->config : code->config1;

	return !(word >> qualifier->shift % CONFIG1_SHIFT & field_mask(row, qualifier));
}

bool row_selects_nothing(const struct row *row, const struct event_code *code)
{
	const struct event_code plain = {.config = row->config, .config1 = row->config1};
	const struct qualifier *all = row_qualifiers(row);
	uint64_t empty = 0;
	uint64_t zero_is_named = 0;

	for (size_t i = 0; i < row->n_qualifiers; i++) {
		const uint64_t field = UINT64_C(1) << all[i].field;

		if (all[i].value == 0)
			zero_is_named |= field;
		if (field_is_empty(row, &all[i], code) &&
		    (all[i].required || !field_is_empty(row, &all[i], &plain)))
			empty |= field;
	}
	return empty & ~zero_is_named;
}
