/* How a spelling is matched against the built-in tables. */
#include "lib/events/sources/table-match.h"

#include "lib/events/syntax/modifier-words.h"
#include <ctype.h>
#include <stdio.h>
#include <string.h>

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
