#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "lib/base/buffer.h"

enum {
	CPUSET_MAX = 8192, /* the most that Linux can be built for */
};

struct cpuset {
	uint64_t words[CPUSET_MAX / 64];
};

/* Reads a list such as "0-3,8"; empty text is the empty set. Returns 0, -EINVAL or -ERANGE. */
int cpuset_parse(const char *text, struct cpuset *ret);
void cpuset_format(const struct cpuset *set, struct buffer *out);

void cpuset_add(struct cpuset *set, int cpu);
void cpuset_remove(struct cpuset *set, int cpu);
bool cpuset_has(const struct cpuset *set, int cpu);
unsigned cpuset_count(const struct cpuset *set);
bool cpuset_equal(const struct cpuset *a, const struct cpuset *b);
bool cpuset_overlaps(const struct cpuset *a, const struct cpuset *b);
void cpuset_intersect(struct cpuset *set, const struct cpuset *other);
void cpuset_subtract(struct cpuset *set, const struct cpuset *other);

/* The highest CPU plus one, which is the length of an array by CPU; 0 for the empty set. */
unsigned cpuset_span(const struct cpuset *set);

/* The lowest CPU above `after`, or -1. */
int cpuset_next(const struct cpuset *set, int after);
#define CPUSET_FOREACH(cpu, set) \
	for (int cpu = cpuset_next(set, -1); (cpu) >= 0; (cpu) = cpuset_next(set, cpu))
