/* Unless it says otherwise, a function here returns the number of a step, or a negative errno. */
#include "daemon/formula/expand.h"

#include <math.h>

#include "daemon/formula/step.h"
#include "lib/base/buffer.h"

/* A formula that was met. Until it is written out, its step is negative. */
struct reference {
	const struct formula *formula;
	int step;
};

struct expansion {
	const struct formula_world *world;
	struct formula_builder builder;
	void **terms;
	struct reference *references;
	size_t n_references;
	size_t capacity;
	struct error *error;
};

/* One formula while it is written out. Each array has an entry for each of its steps. */
struct frame {
	const struct formula_source *source;
	const struct frame *outer;
	unsigned depth;
	double *constants; /* NAN where the facts do not settle it */
	struct {
		bool needed;
		int step; /* what it became */
	} * notes;
};

static int write_formula(struct expansion *expansion, const struct formula_source *source,
			 const struct frame *outer);

static int too_large(struct expansion *expansion, const char *what, int most)
{
	return error_set(expansion->error, -ELOOP,
			 "with the formulas that it refers to, it has more than %d %s", most, what);
}

static int emit(struct expansion *expansion, struct formula_step step)
{
	const int r = builder_add(&expansion->builder, step);

	return r == -E2BIG ? too_large(expansion, "operations", FORMULA_MAX_STEPS) : r;
}

static int ask(const struct expansion *expansion, const struct frame *frame,
	       const struct formula_step *step, double *ret)
{
	return expansion->world->fact(expansion->world->data, frame->source, step->index,
				      step->argument, ret);
}

/* A fact that cannot be had may lie in a dropped branch, so here it is only unknown. */
static int find_constants(const struct expansion *expansion, const struct frame *frame)
{
	const struct formula *formula = frame->source->formula;

	for (size_t i = 0; i < formula->n_steps; i++) {
		const struct formula_step *step = &formula->steps[i];
		double value = step->operation == STEP_NUMBER ? step->number : NAN;

		if (step->operation == STEP_FACT) {
			const int r = ask(expansion, frame, step, &value);

			if (r == -ENOMEM)
				return r;
			value = r < 0 ? NAN : value;
		} else if (step_count_operands(step) > 0) {
			value = step_apply(step, frame->constants);
		}
		frame->constants[i] = value;
	}
	return 0;
}

/* The branch that a settled condition takes, or -1. */
static int taken_branch(const struct frame *frame, const struct formula_step *step)
{
	if (step->operation != STEP_IF || isnan(frame->constants[step->operands[0]]))
		return -1;
	return step->operands[frame->constants[step->operands[0]] != 0 ? 1 : 2];
}

static void mark_needed(const struct frame *frame)
{
	const struct formula *formula = frame->source->formula;

	frame->notes[formula->n_steps - 1].needed = true;
	for (size_t i = formula->n_steps; i-- > 0;) {
		const struct formula_step *step = &formula->steps[i];
		const int branch = taken_branch(frame, step);

		if (!frame->notes[i].needed || !isnan(frame->constants[i]))
			continue;
		if (branch >= 0)
			frame->notes[branch].needed = true;
		for (unsigned j = 0; j < step_count_operands(step) && branch < 0; j++)
			frame->notes[step->operands[j]].needed = true;
	}
}

static int write_name(struct expansion *expansion, const struct frame *frame, const char *name)
{
	struct formula_builder *builder = &expansion->builder;
	struct formula_meaning meaning = {0};
	size_t term = 0;
	const int r = expansion->world->name(expansion->world->data, frame->source, name, &meaning);

	if (r < 0)
		return r;
	if (!meaning.term)
		return write_formula(expansion, &meaning.inner, frame);
	while (term < builder->n_terms && expansion->terms[term] != meaning.term)
		term++;
	if (term == FORMULA_MAX_TERMS)
		return too_large(expansion, "events", FORMULA_MAX_TERMS);
	if (term == builder->n_terms) {
		builder->terms[builder->n_terms++] = name;
		expansion->terms[term] = meaning.term;
	}
	return emit(expansion,
		    (struct formula_step){.operation = STEP_TERM, .index = (uint8_t)term});
}

