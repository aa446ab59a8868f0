#pragma once

#include <stdbool.h>

#include "lib/base/arena.h"
#include "lib/base/error.h"

enum {
	FORMULA_MAX_TERMS = 32,
	FORMULA_MAX_LENGTH = 1024,
	FORMULA_MAX_NESTING = 16,
};

/* Arithmetic over stems: numbers, + - * /, brackets, min, max and `seconds`. */
struct formula {
	const char *text;
	const char *const *terms; /* each stem once, in lower case, in order of first use */
	size_t n_terms;
	const struct formula_step *steps;
	size_t n_steps;
};

/* Returns 0, -ENOMEM, or -EINVAL with the byte offset of the fault in *offset. */
int formula_parse(const char *text, struct arena *arena, struct formula *ret, size_t *offset,
		  struct error *error);

/* values[i] is terms[i]'s. False if it divides by zero or the result is not finite. */
bool formula_evaluate(const struct formula *formula, const double *values, double seconds,
		      double *ret);

/*
 * For a weighted sum of its terms, stores the weight of each. Returns 0, or -EINVAL with a clause
 * that says what else the formula does.
 */
int formula_weights(const struct formula *formula, double weights[FORMULA_MAX_TERMS],
		    struct error *error);
