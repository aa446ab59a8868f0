#pragma once

#include <jansson.h>

#include "lib/cpu/identity.h"

/*
 * Appends the products to the entries of `pmcd list`, and marks those that cover this CPU. The
 * pattern may be NULL. Returns 0 or -ENOMEM.
 */
int list_models(const struct cpu_identity *cpu, const char *pattern, json_t *entries);
