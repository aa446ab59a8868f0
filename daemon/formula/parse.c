/* Unless it says otherwise, a function here returns the number of its step, or a negative errno. */
#include <ctype.h>
#include <math.h>
#include <string.h>

#include "daemon/formula/step.h"

struct parser {
	const char *at;
	unsigned nesting;
	struct formula_builder builder;
	struct arena *arena;
	struct error *error;
};

static const struct infix {
	char symbol;
	unsigned precedence;
	enum operation operation;
} operators[] = {
	{'|', 1, STEP_OR},        {'^', 2, STEP_XOR},      {'&', 3, STEP_AND},
	{'<', 4, STEP_LESS},      {'>', 4, STEP_GREATER},  {'+', 5, STEP_ADD},
	{'-', 5, STEP_SUBTRACT},  {'*', 6, STEP_MULTIPLY}, {'/', 6, STEP_DIVIDE},
	{'%', 6, STEP_REMAINDER},
};

static int parse_choice(struct parser *parser);

static bool is_word_character(char c)
{
	return isalnum((unsigned char)c) || c == '_';
}

bool formula_is_word(const char *term)
{
	while (is_word_character(*term))
		term++;
	return !*term;
}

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

static bool take_word(struct parser *parser, const char *word)
{
	const size_t length = strlen(word);

	if (!peek(parser) || strncasecmp(parser->at, word, length) != 0 ||
	    is_word_character(parser->at[length]))
		return false;
	parser->at += length;
	return true;
}

static int expected(struct parser *parser, const char *what)
{
	const char c = peek(parser);

	if (c == '=' || c == '!')
		return error_set(parser->error, -EINVAL, "the only comparisons are < and >");
	return error_set(parser->error, -EINVAL, "expected %s%s", what,
			 c ? "" : ", but the formula ends");
}

/* There are never more steps than characters, so only memory can run out. */
static int emit(struct parser *parser, struct formula_step step)
{
	const int r = builder_add(&parser->builder, step);

	return r < 0 ? error_no_memory(parser->error) : r;
}

/* The last operand may be a failure, which is handed on. */
static int apply(struct parser *parser, enum operation operation, int left, int right)
{
	if (right < 0)
		return right;
	return emit(parser, (struct formula_step){.operation = operation,
						  .operands = {(uint16_t)left, (uint16_t)right}});
}

static int parse_number(struct parser *parser)
{
	char *end;
	const double number = strtod(parser->at, &end);

	if (end == parser->at || !isfinite(number))
		return error_set(parser->error, -EINVAL, "this is not a finite number");
	parser->at = end;
	return emit(parser, (struct formula_step){.operation = STEP_NUMBER, .number = number});
}

/* Outside a pair of @, the characters - , and = are part of a name only after a backslash. */
static int read_name(struct parser *parser, char **ret)
{
	const char *end = parser->at;
	bool inside = false;

	for (; *end; end++) {
		if (*end == '\\' && end[1] && strchr("-,=", end[1]))
			end++;
		else if (*end == '@')
			inside = !inside;
		else if (!is_word_character(*end) && !strchr(inside ? ".:-,=" : ".:", *end))
			break;
	}
	if (inside || end == parser->at) {
		parser->at = end;
		return expected(parser, inside ? "the @ that ends the event" : "a name");
	}

	char *to = *ret = arena_strndup(parser->arena, parser->at, (size_t)(end - parser->at));
	if (!to)
		return error_no_memory(parser->error);

	/* An event keeps its letter case, as that of a modifier matters. */
	const bool word = formula_is_word(to);
	for (; parser->at < end; parser->at++)
		if (*parser->at != '\\')
			*to++ = (char)(word ? tolower((unsigned char)*parser->at) : *parser->at);
	*to = '\0';
	return 0;
}

static int add_term(struct parser *parser, const char *name)
{
	struct formula_builder *builder = &parser->builder;
	size_t term = 0;

	while (term < builder->n_terms && strcmp(name, builder->terms[term]) != 0)
		term++;
	if (term == FORMULA_MAX_TERMS)
		return error_set(parser->error, -EINVAL, "a formula uses at most %d events",
				 FORMULA_MAX_TERMS);
	if (term == builder->n_terms)
		builder->terms[builder->n_terms++] = name;
	return emit(parser, (struct formula_step){.operation = STEP_TERM, .index = (uint8_t)term});
}

static int parse_literal(struct parser *parser)
{
	struct error known = {""};

	for (enum fact fact = 0; fact < FACT_HAS_EVENT; fact++)
		if (take_word(parser, fact_names[fact]))
			return emit(parser,
				    (struct formula_step){.operation = STEP_FACT, .index = fact});
	for (enum fact fact = 0; fact < FACT_HAS_EVENT; fact++)
		error_format(&known, "%s %s", known.text, fact_names[fact]);
	return error_set(parser->error, -EINVAL, "the literals are%s", known.text);
}

