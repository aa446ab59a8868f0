#pragma once

#include "daemon/formula/fact.h"
#include "daemon/formula/formula.h"

/* A formula, and what its names are looked up in. */
struct formula_source {
	const char *name;
	const struct formula *formula;
	const void *context;
};

/* What a name stands for: a term, or else another formula. */
struct formula_meaning {
	void *term;
	struct formula_source inner;
};

/* Each call returns 0, or a negative errno that ends the expansion. */
struct formula_world {
	int (*fact)(void *data, const struct formula_source *source, enum fact fact,
		    const char *argument, double *ret);
	int (*name)(void *data, const struct formula_source *source, const char *name,
		    struct formula_meaning *ret);
	void *data;
};

/*
 * Fills in the facts, drops the branches that they rule out, and writes out each formula that is
 * referred to. The names of a dropped branch are never looked up. terms[i] receives what
 * ret->terms[i] stands for.
 *
 * Returns 0, -ENOMEM, what a call of the world gave, or with the error set, -ELOOP for a cycle or
 * a result that is too large.
 */
int formula_expand(const struct formula_source *source, const struct formula_world *world,
		   struct arena *arena, struct formula *ret, void *terms[FORMULA_MAX_TERMS],
		   struct error *error);
