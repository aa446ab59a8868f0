#pragma once

#include "lib/base/error.h"
#include "lib/cpu/modifiers.h"

/*
 * Adds one word, in any letter case: `name`, `name=value`, or a run of perf's letters such as
 * `upp`. Returns 1; 0 if the word is no modifier; or -EINVAL for a value out of range, for two
 * values of one modifier, and for what Linux never offers (pc, cascade, force_ovf, occ_reset).
 */
int modifiers_parse(struct modifiers *modifiers, const char *word, struct error *error);