static int parse_fact_argument(struct parser *parser, enum fact fact)
{
	char *argument = NULL;

	peek(parser);

	const int r = read_name(parser, &argument);
	if (r < 0)
		return r;
	if (!take(parser, ')'))
		return expected(parser, ")");
	return emit(parser, (struct formula_step){
				    .operation = STEP_FACT, .index = fact, .argument = argument});
}

static int parse_arguments(struct parser *parser, enum operation operation)
{
	const bool two_only = operation == STEP_RATIO;
	int r = parse_choice(parser);

	if (r >= 0 && !take(parser, ','))
		return expected(parser, "a comma and a second argument");
	while (r >= 0) {
		r = apply(parser, operation, r, parse_choice(parser));
		if (r < 0 || two_only || !take(parser, ','))
			break;
	}
	if (r < 0 || take(parser, ')'))
		return r;
	return expected(parser, two_only ? "an operator or )" : "an operator, a comma or )");
}

/* Gives -ENOENT for a name that is no function. */
static int parse_call(struct parser *parser, const char *name)
{
	if (strcmp(name, "min") == 0)
		return parse_arguments(parser, STEP_MIN);
	if (strcmp(name, "max") == 0)
		return parse_arguments(parser, STEP_MAX);
	if (strcmp(name, "d_ratio") == 0)
		return parse_arguments(parser, STEP_RATIO);
	for (enum fact fact = FACT_HAS_EVENT; fact < N_FACTS; fact++)
		if (strcmp(name, fact_names[fact]) == 0)
			return parse_fact_argument(parser, fact);
	return -ENOENT;
}

static int parse_name(struct parser *parser)
{
	const char *start = parser->at;
	char *name = NULL;
	int r = read_name(parser, &name);

	if (r < 0)
		return r;
	if (take(parser, '(')) {
		r = parse_call(parser, name);
		if (r != -ENOENT)
			return r;
		r = error_set(parser->error, -EINVAL,
			      "the only functions are min and max, d_ratio, has_event, "
			      "source_count and strcmp_cpuid_str");
	} else if (strcmp(name, "seconds") == 0 || strcmp(name, "duration_time") == 0) {
		r = emit(parser, (struct formula_step){.operation = STEP_SECONDS});
	} else if (strcmp(name, "nan") == 0) {
		r = emit(parser, (struct formula_step){.operation = STEP_NUMBER, .number = NAN});
	} else {
		r = add_term(parser, name);
	}
	if (r < 0)
		parser->at = start;
	return r;
}

static int parse_operand(struct parser *parser)
{
	const unsigned char c = (unsigned char)peek(parser);

	if (isdigit(c) || c == '.')
		return parse_number(parser);
	if (isalpha(c) || c == '_')
		return parse_name(parser);
	if (c == '#')
		return parse_literal(parser);
	if (!take(parser, '('))
		return expected(parser, "a stem, a number or (");

	const int r = parse_choice(parser);
	return r < 0 || take(parser, ')') ? r : expected(parser, "an operator or )");
}

static int parse_factor(struct parser *parser)
{
	bool negative = false;

	while (take(parser, '-'))
		negative = !negative;

	const int r = parse_operand(parser);
	return negative ? apply(parser, STEP_NEGATE, r, r) : r;
}

static const struct infix *next_operator(struct parser *parser)
{
	const char symbol = peek(parser);

	for (size_t i = 0; i < ARRAY_SIZE(operators); i++)
		if (operators[i].symbol == symbol)
			return &operators[i];
	return NULL;
}

/* Takes the operators whose precedence is above `above`. */
static int parse_operations(struct parser *parser, unsigned above)
{
	const struct infix *next;
	int r = parse_factor(parser);

	while (r >= 0 && (next = next_operator(parser)) && next->precedence > above) {
		parser->at++;
		r = apply(parser, next->operation, r, parse_operations(parser, next->precedence));
	}
	return r;
}

/* What follows the `if` of A if CONDITION else B. */
static int parse_condition(struct parser *parser, int value)
{
	const int condition = parse_operations(parser, 0);

	if (condition < 0)
		return condition;
	if (!take_word(parser, "else"))
		return expected(parser, "an operator or else");

	const int other = parse_choice(parser);
	if (other < 0)
		return other;
	return emit(parser, (struct formula_step){.operation = STEP_IF,
						  .operands = {(uint16_t)condition, (uint16_t)value,
							       (uint16_t)other}});
}

static int parse_choice(struct parser *parser)
{
	if (parser->nesting++ > FORMULA_MAX_NESTING)
		return error_set(parser->error, -EINVAL,
				 "brackets and conditions are nested more than %d deep",
				 FORMULA_MAX_NESTING);

	int r = parse_operations(parser, 0);
	if (r >= 0 && take_word(parser, "if"))
		r = parse_condition(parser, r);
	parser->nesting--;
	return r;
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

	int r = parse_choice(&parser);
	if (r >= 0 && peek(&parser))
		r = expected(&parser, "an operator, such as one of + - * /");
	if (r >= 0 && builder_finish(&parser.builder, arena_strdup(arena, text), arena, ret) < 0)
		r = error_no_memory(error);
	*offset = (size_t)(parser.at - text);
	free(parser.builder.steps);
	return MIN(r, 0);
}
