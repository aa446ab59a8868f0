#include <math.h>

#include "daemon/formula/step.h"

static bool is_idle(const struct formula *formula, const double *values)
{
	for (size_t i = 0; i < formula->n_terms; i++)
		if (values[i] != 0)
			return false;
	return true;
}

static bool divides_by_zero(const struct formula_step *step, const double *results)
{
	return (step->operation == STEP_DIVIDE || step->operation == STEP_RATIO) &&
	       results[step->operands[1]] == 0;
}

static double value_of(const struct formula_step *step, const double *values, double seconds,
		       const double *results)
{
	switch (step->operation) {
	case STEP_NUMBER:
		return step->number;
	case STEP_TERM:
		return values[step->index];
	case STEP_SECONDS:
		return seconds;
	case STEP_FACT:
		return NAN;
	default:
		return step_apply(step, results);
	}
}

bool formula_evaluate(const struct formula *formula, const double *values, double seconds,
		      double *ret)
{
	const bool idle = is_idle(formula, values);
	double results[FORMULA_MAX_STEPS];
	double result = NAN;

	for (size_t i = 0; i < formula->n_steps; i++) {
		const struct formula_step *step = &formula->steps[i];

		result = value_of(step, values, seconds, results);
		/* A target that did nothing has no share, whatever d_ratio or a condition makes of
		 * it. */
		if (idle && divides_by_zero(step, results))
			return false;
		results[i] = result;
	}
	if (!isfinite(result))
		return false;
	*ret = result == 0 ? 0 : result; /* never -0 */
	return true;
}

/* How a step depends on the terms. */
enum shape {
	SHAPE_CONSTANT,
	SHAPE_SUM,
	SHAPE_OTHER,
};

static enum shape shape_of(const struct formula_step *step, const uint8_t *shapes)
{
	if (step_count_operands(step) == 0)
		return step->operation == STEP_NUMBER ? SHAPE_CONSTANT
		       : step->operation == STEP_TERM ? SHAPE_SUM
						      : SHAPE_OTHER;

	const enum shape left = shapes[step->operands[0]];
	if (step->operation == STEP_NEGATE)
		return left;

	const enum shape right = shapes[step->operands[1]];
	if (step->operation == STEP_IF)
		return SHAPE_OTHER;
	if (step->operation == STEP_ADD || step->operation == STEP_SUBTRACT)
		return left == right ? left : SHAPE_OTHER;
	if (step->operation == STEP_MULTIPLY && left == SHAPE_CONSTANT)
		return right;
	if (step->operation == STEP_MULTIPLY || step->operation == STEP_DIVIDE)
		return right == SHAPE_CONSTANT ? left : SHAPE_OTHER;
	return left == SHAPE_CONSTANT && right == SHAPE_CONSTANT ? SHAPE_CONSTANT : SHAPE_OTHER;
}

bool formula_weights(const struct formula *formula, double weights[FORMULA_MAX_TERMS])
{
	uint8_t shapes[FORMULA_MAX_STEPS];
	double values[FORMULA_MAX_TERMS] = {0};
	enum shape shape = SHAPE_OTHER;

	for (size_t i = 0; i < formula->n_steps; i++) {
		shape = shape_of(&formula->steps[i], shapes);
		shapes[i] = shape;
	}

	bool is_sum = shape == SHAPE_SUM;
	for (size_t i = 0; i < formula->n_terms && is_sum; i++) {
		values[i] = 1;
		is_sum = formula_evaluate(formula, values, 0, &weights[i]);
		values[i] = 0;
	}
	return is_sum;
}

/* It tries one reading and its double. The counts are arbitrary, but all different. */
bool formula_is_additive(const struct formula *formula)
{
	double values[FORMULA_MAX_TERMS] = {0};
	double results[2];

	for (unsigned length = 1; length <= 2; length++) {
		for (size_t i = 0; i < formula->n_terms; i++)
			values[i] = length * 1e6 / (double)(i + 1);
		if (!formula_evaluate(formula, values, length, &results[length - 1]))
			return true;
	}
	return fabs(results[1] - 2 * results[0]) <= 1e-9 * fabs(results[1]);
}
