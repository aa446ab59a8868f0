#include "daemon/formula/step.h"

#include <math.h>

#include "lib/base/buffer.h"
#include "lib/base/map.h"

static double combine(enum operation operation, double left, double right)
{
	switch (operation) {
	case STEP_ADD:
		return left + right;
	case STEP_SUBTRACT:
		return left - right;
	case STEP_MULTIPLY:
		return left * right;
	case STEP_DIVIDE:
		return right == 0 ? NAN : left / right;
	case STEP_REMAINDER:
		return trunc(right) == 0 ? NAN : fmod(trunc(left), trunc(right));
	case STEP_RATIO:
		return right != 0 ? left / right : left == 0 ? 0 : NAN;
	case STEP_MIN:
		return MIN(left, right);
	case STEP_MAX:
		return MAX(left, right);
	case STEP_LESS:
		return left < right;
	case STEP_GREATER:
		return left > right;
	case STEP_AND:
		return left != 0 && right != 0;
	case STEP_OR:
		return left != 0 || right != 0;
	default:
		return (left != 0) != (right != 0);
	}
}

/* One operand can settle & and |. Anything else has no value unless both have one. */
static double combine_with_unknown(enum operation operation, double known)
{
	if (operation == STEP_AND && known == 0)
		return 0;
	return operation == STEP_OR && !isnan(known) && known != 0 ? 1 : NAN;
}

double step_apply(const struct formula_step *step, const double *results)
{
	const double first = results[step->operands[0]];

	if (step->operation == STEP_NEGATE)
		return -first;
	if (step->operation == STEP_IF)
		return isnan(first) ? NAN : results[step->operands[first != 0 ? 1 : 2]];

	const double second = results[step->operands[1]];
	if (isnan(first) || isnan(second))
		return combine_with_unknown(step->operation, isnan(first) ? second : first);

	const double result = combine(step->operation, first, second);
	return isfinite(result) ? result : NAN;
}

int builder_add(struct formula_builder *builder, struct formula_step step)
{
	if (builder->n_steps == FORMULA_MAX_STEPS)
		return -E2BIG;
	if (ARRAY_RESERVE(builder->steps, builder->capacity, builder->n_steps + 1) < 0)
		return -ENOMEM;
	builder->steps[builder->n_steps] = step;
	return (int)builder->n_steps++;
}

int builder_finish(const struct formula_builder *builder, const char *text, struct arena *arena,
		   struct formula *ret)
{
	const struct formula formula = {
		.text = text,
		.terms = arena_copy(arena, builder->terms, builder->n_terms,
				    sizeof(*builder->terms)),
		.n_terms = builder->n_terms,
		.steps = arena_copy(arena, builder->steps, builder->n_steps,
				    sizeof(*builder->steps)),
		.n_steps = builder->n_steps,
	};

	if (!formula.text || !formula.terms || !formula.steps)
		return -ENOMEM;
	*ret = formula;
	return 0;
}

uint64_t formula_digest(uint64_t digest, const struct formula *formula)
{
	for (size_t i = 0; i < formula->n_steps; i++) {
		const struct formula_step *step = &formula->steps[i];
		const double fields[] = {
			step->operation,   step->index,
			step->operands[0], step->operands[1],
			step->operands[2], step->operation == STEP_NUMBER ? step->number : 0};

		digest = hash_bytes(digest, fields, sizeof(fields));
	}
	return digest;
}
