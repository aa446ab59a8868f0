#pragma once

#include "daemon/formula/formula.h"

enum {
	/* Each level of nesting can leave an argument, an addend and a factor waiting. */
	FORMULA_STACK_SIZE = 3 * (FORMULA_MAX_NESTING + 1) + 1,
};

enum operation {
	/* These push a value. */
	PUSH_NUMBER,
	PUSH_TERM,
	PUSH_SECONDS,
	/* These replace the top two values with one. */
	APPLY_ADD,
	APPLY_SUBTRACT,
	APPLY_MULTIPLY,
	APPLY_DIVIDE,
	APPLY_MIN,
	APPLY_MAX,
};

/* A formula is kept in postfix order. */
struct formula_step {
	enum operation operation;
	unsigned term;
	double number;
};
