#include "lib/base/pattern.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

enum {
	MAX_NESTING = 16,
	MAX_EMPTY_PARTS = 8,
	MAX_ANCHORS = 16,
};

/* What regcomp() will make of a part of an expression. */
struct shape {
	size_t size;
	unsigned empty_parts; /* alternatives that can match no text, as both in (^|a*) */
	unsigned anchors;
	size_t forks; /* places where a match may go two ways */
	bool matches_nothing;
};

struct pattern_walk {
	const char *at;
	unsigned depth;
	const char *fault;
};

static struct shape scan_alternatives(struct pattern_walk *scan);

static void skip_bracket(struct pattern_walk *scan)
{
	const char *at = scan->at;

	at += *at == '^';
	at += *at == ']';
	while (*at && *at != ']') {
		const bool class = at[0] == '[' && at[1] && strchr(":.=", at[1]);
		const char *end = class ? strstr(at + 2, (char[]){at[1], ']', '\0'}) : NULL;

		at = end ? end + 2 : at + 1;
	}
	scan->at = at + (*at == ']');
}

static void scan_escape(struct pattern_walk *scan)
{
	const char c = *scan->at;

	if (!c)
		return;
	scan->at++;
	if (isdigit((unsigned char)c))
		scan->fault = "back-references are not supported";
	else if (c == 'd' || c == 'D')
		scan->fault = "POSIX has no \\d: write [0-9]";
	else if ((isalpha((unsigned char)c) && !strchr("wWsS", c)) || strchr("<>`'", c))
		scan->fault =
			"of the escapes with a meaning, only \\w, \\W, \\s and \\S are supported";
}

static struct shape scan_brackets(struct pattern_walk *scan)
{
	if (*scan->at == '?')
		scan->fault = "POSIX has no (?...): write plain brackets";
	if (++scan->depth > MAX_NESTING)
		scan->fault = "its brackets are nested more than 16 deep";

	struct shape shape = scan_alternatives(scan);
	scan->depth--;
	scan->at += *scan->at == ')';
	shape.size += 2;
	return shape;
}

static struct shape scan_atom(struct pattern_walk *scan)
{
	const char c = *scan->at++;

	if (c == '(')
		return scan_brackets(scan);
	if (c == '^' || c == '$')
		return (struct shape){.size = 1, .anchors = 1, .matches_nothing = true};
	if (c == '[')
		skip_bracket(scan);
	if (c == '\\')
		scan_escape(scan);
	return (struct shape){.size = 1};
}

static size_t scan_count(struct pattern_walk *scan)
{
	size_t count = 0;

	for (; isdigit((unsigned char)*scan->at); scan->at++)
		count = MIN(count * 10 + (size_t)(*scan->at - '0'), PATTERN_MAX_SIZE + 1);
	return count;
}

/* regcomp() copies what is repeated: twice for +, and n times for {n}. */
static void scan_repeat(struct pattern_walk *scan, struct shape *shape)
{
	const char c = *scan->at++;
	size_t least = c == '+';
	size_t copies = 1 + least;

	if (c == '{') {
		least = copies = scan_count(scan);
		if (*scan->at == ',') {
			scan->at++;
			copies = *scan->at == '}' ? least + 1 : scan_count(scan);
		}
		if (*scan->at == '}')
			scan->at++;
		else
			scan->fault =
				"a repeat is written {N}, {N,} or {N,M}, and a plain brace \\{";
	}
	if (shape->matches_nothing && c != '?')
		scan->fault = "it repeats something that can match no text, as (a*)* does";
	copies = MAX(copies, 1);
	shape->forks = (shape->forks + (least != copies)) * copies;
	shape->size = (shape->size + (least != copies)) * copies;
	shape->anchors *= (unsigned)copies;
	shape->empty_parts = (shape->empty_parts + shape->matches_nothing) * (unsigned)copies;
	shape->matches_nothing |= least == 0;
}

static void check_cost(struct pattern_walk *scan, const struct shape *shape)
{
	if (scan->fault)
		return;
	if (shape->size > PATTERN_MAX_SIZE)
		scan->fault = "it is longer than 512 characters, with each repeat written out";
	else if (shape->empty_parts > MAX_EMPTY_PARTS)
		scan->fault = "it has more than 8 alternatives that can match no text";
	else if (shape->anchors > MAX_ANCHORS)
		scan->fault = "it has more than 16 of ^ and $";
}

static void end_branch(struct shape *whole, bool matches_nothing)
{
	whole->matches_nothing |= matches_nothing;
	whole->empty_parts += matches_nothing;
}

static struct shape scan_alternatives(struct pattern_walk *scan)
{
	struct shape whole = {0};
	bool branch_matches_nothing = true;

	while (!scan->fault && *scan->at && (*scan->at != ')' || scan->depth == 0)) {
		struct shape piece = {.size = 1, .matches_nothing = true};

		if (*scan->at == '|') {
			scan->at++;
			whole.forks++;
			end_branch(&whole, branch_matches_nothing);
			branch_matches_nothing = true;
		} else {
			piece = scan_atom(scan);
		}
		while (!scan->fault && *scan->at && strchr("*+?{", *scan->at)) {
			scan_repeat(scan, &piece);
			check_cost(scan, &piece);
		}
		branch_matches_nothing &= piece.matches_nothing;
		whole.size += piece.size;
		whole.forks += piece.forks;
		whole.anchors += piece.anchors;
		whole.empty_parts += piece.empty_parts;
		check_cost(scan, &whole);
	}
	end_branch(&whole, branch_matches_nothing);
	check_cost(scan, &whole);
	return whole;
}

/* regcomp() keeps a set for each fork, and copies them all for each anchor and empty part. */
static size_t cost_of(struct shape shape)
{
	const size_t ways = shape.forks + shape.anchors;

	return shape.size + (1 + shape.anchors) * (1 + shape.empty_parts) * ways * ways / 64;
}

int pattern_cost(const char *text, struct error *error)
{
	struct pattern_walk scan = {.at = text};
	const struct shape shape = scan_alternatives(&scan);

	return scan.fault ? error_set(error, -EINVAL, "%s", scan.fault) : (int)cost_of(shape);
}

int pattern_add(struct pattern **list, const char *text, struct error *error)
{
	const int cost = pattern_cost(text, error);

	if (cost < 0)
		return cost;

	const size_t total = (size_t)cost + (*list ? (*list)->total_cost : 0);
	if (total > PATTERN_MAX_TOTAL)
		return error_set(error, -EINVAL,
				 "the config's regular expressions are too large or too intricate "
				 "in all: the room is that of %d plain characters",
				 PATTERN_MAX_TOTAL);

	CLEANUP(freep) struct pattern *pattern = calloc(1, sizeof(*pattern));
	const int r = pattern ? regcomp(&pattern->regex, text, REG_EXTENDED) : REG_ESPACE;
	if (r == REG_ESPACE)
		return error_no_memory(error);
	if (r != 0) {
		char cause[128];

		regerror(r, &pattern->regex, cause, sizeof(cause));
		return error_set(error, -EINVAL, "%s", cause);
	}
	pattern->next = *list;
	pattern->total_cost = total;
	*list = STEAL(pattern);
	return 0;
}

void pattern_free_all(struct pattern *list)
{
	while (list) {
		struct pattern *next = list->next;

		regfree(&list->regex);
		free(list);
		list = next;
	}
}
