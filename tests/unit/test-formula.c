#include <math.h>

#include "daemon/formula/expand.h"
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

/* The precedence is that of perf's tools/perf/util/expr.y. */
START_TEST(conditions_and_logic_bind_as_in_perf)
{
	static const struct {
		const char *text;
		double value;
	} cases[] = {
		{"a if b > 1 else c", 8},
		{"a + 1 if c else b + 1", 3},
		{"1 if c else 2 if c else 3", 3},
		{"a > b + 7", 0},
		{"b < a & a < 9", 1},
		{"1 | c & c", 1},
		{"1 | 1 ^ 1", 1},
		{"1 ^ 1 & c", 1},
		{"a ^ b", 0},
		{"a % 3 * 2", 4},
		{"7.9 % b", 1},
		{"d_ratio(a, b)", 4},
		{"a / duration_time", 2},
		{"- -a", 8},
		{"b if 1 else a / c", 2},
		{"max(a if c else b, 1)", 2},
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		ck_assert_msg(value_of(cases[i].text) == cases[i].value, "%s", cases[i].text);
}
END_TEST

START_TEST(an_idle_target_has_no_share)
{
	ck_assert_double_nan(value_of("d_ratio(c, c)"));
	ck_assert_double_nan(value_of("1 - d_ratio(c, 6 * c)"));
	ck_assert_double_nan(value_of("d_ratio(a, c)"));
	ck_assert_double_nan(value_of("c / c if c > 0 else 0"));
	ck_assert_double_eq(value_of("a * d_ratio(c, c)"), 0);
	ck_assert_double_eq(value_of("a / c if c > 0 else 0"), 0);
	ck_assert_double_eq(value_of("c / 2"), 0);
}
END_TEST

START_TEST(one_operand_can_settle_and_and_or)
{
	ck_assert_double_eq(value_of("c & NaN"), 0);
	ck_assert_double_eq(value_of("NaN | a"), 1);
	ck_assert_double_nan(value_of("a & NaN"));
	ck_assert_double_nan(value_of("c | NaN"));
	ck_assert_double_nan(value_of("a if NaN else b"));
	ck_assert_double_nan(value_of("a % c"));
}
END_TEST

START_TEST(an_event_keeps_its_case_and_loses_its_backslashes)
{
	const struct formula formula =
		parsed("cpu@A.B\\,cmask\\=1@k-topdown\\-be\\-bound+A.B:R/cpu_core@x,inv=1@");

	ck_assert_uint_eq(formula.n_terms, 4);
	ck_assert_str_eq(formula.terms[0], "cpu@A.B,cmask=1@k");
	ck_assert_str_eq(formula.terms[1], "topdown-be-bound");
	ck_assert_str_eq(formula.terms[2], "A.B:R");
	ck_assert_str_eq(formula.terms[3], "cpu_core@x,inv=1@");
}
END_TEST

/* SMT is on, and no other fact can be had. fN is library[N]; a, b and c are as in value_of(). */
static struct formula library[40];
static double stem_values[] = {8, 2, 0};

static int give_fact(UNUSED void *data, UNUSED const struct formula_source *source, enum fact fact,
		     UNUSED const char *argument, double *ret)
{
	*ret = 1;
	return fact == FACT_SMT_ON ? 0 : -ENODATA;
}

static int give_name(UNUSED void *data, UNUSED const struct formula_source *source,
		     const char *name, struct formula_meaning *ret)
{
	if (name[0] == 'f')
		ret->inner = (struct formula_source){
			.name = name, .formula = &library[strtol(name + 1, NULL, 10)]};
	else if (!name[1])
		ret->term = &stem_values[name[0] - 'a'];
	else
		return -ENOENT;
	return 0;
}

static int expand_first(struct formula *ret, double *value, struct error *error)
{
	const struct formula_world world = {give_fact, give_name, NULL};
	void *terms[FORMULA_MAX_TERMS];
	double values[FORMULA_MAX_TERMS];
	const int r = formula_expand(&(struct formula_source){.name = "f0", .formula = library},
				     &world, &arena, ret, terms, error);

	for (size_t i = 0; r == 0 && i < ret->n_terms; i++)
		values[i] = *(const double *)terms[i];
	if (r == 0)
		ck_assert(formula_evaluate(ret, values, 4, value));
	return r;
}

START_TEST(a_branch_that_the_facts_rule_out_is_never_looked_up)
{
	struct formula expanded;
	double value = 0;

	library[0] =
		parsed("(f1 + a if #SMT_on else unknown * #slots) + (unknown if 0 & c else 1)");
	library[1] = parsed("a / b");
	ck_assert_int_eq(expand_first(&expanded, &value, NULL), 0);
	ck_assert_uint_eq(expanded.n_terms, 2);
	ck_assert_double_eq(value, 13);
	library[1] = parsed("a * #slots");
	ck_assert_int_eq(expand_first(&expanded, &value, NULL), -ENODATA);
}
END_TEST

START_TEST(a_cycle_is_named)
{
	struct formula expanded;
	struct error error;
	double value;

	library[0] = parsed("a + f1");
	library[1] = parsed("f2");
	library[2] = parsed("b * f1");
	ck_assert_int_eq(expand_first(&expanded, &value, &error), -ELOOP);
	ck_assert_contains(error.text, "cycle: f1 -> f2 -> f1");
}
END_TEST

START_TEST(references_are_written_once_and_their_depth_is_limited)
{
	struct formula expanded;
	struct error error;
	double value = 0;

	for (int i = 0; i <= FORMULA_MAX_NESTING + 1; i++)
		library[i] = parsed(arena_printf(&arena, "f%d + f%d", i + 1, i + 1));
	ck_assert_int_eq(expand_first(&expanded, &value, &error), -ELOOP);
	ck_assert_contains(error.text, "32 levels");
	library[FORMULA_MAX_NESTING] = parsed("a");
	ck_assert_int_eq(expand_first(&expanded, &value, &error), 0);
	ck_assert_double_eq(value, 8 * exp2(FORMULA_MAX_NESTING));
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
	assert_refused("a if b", 6, "else");
	assert_refused("a >= b", 3, "only comparisons");
	assert_refused("a * #cpus", 4, "#num_cpus_online");
	assert_refused("cpu@a + b", 6, "the @ that ends");
	assert_refused("d_ratio(a, b, c)", 12, "an operator or )");
	assert_refused("has_event(1 + 2)", 12, "expected )");
	assert_refused("1e999", 0, "finite");
}
END_TEST

START_TEST(the_deepest_formula_is_taken_and_a_deeper_one_is_refused)
{
	CLEANUP(buffer_release) struct buffer text = {0};

	buffer_puts(&text, "c+1*");
	for (int i = 0; i < FORMULA_MAX_NESTING; i++)
		buffer_puts(&text, "max(c,c+1*");
	buffer_puts(&text, "-c");
	for (int i = 0; i < FORMULA_MAX_NESTING; i++)
		buffer_puts(&text, ")");
	ck_assert_double_eq(value_of(buffer_text(&text)), 0);
	assert_refused("(((((((((((((((((((((((((((((((((a", 33, "nested more than 32");
}
END_TEST

START_TEST(too_many_terms_or_characters_are_refused)
{
	CLEANUP(buffer_release) struct buffer text = {0};

	for (int i = 100; i < 100 + FORMULA_MAX_TERMS; i++)
		buffer_printf(&text, "e%d+", i);
	buffer_puts(&text, "more");
	assert_refused(buffer_text(&text), 640, "at most 128 events");
	buffer_printf(&text, "%4096s", "");
	assert_refused(buffer_text(&text), 4096, "at most 4096 characters");
}
END_TEST

START_TEST(a_weighted_sum_gives_its_weights)
{
	const struct formula formula = parsed("2 * (a - b / 4) + c * (1 + 2) - -a");
	double weights[FORMULA_MAX_TERMS];

	ck_assert(formula_weights(&formula, weights));
	ck_assert_double_eq(weights[0], 3);
	ck_assert_double_eq(weights[1], -0.5);
	ck_assert_double_eq(weights[2], 3);
}
END_TEST

START_TEST(other_formulas_are_no_sums_and_only_some_add_up)
{
	static const struct {
		const char *text;
		bool additive;
	} cases[] = {
		{"a * b", false},       {"2 / a", false},      {"a + 1", false},
		{"a * seconds", false}, {"4", false},          {"max(a, 0)", true},
		{"a * b / c", true},    {"a + seconds", true}, {"a if b > c else c", true},
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const struct formula formula = parsed(cases[i].text);
		double weights[FORMULA_MAX_TERMS];

		ck_assert_msg(!formula_weights(&formula, weights), "%s", cases[i].text);
		ck_assert_msg(formula_is_additive(&formula) == cases[i].additive, "%s",
			      cases[i].text);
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
	tcase_add_test(tests, the_deepest_formula_is_taken_and_a_deeper_one_is_refused);
	tcase_add_test(tests, too_many_terms_or_characters_are_refused);
	tcase_add_test(tests, a_weighted_sum_gives_its_weights);
	tcase_add_test(tests, other_formulas_are_no_sums_and_only_some_add_up);
	tcase_add_test(tests, conditions_and_logic_bind_as_in_perf);
	tcase_add_test(tests, an_idle_target_has_no_share);
	tcase_add_test(tests, one_operand_can_settle_and_and_or);
	tcase_add_test(tests, an_event_keeps_its_case_and_loses_its_backslashes);
	tcase_add_test(tests, a_branch_that_the_facts_rule_out_is_never_looked_up);
	tcase_add_test(tests, a_cycle_is_named);
	tcase_add_test(tests, references_are_written_once_and_their_depth_is_limited);
	suite_add_tcase(suite, tests);
	return suite;
}
