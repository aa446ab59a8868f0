#pragma once

#include "lib/base/error.h"
#include "lib/cpu/modifiers.h"

/*
 * Adds one word: `name`, `name=value`, Intel's `c2`, or a run of perf's letters such as `uppG`.
 * Returns 1; 0 if the word is no modifier; or -EINVAL for a value out of range, for two values of
 * one modifier, and for what is never offered, such as pc.
 */
int modifiers_parse(struct modifiers *modifiers, const char *word, struct error *error);

/* Returns 0, or -EINVAL with both meanings for an `I` or an `e` that stands alone. */
int modifiers_check_ambiguity(const struct modifiers *modifiers, struct error *error);

/* For a letter that only perf takes: what it does there, and what to write. Else NULL. */
const char *modifiers_perf_meaning(char letter);
