#include <math.h>

#include "daemon/formula/formula.h"
#include "lib/base/buffer.h"
#include "tests/unit/support/suite.h"

static struct arena arena;

static void release(void)
{
	arena_release(&arena);
}

static struct formula parsed(const char *text)
{
	struct formula formula;
	struct error error;
	size_t offset;

	ck_assert_msg(formula_parse(text, &arena, &formula, &offset, &error) == 0, "%s: %s", text,
		      error.text);
	return formula;
}

/* With a = 8, b = 2, c = 0 and 4 seconds. NAN if there is no value. */
static double value_of(const char *text)
{
	static const double stems[] = {8, 2, 0};
	const struct formula formula = parsed(text);
	double values[FORMULA_MAX_TERMS];
	double result;

	for (size_t i = 0; i < formula.n_terms; i++)
		values[i] = stems[formula.terms[i][0] - 'a'];
	return formula_evaluate(&formula, values, 4, &result) ? result : NAN;
}

START_TEST(arithmetic_follows_the_usual_precedence)
{
	static const struct {
		const char *text;
		double value;
	} cases[] = {
		{"a + b * 3", 14},  {"(a + b) * 3", 30}, {"a - b - 1", 5},        {"a / b / 2", 2},
		{"-a + b", -6},     {"a * -b", -16},     {"1e3*a/b", 4000},       {".5 * a", 4},
		{"a / seconds", 2}, {"min(a, b)", 2},    {"MAX(b, a, 3) + 1", 9}, {" a\n+ A\n", 16},
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		ck_assert_msg(value_of(cases[i].text) == cases[i].value, "%s", cases[i].text);
	ck_assert(!signbit(value_of("-c")));
}
END_TEST

START_TEST(division_by_zero_and_overflow_give_no_value)
{
	ck_assert_double_nan(value_of("a / c"));
	ck_assert_double_nan(value_of("c / c"));
	ck_assert_double_nan(value_of("min(a / c, 1)"));
	ck_assert_double_nan(value_of("1 / (a / c)"));
	ck_assert_double_nan(value_of("1e308 * a"));
}
END_TEST

START_TEST(terms_are_listed_once_in_lower_case)
{
	const struct formula formula = parsed("Misses / (hits + MISSES) / seconds");

	ck_assert_uint_eq(formula.n_terms, 2);
	ck_assert_str_eq(formula.terms[0], "misses");
	ck_assert_str_eq(formula.terms[1], "hits");
}
END_TEST

static void assert_refused(const char *text, size_t place, const char *cause)
{
	struct formula formula;
	struct error error;
	size_t offset;

	ck_assert_int_eq(formula_parse(text, &arena, &formula, &offset, &error), -EINVAL);
	ck_assert_contains(error.text, cause);
	ck_assert_uint_eq(offset, place);
}

START_TEST(a_fault_gives_its_offset_and_cause)
{
	assert_refused("", 0, "the formula ends");
	assert_refused("a +", 3, "a stem, a number or (");
	assert_refused("(a", 2, "an operator or )");
	assert_refused("a)", 1, "one of + - * /");
	assert_refused("2 a", 2, "one of + - * /");
	assert_refused("a + sqrt(b)", 4, "min and max");
	assert_refused("min(a)", 5, "second argument");
	assert_refused("l2.miss", 2, "_ in place of .");
	assert_refused("1e999", 0, "finite");
}
END_TEST

START_TEST(the_deepest_formula_fits_the_stack_and_a_deeper_one_is_refused)
{
	CLEANUP(buffer_release) struct buffer text = {0};

	buffer_puts(&text, "c+1*");
	for (int i = 0; i < FORMULA_MAX_NESTING; i++)
		buffer_puts(&text, "max(c,c+1*");
	buffer_puts(&text, "-c");
	for (int i = 0; i < FORMULA_MAX_NESTING; i++)
		buffer_puts(&text, ")");
	ck_assert_double_eq(value_of(buffer_text(&text)), 0);
	assert_refused("(((((((((((((((((a)))))))))))))))))", 17, "nested more than 16");
}
END_TEST

START_TEST(too_many_terms_or_characters_are_refused)
{
	CLEANUP(buffer_release) struct buffer text = {0};

	for (int i = 10; i < 10 + FORMULA_MAX_TERMS; i++)
		buffer_printf(&text, "e%d+", i);
	buffer_puts(&text, "more");
	assert_refused(buffer_text(&text), 128, "at most 32 events");
	buffer_printf(&text, "%1024s", "");
	assert_refused(buffer_text(&text), 1024, "at most 1024 characters");
}
END_TEST

START_TEST(a_weighted_sum_gives_its_weights)
{
	const struct formula formula = parsed("2 * (a - b / 4) + c * (1 + 2) - -a");
	double weights[FORMULA_MAX_TERMS];

	ck_assert_int_eq(formula_weights(&formula, weights, NULL), 0);
	ck_assert_double_eq(weights[0], 3);
	ck_assert_double_eq(weights[1], -0.5);
	ck_assert_double_eq(weights[2], 3);
}
END_TEST

START_TEST(what_is_no_weighted_sum_says_why)
{
	static const char *const cases[][2] = {
		{"a * b", "multiplies events"}, {"2 / a", "divides by an event"},
		{"a + 1", "adds a constant"},   {"max(a, 0)", "min or max"},
		{"a * seconds", "seconds"},     {"a / 0", "not finite"},
		{"4", "is a constant"},
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const struct formula formula = parsed(cases[i][0]);
		double weights[FORMULA_MAX_TERMS];
		struct error error;

		ck_assert_int_eq(formula_weights(&formula, weights, &error), -EINVAL);
		ck_assert_contains(error.text, cases[i][1]);
	}
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("formula");
	TCase *tests = tcase_create("formula");

	tcase_add_checked_fixture(tests, NULL, release);
	tcase_add_test(tests, arithmetic_follows_the_usual_precedence);
	tcase_add_test(tests, division_by_zero_and_overflow_give_no_value);
	tcase_add_test(tests, terms_are_listed_once_in_lower_case);
	tcase_add_test(tests, a_fault_gives_its_offset_and_cause);
	tcase_add_test(tests, the_deepest_formula_fits_the_stack_and_a_deeper_one_is_refused);
	tcase_add_test(tests, too_many_terms_or_characters_are_refused);
	tcase_add_test(tests, a_weighted_sum_gives_its_weights);
	tcase_add_test(tests, what_is_no_weighted_sum_says_why);
	suite_add_tcase(suite, tests);
	return suite;
}
