#include "lib/events/syntax/portable-names.h"

#include <string.h>
#include <strings.h>

#include "lib/events/syntax/generic-names.h"

/* What follows the start, in any letter case; or NULL. */
static const char *after(const char *text, const char *start)
{
	return strncasecmp(text, start, strlen(start)) == 0 ? text + strlen(start) : NULL;
}

static const char *drop_prefix(const char *text)
{
	static const char prefixes[][16] = {
		"perf::", "perf_raw::", "ix86arch::", "rapl::", "amd64_rapl::"};

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++) {
		const char *rest = after(text, prefixes[i]);

		if (rest && *rest)
			return rest;
	}
	return text;
}

/* L1D:READ:MISS is L1D-READ-MISS. Without umasks, libpfm4 means the reads. */
static const char *cache_spelling(const char *text, struct arena *arena)
{
	const int length = (int)strcspn(text, ":");
	const bool last_level = length == 2 && after(text, "LL");
	const char *rest = text + length;
	const char *operation = "read";
	const char *result = "access";

	while (*rest == ':') {
		const size_t word = strcspn(rest + 1, ":");

		if (names_include("read,write,prefetch", rest + 1, word))
			operation = rest + 1;
		else if (names_include("access,miss", rest + 1, word))
			result = rest + 1;
		else
			break;
		rest += 1 + word;
	}
	return arena_printf(arena, "%.*s%s-%.*s-%.*s%s", length, text, last_level ? "C" : "",
			    (int)strcspn(operation, ":"), operation, (int)strcspn(result, ":"),
			    result, rest);
}

const char *portable_spelling(const char *text, struct arena *arena)
{
	static const char energies[][2][24] = {
		{"RAPL_ENERGY_PKG", "power/energy-pkg/"},
		{"RAPL_ENERGY_DRAM", "power/energy-ram/"},
		{"RAPL_ENERGY_CORES", "power/energy-cores/"},
		{"RAPL_ENERGY_GPU", "power/energy-gpu/"},
		{"RAPL_ENERGY_PSYS", "power/energy-psys/"},
	};
	const char *plain = drop_prefix(text);
	const char *cache = after(plain, "PERF_COUNT_HW_CACHE_");

	for (size_t i = 0; i < ARRAY_SIZE(energies); i++)
		if (strcasecmp(plain, energies[i][0]) == 0)
			return energies[i][1];
	if (cache && names_include("L1D,L1I,LL,DTLB,ITLB,BPU,NODE", cache, strcspn(cache, ":")))
		return cache_spelling(cache, arena);
	return plain;
}
