#pragma once

#include <stdint.h>

#include "daemon/formula/fact.h"
#include "daemon/formula/formula.h"

enum {
	FORMULA_MAX_STEPS = FORMULA_MAX_LENGTH,
};

enum operation {
	/* These have no operand. */
	STEP_NUMBER,
	STEP_TERM,
	STEP_SECONDS,
	STEP_FACT,
	/* One. */
	STEP_NEGATE,
	/* Two. */
	STEP_ADD,
	STEP_SUBTRACT,
	STEP_MULTIPLY,
	STEP_DIVIDE,
	STEP_REMAINDER,
	STEP_RATIO,
	STEP_MIN,
	STEP_MAX,
	STEP_LESS,
	STEP_GREATER,
	STEP_AND,
	STEP_OR,
	STEP_XOR,
	/* Three: the condition, the value if it holds, and the value if not. */
	STEP_IF,
};

/* A formula is a list of steps. Each works on earlier ones, and the last gives the result. */
struct formula_step {
	uint8_t operation;
	uint8_t index; /* of the term, or the enum fact */
	uint16_t operands[3];
	union {
		double number;
		const char *argument; /* of a fact that is a function */
	};
};

static inline unsigned step_count_operands(const struct formula_step *step)
{
	if (step->operation < STEP_NEGATE)
		return 0;
	return step->operation == STEP_NEGATE ? 1 : step->operation == STEP_IF ? 3 : 2;
}

/* The value of a step that has operands, from those of the earlier steps. NAN is "no value". */
double step_apply(const struct formula_step *step, const double *results);

/* A formula in the making. Start from {0}. */
struct formula_builder {
	const char *terms[FORMULA_MAX_TERMS];
	size_t n_terms;
	struct formula_step *steps;
	size_t n_steps;
	size_t capacity;
};

/* Returns the step's number, -ENOMEM, or -E2BIG past FORMULA_MAX_STEPS. */
int builder_add(struct formula_builder *builder, struct formula_step step);

/* Copies the steps and the list of terms, but not the texts. Returns 0 or -ENOMEM. */
int builder_finish(const struct formula_builder *builder, const char *text, struct arena *arena,
		   struct formula *ret);
