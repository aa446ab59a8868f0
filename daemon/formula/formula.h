#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "lib/base/arena.h"
#include "lib/base/error.h"

enum {
	FORMULA_MAX_TERMS = 128,
	FORMULA_MAX_LENGTH = 4096,
	FORMULA_MAX_NESTING = 32,
};

/* Arithmetic over names, in the grammar of perf's metrics. docs/formulas.md describes it. */
struct formula {
	const char *text;
	/* Each name once, in order of first use. A plain word is in lower case. */
	const char *const *terms;
	size_t n_terms;
	const struct formula_step *steps;
	size_t n_steps;
};

/* Returns 0, -ENOMEM, or -EINVAL with the byte offset of the fault in *offset. */
int formula_parse(const char *text, struct arena *arena, struct formula *ret, size_t *offset,
		  struct error *error);

/* Whether a term has only letters, digits and _. Any other can only be an event. */
bool formula_is_word(const char *term);

/*
 * values[i] is terms[i]'s, or NAN if it is unknown. False if the result depends on an unknown
 * value, a division by zero, an overflow, or a fact that formula_expand() has not filled in.
 */
bool formula_evaluate(const struct formula *formula, const double *values, double seconds,
		      double *ret);

/* True if the formula is a weighted sum of its terms. It then stores the weight of each. */
bool formula_weights(const struct formula *formula, double weights[FORMULA_MAX_TERMS]);

/* Whether a reading twice as long gives twice the value, so that readings can be added up. */
bool formula_is_additive(const struct formula *formula);

/* Adds to a digest of hash_bytes() what the formula does with its terms. */
uint64_t formula_digest(uint64_t digest, const struct formula *formula);
