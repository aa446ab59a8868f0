#include <ctype.h>
#include <math.h>
#include <string.h>

#include "daemon/formula/step.h"
#include "lib/base/buffer.h"

struct parser {
	const char *at;
	unsigned nesting;
	const char *terms[FORMULA_MAX_TERMS];
	size_t n_terms;
	struct formula_step *steps;
	size_t n_steps;
	size_t capacity;
	struct arena *arena;
	struct error *error;
};

static int parse_sum(struct parser *parser);

static char peek(struct parser *parser)
{
	while (isspace((unsigned char)*parser->at))
		parser->at++;
	return *parser->at;
}

static bool take(struct parser *parser, char c)
{
	if (peek(parser) != c)
		return false;
	parser->at++;
	return true;
}

static int expected(struct parser *parser, const char *what)
{
	const char c = peek(parser);

	if (c == '.' || c == ':')
		return error_set(parser->error, -EINVAL,
				 "a formula names an event by its stem, which has _ in place of %c",
				 c);
	return error_set(parser->error, -EINVAL, "expected %s%s", what,
			 c ? "" : ", but the formula ends");
}

static int emit(struct parser *parser, struct formula_step step)
{
	if (ARRAY_RESERVE(parser->steps, parser->capacity, parser->n_steps + 1) < 0)
		return error_no_memory(parser->error);
	parser->steps[parser->n_steps++] = step;
	return 0;
}

static int apply(struct parser *parser, enum operation operation)
{
	return emit(parser, (struct formula_step){.operation = operation});
}

static bool is_word(const char *text, size_t length, const char *word)
{
	return strlen(word) == length && strncasecmp(text, word, length) == 0;
}

static int parse_number(struct parser *parser)
{
	char *end;
	const double number = strtod(parser->at, &end);

	if (end == parser->at || !isfinite(number))
		return error_set(parser->error, -EINVAL, "this is not a finite number");
	parser->at = end;
	return emit(parser, (struct formula_step){.operation = PUSH_NUMBER, .number = number});
}

static int push_term(struct parser *parser, const char *name, size_t length)
{
	unsigned term = 0;

	while (term < parser->n_terms && !is_word(name, length, parser->terms[term]))
		term++;
	if (term == FORMULA_MAX_TERMS) {
		parser->at = name;
		return error_set(parser->error, -EINVAL, "a formula uses at most %d events",
				 FORMULA_MAX_TERMS);
	}
	if (term == parser->n_terms) {
		char *stem = arena_strndup(parser->arena, name, length);

		if (!stem)
			return error_no_memory(parser->error);
		for (char *c = stem; *c; c++)
			*c = (char)tolower((unsigned char)*c);
		parser->terms[parser->n_terms++] = stem;
	}
	return emit(parser, (struct formula_step){.operation = PUSH_TERM, .term = term});
}

static int parse_arguments(struct parser *parser, enum operation operation)
{
	int r = parse_sum(parser);

	if (r == 0 && peek(parser) != ',')
		return expected(parser, "a comma and a second argument");
	while (r == 0 && take(parser, ','))
		r = parse_sum(parser) ?: apply(parser, operation);
	return r < 0 || take(parser, ')') ? r : expected(parser, "an operator, a comma or )");
}

static int parse_name(struct parser *parser)
{
	const char *name = parser->at;

	while (isalnum((unsigned char)*parser->at) || *parser->at == '_')
		parser->at++;

	const size_t length = (size_t)(parser->at - name);
	if (!take(parser, '('))
		return is_word(name, length, "seconds") ? apply(parser, PUSH_SECONDS)
							: push_term(parser, name, length);
	if (is_word(name, length, "min"))
		return parse_arguments(parser, APPLY_MIN);
	if (is_word(name, length, "max"))
		return parse_arguments(parser, APPLY_MAX);
	parser->at = name;
	return error_set(parser->error, -EINVAL, "the only functions are min and max");
}

static int parse_operand(struct parser *parser)
{
	const unsigned char c = (unsigned char)peek(parser);

	if (isdigit(c) || c == '.')
		return parse_number(parser);
	if (isalpha(c) || c == '_')
		return parse_name(parser);
	if (!take(parser, '('))
		return expected(parser, "a stem, a number or (");

	const int r = parse_sum(parser);
	return r < 0 || take(parser, ')') ? r : expected(parser, "an operator or )");
}

static int parse_factor(struct parser *parser)
{
	const bool negative = take(parser, '-');
	const int r = parse_operand(parser);

	if (r < 0 || !negative)
		return r;
	return emit(parser, (struct formula_step){.operation = PUSH_NUMBER, .number = -1})
		       ?: apply(parser, APPLY_MULTIPLY);
}

static int parse_product(struct parser *parser)
{
	int r = parse_factor(parser);

	while (r == 0 && (peek(parser) == '*' || peek(parser) == '/')) {
		const enum operation operation =
			*parser->at++ == '*' ? APPLY_MULTIPLY : APPLY_DIVIDE;

		r = parse_factor(parser) ?: apply(parser, operation);
	}
	return r;
}

static int parse_sum(struct parser *parser)
{
	if (parser->nesting++ > FORMULA_MAX_NESTING)
		return error_set(parser->error, -EINVAL, "brackets are nested more than %d deep",
				 FORMULA_MAX_NESTING);

	int r = parse_product(parser);
	while (r == 0 && (peek(parser) == '+' || peek(parser) == '-')) {
		const enum operation operation = *parser->at++ == '+' ? APPLY_ADD : APPLY_SUBTRACT;

		r = parse_product(parser) ?: apply(parser, operation);
	}
	parser->nesting--;
	return r;
}

static int keep(const struct parser *parser, const char *text, struct formula *ret)
{
	const struct formula formula = {
		.text = arena_strdup(parser->arena, text),
		.terms = arena_copy(parser->arena, parser->terms, parser->n_terms,
				    sizeof(*parser->terms)),
		.n_terms = parser->n_terms,
		.steps = arena_copy(parser->arena, parser->steps, parser->n_steps,
				    sizeof(*parser->steps)),
		.n_steps = parser->n_steps,
	};

	if (!formula.text || !formula.terms || !formula.steps)
		return error_no_memory(parser->error);
	*ret = formula;
	return 0;
}

int formula_parse(const char *text, struct arena *arena, struct formula *ret, size_t *offset,
		  struct error *error)
{
	struct parser parser = {.at = text, .arena = arena, .error = error};

	if (strlen(text) > FORMULA_MAX_LENGTH) {
		*offset = FORMULA_MAX_LENGTH;
		return error_set(error, -EINVAL, "a formula is at most %d characters long",
				 FORMULA_MAX_LENGTH);
	}

	int r = parse_sum(&parser);
	if (r == 0)
		r = peek(&parser) ? expected(&parser, "one of + - * /") : keep(&parser, text, ret);
	*offset = (size_t)(parser.at - text);
	free(parser.steps);
	return r;
}
