/* The built-in tables, and how a spelling is matched against them. */
#include "lib/events/table.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "lib/host/model.h"

#define UMASK_SHIFT 8
#define CONFIG1_SHIFT 64

struct table {
	char name[16];
	uint16_t first_row;
	uint16_t n_rows;
};

#include "lib/events/tables/tables.inc"

const char *table_name(enum table_id table)
{
	return tables[table].name;
}

const struct row *table_rows(enum table_id table, size_t *n)
{
	*n = table == TABLE_NONE ? 0 : tables[table].n_rows;
	return table == TABLE_NONE ? rows : &rows[tables[table].first_row];
}

const char *table_text(uint32_t offset)
{
	return &texts[offset];
}

const struct qualifier *row_qualifiers(const struct row *row)
{
	return &qualifiers[row->first_qualifier];
}

enum table_id table_of_cpu(const struct cpu_identity *cpu)
{
	switch (cpu_design(cpu)) {
	case DESIGN_P6:
		return TABLE_P6;
	case DESIGN_NETBURST:
		return TABLE_NETBURST;
	case DESIGN_CORE2:
		return TABLE_CORE2;
	case DESIGN_BONNELL:
		return TABLE_ATOM;
	case DESIGN_NEHALEM:
		return TABLE_NEHALEM;
	case DESIGN_ZEN2:
		return TABLE_ZEN2;
	case DESIGN_ZEN3:
		return TABLE_ZEN3;
	case DESIGN_ZEN4:
		return TABLE_ZEN4;
	case DESIGN_ZEN5:
		return TABLE_ZEN5;
	default:
		return TABLE_NONE;
	}
}

const struct row *table_find_code(const struct cpu_identity *cpu, uint8_t event)
{
	size_t n;
	const struct row *row = table_rows(table_of_cpu(cpu), &n);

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

/*
 * How much of text is this name, which ends at a NUL or a comma; 0 if it is not there. libpfm4
 * writes a name's first dot as a colon and any later one as an underscore.
 */
static size_t match_name(const char *name, const char *text)
{
	bool in_umask = false;
	size_t i;

	for (i = 0; name[i] && name[i] != ','; i++) {
		if (name[i] != tolower((unsigned char)text[i]) &&
		    !(name[i] == '.' && (text[i] == ':' || (text[i] == '_' && in_umask))))
			return 0;
		in_umask |= name[i] == '.';
	}
	return text[i] == '\0' || text[i] == '.' || text[i] == ':' ? i : 0;
}

static size_t match_alias(const char *aliases, const char *text)
{
	size_t longest = 0;

	while (*aliases) {
		longest = MAX(longest, match_name(aliases, text));
		aliases += strcspn(aliases, ",");
		aliases += *aliases == ',';
	}
	return longest;
}

/* `used` has a bit for each of the row's qualifiers that was taken already. */
static int take_qualifier(struct table_match *match, size_t index, uint64_t *used,
			  struct error *error)
{
	const struct qualifier *all = row_qualifiers(match->row);
	const struct qualifier *next = &all[index];
	const size_t length = strlen(match->name);
	bool first = true;

	for (size_t i = 0; i < match->row->n_qualifiers; i++) {
		if (!(*used >> i & 1) || all[i].field != next->field)
			continue;
		if (next->exclusive || next->value == 0 || all[i].value == 0)
			return error_set(error, -EINVAL, "%s takes either %s or %s, not both",
					 table_text(match->row->name), table_text(all[i].name),
					 table_text(next->name));
		first = false;
	}
	if ((size_t)snprintf(match->name + length, sizeof(match->name) - length, ".%s",
			     table_text(next->name)) >= sizeof(match->name) - length)
		return error_set(error, -EINVAL, "%s has too many qualifiers",
				 table_text(match->row->name));
	*used |= UINT64_C(1) << index;
	qualifier_apply(match->row, next, first, &match->code);
	return 1;
}

/* Takes the word after the separator at *rest, and moves past it. Returns 1, 0 or -EINVAL. */
static int take_word(struct table_match *match, const char **rest, uint64_t *used,
		     struct error *error)
{
	const struct qualifier *all = row_qualifiers(match->row);
	const char *text = *rest + 1;
	char word[64];
	size_t length;

	for (size_t i = 0; i < match->row->n_qualifiers; i++) {
		length = *used >> i & 1 ? 0 : match_name(table_text(all[i].name), text);
		if (length) {
			*rest = text + length;
			return take_qualifier(match, i, used, error);
		}
	}

	length = strcspn(text, ":");
	if (**rest != ':' || length >= sizeof(word))
		return 0;
	memcpy(word, text, length);
	word[length] = '\0';
	*rest = text + length;
	return modifiers_parse(&match->modifiers, word, error);
}

static int take_words(struct table_match *match, const char *rest, struct error *error)
{
	uint64_t used = 0;
	int r = 1;

	match->code = (struct event_code){.type = PERF_TYPE_RAW,
					  .config = match->row->config,
					  .config1 = match->row->config1};
	snprintf(match->name, sizeof(match->name), "%s", table_text(match->row->name));
	while (*rest && r > 0)
		r = take_word(match, &rest, &used, error);
	return r;
}

int table_match(const enum table_id *ids, size_t n_ids, const char *spelling,
		const struct modifiers *modifiers, struct table_match *ret, struct error *error)
{
	size_t longest = 0;
	int result = 0;

	for (size_t i = 0; i < 2 * n_ids; i++) {
		const bool by_alias = i % 2;
		size_t n;

		for (const struct row *row = table_rows(ids[i / 2], &n); n > 0; n--, row++) {
			const size_t length =
				by_alias ? match_alias(table_text(row->aliases), spelling)
					 : match_name(table_text(row->name), spelling);
			if (length <= longest)
				continue;

			struct table_match match = {.table = ids[i / 2],
						    .row = row,
						    .by_alias = by_alias,
						    .modifiers = *modifiers};
			const int r = take_words(&match, spelling + length, error);
			if (r != 0) {
				*ret = match;
				longest = length;
				result = r;
			}
		}
	}
	return result;
}
