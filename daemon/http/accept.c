#include "daemon/http/accept.h"

#include <string.h>
#include <strings.h>

enum {
	UNLISTED = -1,
	FULL_WEIGHT = 1000,
};

struct span {
	const char *start;
	size_t length;
};

/* One element of the list: `name;version=V;q=W`. */
struct choice {
	struct span name;
	struct span version;
	int weight; /* in thousandths */
};

static bool span_is(struct span span, const char *word)
{
	return span.length == strlen(word) && strncasecmp(span.start, word, span.length) == 0;
}

static struct span read_quoted(const char **cursor)
{
	const char *const start = *cursor + 1;
	const char *end = start;

	while (*end && *end != '"')
		end += end[0] == '\\' && end[1] ? 2 : 1;
	*cursor = *end ? end + 1 : end;
	return (struct span){start, (size_t)(end - start)};
}

/* Reads a word or a quoted string, and moves on to the next of `stops` or to the end. */
static struct span read_word(const char **cursor, const char *stops)
{
	*cursor += strspn(*cursor, " \t");

	struct span word = {*cursor, 0};
	if (**cursor == '"') {
		word = read_quoted(cursor);
		*cursor += strcspn(*cursor, stops);
		return word;
	}
	word.length = strcspn(*cursor, stops);
	*cursor += word.length;
	while (word.length > 0 && strchr(" \t", word.start[word.length - 1]))
		word.length--;
	return word;
}

/* A malformed weight counts as 0. */
static int parse_weight(struct span text)
{
	const char *const end = text.start + text.length;
	const char *at = text.start;
	int weight = 0;

	if (at < end && (*at == '0' || *at == '1'))
		weight = (*at++ - '0') * FULL_WEIGHT;
	if (at < end && *at++ != '.')
		return 0;
	for (int place = FULL_WEIGHT / 10; at < end; at++, place /= 10) {
		if (*at < '0' || *at > '9')
			return 0;
		weight += (*at - '0') * place;
	}
	return MIN(weight, FULL_WEIGHT);
}

static bool next_choice(const char **cursor, struct choice *choice)
{
	if (!*cursor || !**cursor)
		return false;
	*choice = (struct choice){.name = read_word(cursor, ";,"), .weight = FULL_WEIGHT};
	while (**cursor == ';') {
		++*cursor;

		const struct span key = read_word(cursor, "=;,");
		if (**cursor != '=')
			continue;
		++*cursor;

		const struct span value = read_word(cursor, ";,");
		if (span_is(key, "q"))
			choice->weight = parse_weight(value);
		else if (span_is(key, "version"))
			choice->version = value;
	}
	if (**cursor == ',')
		++*cursor;
	return true;
}

static bool choice_is(const struct choice *choice, const char *type, const char *version)
{
	return span_is(choice->name, type) &&
	       (choice->version.length == 0 || span_is(choice->version, version));
}

/* Of equal weights, the one that is listed first wins, and a wildcard comes last. */
size_t accept_format(const char *header)
{
	int best_weight = 0, anything = UNLISTED;
	bool default_is_listed = false;
	size_t best = 0;
	struct choice choice;

	while (next_choice(&header, &choice)) {
		if (span_is(choice.name, "*/*") || span_is(choice.name, "text/*"))
			anything = MAX(anything, choice.weight);
		for (size_t i = 0; formats[i]; i++) {
			if (!choice_is(&choice, formats[i]->media_type, formats[i]->version))
				continue;
			default_is_listed |= i == 0;
			if (choice.weight > best_weight) {
				best_weight = choice.weight;
				best = i;
			}
		}
	}
	return !default_is_listed && anything > best_weight ? 0 : best;
}

bool accept_gzip(const char *header)
{
	int gzip = UNLISTED, identity = UNLISTED, anything = UNLISTED;
	struct choice choice;

	while (next_choice(&header, &choice)) {
		if (span_is(choice.name, "gzip") || span_is(choice.name, "x-gzip"))
			gzip = MAX(gzip, choice.weight);
		else if (span_is(choice.name, "identity"))
			identity = MAX(identity, choice.weight);
		else if (span_is(choice.name, "*"))
			anything = MAX(anything, choice.weight);
	}
	if (gzip == UNLISTED)
		gzip = anything;
	return gzip > 0 && gzip >= identity;
}
