#include "lib/base/cpuset.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

static const char *skip_space(const char *text)
{
	return text + strspn(text, " \t\r\n");
}

static int parse_cpu(const char **text)
{
	const char *next = skip_space(*text);
	int cpu = 0;

	if (!isdigit((unsigned char)*next))
		return -EINVAL;
	for (; isdigit((unsigned char)*next); next++) {
		cpu = cpu * 10 + (*next - '0');
		if (cpu >= CPUSET_MAX)
			return -ERANGE;
	}
	*text = skip_space(next);
	return cpu;
}

static int parse_range(const char **text, struct cpuset *set)
{
	const int first = parse_cpu(text);
	int last = first;

	if (first >= 0 && **text == '-') {
		(*text)++;
		last = parse_cpu(text);
	}
	if (last < 0)
		return last;
	if (last < first)
		return -EINVAL;
	for (int word = first / 64; word <= last / 64; word++) {
		const int low = MAX(first - word * 64, 0);
		const int high = MIN(last - word * 64, 63);

		set->words[word] |= (UINT64_MAX << low) & (UINT64_MAX >> (63 - high));
	}
	return 0;
}

int cpuset_parse(const char *text, struct cpuset *ret)
{
	struct cpuset set = {0};

	text = skip_space(text);
	for (bool first = true; *text; first = false) {
		if (!first && *text++ != ',')
			return -EINVAL;

		const int r = parse_range(&text, &set);
		if (r < 0)
			return r;
	}
	*ret = set;
	return 0;
}

void cpuset_format(const struct cpuset *set, struct buffer *out)
{
	const char *separator = "";

	CPUSET_FOREACH (cpu, set) {
		if (!cpuset_has(set, cpu - 1))
			buffer_printf(out, "%s%d", separator, cpu);
		else if (!cpuset_has(set, cpu + 1))
			buffer_printf(out, "-%d", cpu);
		separator = ",";
	}
}

void cpuset_add(struct cpuset *set, int cpu)
{
	if (cpu >= 0 && cpu < CPUSET_MAX)
		set->words[cpu / 64] |= UINT64_C(1) << (cpu % 64);
}

void cpuset_remove(struct cpuset *set, int cpu)
{
	if (cpuset_has(set, cpu))
		set->words[cpu / 64] &= ~(UINT64_C(1) << (cpu % 64));
}

bool cpuset_has(const struct cpuset *set, int cpu)
{
	return cpu >= 0 && cpu < CPUSET_MAX && ((set->words[cpu / 64] >> (cpu % 64)) & 1);
}

unsigned cpuset_count(const struct cpuset *set)
{
	unsigned count = 0;

	for (size_t i = 0; i < ARRAY_SIZE(set->words); i++)
		count += (unsigned)__builtin_popcountll(set->words[i]);
	return count;
}

bool cpuset_equal(const struct cpuset *a, const struct cpuset *b)
{
	return memcmp(a->words, b->words, sizeof(a->words)) == 0;
}

bool cpuset_overlaps(const struct cpuset *a, const struct cpuset *b)
{
	for (size_t i = 0; i < ARRAY_SIZE(a->words); i++)
		if (a->words[i] & b->words[i])
			return true;
	return false;
}

void cpuset_intersect(struct cpuset *set, const struct cpuset *other)
{
	for (size_t i = 0; i < ARRAY_SIZE(set->words); i++)
		set->words[i] &= other->words[i];
}

void cpuset_subtract(struct cpuset *set, const struct cpuset *other)
{
	for (size_t i = 0; i < ARRAY_SIZE(set->words); i++)
		set->words[i] &= ~other->words[i];
}

unsigned cpuset_span(const struct cpuset *set)
{
	unsigned span = 0;

	CPUSET_FOREACH (cpu, set)
		span = (unsigned)cpu + 1;
	return span;
}

int cpuset_next(const struct cpuset *set, int after)
{
	for (int cpu = after + 1; cpu < CPUSET_MAX; cpu = (cpu | 63) + 1) {
		const uint64_t rest = set->words[cpu / 64] >> (cpu % 64);

		if (rest)
			return cpu + __builtin_ctzll(rest);
	}
	return -1;
}
