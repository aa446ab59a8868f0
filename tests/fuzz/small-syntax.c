/* Formulas, CPU lists and the headers of a request. */
#include <ctype.h>
#include <math.h>

#include "daemon/formula/expand.h"
#include "daemon/http/accept.h"
#include "lib/base/cpuset.h"
#include "tests/fuzz/fuzz.h"

static void check_terms(const struct formula *formula)
{
	REQUIRE(formula->n_terms <= FORMULA_MAX_TERMS);
	for (size_t i = 0; i < formula->n_terms; i++) {
		REQUIRE(!formula_is_word(formula->terms[i]) ||
			(is_stem(formula->terms[i]) &&
			 strcasestr(formula->text, formula->terms[i])));
		for (size_t earlier = 0; earlier < i; earlier++)
			REQUIRE(strcmp(formula->terms[i], formula->terms[earlier]) != 0);
	}
}

/* A weighted sum doubles with its term. A power of 2 keeps that exact, short of the extremes. */
static void check_weights(const struct formula *formula)
{
	double weights[FORMULA_MAX_TERMS];

	if (!formula_weights(formula, weights))
		return;
	for (size_t i = 0; i < formula->n_terms; i++) {
		double values[FORMULA_MAX_TERMS] = {0};
		double result;

		values[i] = 2;
		REQUIRE(isfinite(weights[i]));
		if (formula_evaluate(formula, values, 1, &result) &&
		    !strpbrk(formula->text, "eEpP") && strlen(formula->text) < 256)
			REQUIRE(result == 2 * weights[i]);
	}
}

/* Each fact is its number modulo 3. The name `self` is the formula, and any other is a term. */
static int give_fact(UNUSED void *data, UNUSED const struct formula_source *source, enum fact fact,
		     UNUSED const char *argument, double *ret)
{
	*ret = fact % 3;
	return 0;
}

static int give_name(void *values, const struct formula_source *source, const char *name,
		     struct formula_meaning *ret)
{
	size_t term = 0;

	while (source->formula->terms[term] != name)
		term++;
	if (strcmp(name, "self") == 0)
		ret->inner = *source;
	else
		ret->term = (double *)values + term;
	return 0;
}

/* Folding keeps every value that the formula had before its facts were known. */
static void check_expansion(const struct formula *formula, double *values, struct arena *arena)
{
	const struct formula_world world = {give_fact, give_name, values};
	void *terms[FORMULA_MAX_TERMS];
	double kept[FORMULA_MAX_TERMS];
	struct formula expanded;
	struct error error;
	double before, after;
	const int r = formula_expand(&(struct formula_source){.name = "self", .formula = formula},
				     &world, arena, &expanded, terms, &error);

	if (r < 0) {
		REQUIRE_OF(error.text, r == -ELOOP && strcasestr(formula->text, "self"));
		return;
	}
	REQUIRE(expanded.n_terms <= formula->n_terms && expanded.n_steps <= formula->n_steps);
	for (size_t i = 0; i < expanded.n_terms; i++)
		kept[i] = *(const double *)terms[i];
	if (expanded.n_terms > 0 && formula_evaluate(formula, values, 0.5, &before))
		REQUIRE(formula_evaluate(&expanded, kept, 0.5, &after) && after == before);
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
		values[i] = (double)(i + 1) * 1e18;
	check_expansion(&formula, values, &arena);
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