static int write_step(struct expansion *expansion, const struct frame *frame, size_t index)
{
	const struct formula *formula = frame->source->formula;
	struct formula_step step = formula->steps[index];
	struct formula_step number = {.operation = STEP_NUMBER, .number = frame->constants[index]};
	const int branch = taken_branch(frame, &step);

	if (!isnan(number.number))
		return emit(expansion, number);
	if (branch >= 0)
		return frame->notes[branch].step;
	if (step.operation == STEP_FACT)
		return ask(expansion, frame, &step, &number.number) ?: emit(expansion, number);
	if (step.operation == STEP_TERM)
		return write_name(expansion, frame, formula->terms[step.index]);
	for (unsigned i = 0; i < step_count_operands(&step); i++)
		step.operands[i] = (uint16_t)frame->notes[step.operands[i]].step;
	return emit(expansion, step);
}

static int write_steps(struct expansion *expansion, struct frame *frame)
{
	const size_t n = frame->source->formula->n_steps;

	frame->constants = calloc(n, sizeof(*frame->constants));
	frame->notes = calloc(n, sizeof(*frame->notes));

	int r = frame->constants && frame->notes ? find_constants(expansion, frame) : -ENOMEM;
	if (r == 0)
		mark_needed(frame);
	for (size_t i = 0; i < n && r >= 0; i++)
		if (frame->notes[i].needed)
			r = frame->notes[i].step = write_step(expansion, frame, i);
	free(frame->constants);
	free(frame->notes);
	return r;
}

static int refuse_cycle(struct expansion *expansion, const struct formula_source *source,
			const struct frame *outer)
{
	struct error chain;

	error_format(&chain, "%s", source->name);
	for (; outer && outer->source->formula != source->formula; outer = outer->outer)
		error_format(&chain, "%s -> %s", outer->source->name, chain.text);
	return error_set(expansion->error, -ELOOP, "the formulas form a cycle: %s -> %s",
			 source->name, chain.text);
}

/* Each formula is written once, however often it is referred to. */
static int write_formula(struct expansion *expansion, const struct formula_source *source,
			 const struct frame *outer)
{
	struct frame frame = {.source = source, .outer = outer};
	const size_t own = expansion->n_references;

	for (size_t i = 0; i < own; i++) {
		const struct reference *known = &expansion->references[i];

		if (known->formula == source->formula)
			return known->step >= 0 ? known->step
						: refuse_cycle(expansion, source, outer);
	}
	frame.depth = outer ? outer->depth + 1 : 0;
	if (frame.depth > FORMULA_MAX_NESTING)
		return too_large(expansion, "levels of references", FORMULA_MAX_NESTING);
	if (ARRAY_RESERVE(expansion->references, expansion->capacity, own + 1) < 0)
		return -ENOMEM;
	expansion->references[expansion->n_references++] = (struct reference){source->formula, -1};

	const int r = write_steps(expansion, &frame);
	expansion->references[own].step = r;
	return r;
}

int formula_expand(const struct formula_source *source, const struct formula_world *world,
		   struct arena *arena, struct formula *ret, void *terms[FORMULA_MAX_TERMS],
		   struct error *error)
{
	struct expansion expansion = {.world = world, .terms = terms, .error = error};
	struct formula_builder *builder = &expansion.builder;

	/* Whatever is written serves the result, so the result is the last step. */
	int r = write_formula(&expansion, source, NULL);
	for (size_t i = 0; i < builder->n_terms && r >= 0; i++)
		if (!(builder->terms[i] = arena_strdup(arena, builder->terms[i])))
			r = -ENOMEM;
	if (r >= 0)
		r = builder_finish(builder, arena_strdup(arena, source->formula->text), arena, ret);
	free(builder->steps);
	free(expansion.references);
	return r;
}
