#pragma once

#include "lib/base/error.h"
#include "lib/cpu/identity.h"
#include "lib/kernel/kernel.h"

/* Identifies the running CPU. What cannot be learnt stays 0. */
void cpu_identify(struct kernel *kernel, struct cpu_identity *ret);

/*
 * Describes another CPU from `--model` and `--leaf-0a`. A NULL model keeps the one in *identity;
 * a NULL leaf means what that model reports. Returns 0 or -EINVAL.
 */
int cpu_describe(const char *model, const char *leaf_0a, struct cpu_identity *identity,
		 struct error *error);

/*
 * Whether an entry of `when` holds. It is a product's name, or a glob on the CPU's name with or
 * without its stepping, in any case. The presets also write "tag:NAME", for a tag of its model.
 */
bool cpu_matches(const struct cpu_identity *identity, const char *text);

/* False for an entry of `when` that is no product, glob or name of a known vendor's CPU. */
bool cpu_could_match(const char *text);
