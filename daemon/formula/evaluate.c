#include <math.h>

#include "daemon/formula/step.h"

static double combine(enum operation operation, double left, double right)
{
	switch (operation) {
	case APPLY_ADD:
		return left + right;
	case APPLY_SUBTRACT:
		return left - right;
	case APPLY_MULTIPLY:
		return left * right;
	case APPLY_DIVIDE:
		return right == 0 ? NAN : left / right;
	case APPLY_MIN:
		return MIN(left, right);
	default:
		return MAX(left, right);
	}
}

bool formula_evaluate(const struct formula *formula, const double *values, double seconds,
		      double *ret)
{
	double stack[FORMULA_STACK_SIZE];
	double top = 0;
	size_t below = 0;

	for (size_t i = 0; i < formula->n_steps; i++) {
		const struct formula_step *step = &formula->steps[i];

		if (step->operation < APPLY_ADD) {
			stack[below++] = top;
			if (step->operation == PUSH_TERM)
				top = values[step->term];
			else
				top = step->operation == PUSH_SECONDS ? seconds : step->number;
		} else if (below > 0) {
			top = combine(step->operation, stack[--below], top);
		}
		/* At each step, or min and max could hide a division by zero. */
		if (!isfinite(top))
			return false;
	}
	*ret = top == 0 ? 0 : top; /* never -0 */
	return true;
}

/* A weighted sum of the terms, or else a constant. */
struct linear {
	bool varies;
	double constant;
	double weights[FORMULA_MAX_TERMS];
};

/* Returns NULL, or why the result is neither. */
static const char *combine_linear(enum operation operation, struct linear *left,
				  const struct linear *right)
{
	const bool additive = operation == APPLY_ADD || operation == APPLY_SUBTRACT;

	if (!left->varies && !right->varies) {
		left->constant = combine(operation, left->constant, right->constant);
		return isfinite(left->constant) ? NULL : "a weight is not finite";
	}
	if (operation == APPLY_MIN || operation == APPLY_MAX)
		return "this uses min or max";
	if (additive && left->varies != right->varies)
		return "this adds a constant";
	if (operation == APPLY_DIVIDE && right->varies)
		return "this divides by an event";
	if (operation == APPLY_MULTIPLY && left->varies && right->varies)
		return "this multiplies events";
	for (size_t i = 0; i < FORMULA_MAX_TERMS; i++) {
		left->weights[i] =
			combine(operation, left->varies ? left->weights[i] : left->constant,
				right->varies ? right->weights[i] : right->constant);
		if (!isfinite(left->weights[i]))
			return "a weight is not finite";
	}
	left->varies = true;
	return NULL;
}

int formula_weights(const struct formula *formula, double weights[FORMULA_MAX_TERMS],
		    struct error *error)
{
	struct linear stack[FORMULA_STACK_SIZE];
	const char *fault = NULL;
	size_t depth = 0;

	for (size_t i = 0; i < formula->n_steps && !fault; i++) {
		const struct formula_step *step = &formula->steps[i];

		if (step->operation == PUSH_SECONDS) {
			fault = "this uses seconds";
		} else if (step->operation < APPLY_ADD) {
			stack[depth] = (struct linear){.varies = step->operation == PUSH_TERM,
						       .constant = step->number};
			stack[depth++].weights[step->term] = 1;
		} else if (depth >= 2) {
			depth--;
			fault = combine_linear(step->operation, &stack[depth - 1], &stack[depth]);
		}
	}
	if (!fault && (depth == 0 || !stack[0].varies))
		fault = "this is a constant";
	if (fault)
		return error_set(error, -EINVAL, "%s", fault);
	for (size_t i = 0; i < formula->n_terms; i++)
		weights[i] = stack[0].weights[i];
	return 0;
}
