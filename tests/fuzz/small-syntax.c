/* Formulas, CPU lists and the headers of a request. */
#include <ctype.h>
#include <math.h>

#include "daemon/formula/formula.h"
#include "daemon/http/accept.h"
#include "lib/base/cpuset.h"
#include "tests/fuzz/fuzz.h"

static void check_terms(const struct formula *formula)
{
	REQUIRE(formula->n_terms <= FORMULA_MAX_TERMS);
	for (size_t i = 0; i < formula->n_terms; i++) {
		REQUIRE(is_stem(formula->terms[i]) && strcasestr(formula->text, formula->terms[i]));
		for (size_t earlier = 0; earlier < i; earlier++)
			REQUIRE(strcmp(formula->terms[i], formula->terms[earlier]) != 0);
	}
}

/* A weighted sum gives a term's weight when that term is 1 and the others are 0. */
static void check_weights(const struct formula *formula)
{
	double weights[FORMULA_MAX_TERMS];
	struct error error;

	if (formula_weights(formula, weights, &error) < 0)
		return;
	for (size_t i = 0; i < formula->n_terms; i++) {
		double values[FORMULA_MAX_TERMS] = {0};
		double result;

		values[i] = 1;
		REQUIRE(formula_evaluate(formula, values, 1, &result));
		REQUIRE(fabs(result - weights[i]) <= 1e-9 * fabs(result));
	}
}

void fuzz_formula(char *text, UNUSED size_t size)
{
	CLEANUP(arena_release) struct arena arena = {0};
	struct formula formula;
	struct error error = {""};
	size_t offset = SIZE_MAX;
	double values[FORMULA_MAX_TERMS];
	double result;
	const int r = formula_parse(text, &arena, &formula, &offset, &error);

	if (r < 0) {
		REQUIRE_OF(error.text, r == -EINVAL && offset <= strlen(text) && *error.text);
		return;
	}
	check_terms(&formula);
	check_weights(&formula);
	for (size_t i = 0; i < FORMULA_MAX_TERMS; i++)
		values[i] = (double)i * 1e18;
	REQUIRE(!formula_evaluate(&formula, values, 0.5, &result) || isfinite(result));
}

void fuzz_cpu_list(char *text, UNUSED size_t size)
{
	CLEANUP(buffer_release) struct buffer written = {0};
	struct cpuset set, again;
	const int r = cpuset_parse(text, &set);

	if (r < 0) {
		REQUIRE(r == -EINVAL || r == -ERANGE);
		return;
	}
	REQUIRE((cpuset_count(&set) > 0) == (strpbrk(text, "0123456789") != NULL));
	cpuset_format(&set, &written);
	REQUIRE(cpuset_parse(buffer_text(&written), &again) == 0 && cpuset_equal(&set, &again));
	REQUIRE(written.length <= strlen(text));
}

void fuzz_accept(char *text, size_t size)
{
	const size_t format = accept_format(text);
	const bool gzip = accept_gzip(text);

	REQUIRE(format == 0 || strcasestr(text, "application/openmetrics-text"));
	REQUIRE(!gzip || strcasestr(text, "gzip") || strchr(text, '*'));
	for (size_t i = 0; i < size; i++)
		text[i] = (char)toupper((unsigned char)text[i]);
	REQUIRE(accept_format(text) == format && accept_gzip(text) == gzip);
}
