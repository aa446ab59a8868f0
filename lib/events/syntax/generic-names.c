#include "lib/events/syntax/generic-names.h"

#include "lib/base/text.h"
#include <stdio.h>
#include <string.h>
#include <strings.h>

enum {
	SOFTWARE_CGROUP_SWITCHES = 11, /* missing from headers before Linux 5.13 */
	MISS = PERF_COUNT_HW_CACHE_RESULT_MISS << 16,
	LOAD = 1 << PERF_COUNT_HW_CACHE_OP_READ,
	STORE = 1 << PERF_COUNT_HW_CACHE_OP_WRITE,
	PREFETCH = 1 << PERF_COUNT_HW_CACHE_OP_PREFETCH,
};

/* clang-format off */
#define HARDWARE(id) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##id, "PERF_COUNT_HW_" #id
#define SOFTWARE(id) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##id, "PERF_COUNT_SW_" #id

static const struct {
	char name[24];
	char aliases[24];
	uint8_t type;
	uint8_t config;
	char symbol[40]; /* its name in Linux's headers, and in libpfm4 */
	char description[72];
} plain[] = {
	{"cycles", "cpu-cycles", HARDWARE(CPU_CYCLES), "Core clock cycles while not halted"},
	{"instructions", "", HARDWARE(INSTRUCTIONS), "Instructions retired"},
	{"cache-references", "", HARDWARE(CACHE_REFERENCES), "Requests to the cache that Linux picks for this CPU"},
	{"cache-misses", "", HARDWARE(CACHE_MISSES), "Misses in the cache that Linux picks for this CPU"},
	{"branches", "branch-instructions", HARDWARE(BRANCH_INSTRUCTIONS), "Branch instructions retired"},
	{"branch-misses", "", HARDWARE(BRANCH_MISSES), "Branches that were predicted wrongly"},
	{"bus-cycles", "", HARDWARE(BUS_CYCLES), "Bus clock cycles while not halted"},
	{"stalled-cycles-frontend", "idle-cycles-frontend", HARDWARE(STALLED_CYCLES_FRONTEND), "Cycles in which the front end supplied no work"},
	{"stalled-cycles-backend", "idle-cycles-backend", HARDWARE(STALLED_CYCLES_BACKEND), "Cycles in which the back end made no progress"},
	{"ref-cycles", "", HARDWARE(REF_CPU_CYCLES), "Cycles at the nominal frequency while not halted"},
	{"cpu-clock", "", SOFTWARE(CPU_CLOCK), "Time on the CPU's clock"},
	{"task-clock", "", SOFTWARE(TASK_CLOCK), "Time for which the target was on a CPU"},
	{"page-faults", "faults", SOFTWARE(PAGE_FAULTS), "Page faults"},
	{"context-switches", "cs", SOFTWARE(CONTEXT_SWITCHES), "Switches from one task to another"},
	{"cpu-migrations", "migrations", SOFTWARE(CPU_MIGRATIONS), "Moves of a task from one CPU to another"},
	{"minor-faults", "", SOFTWARE(PAGE_FAULTS_MIN), "Page faults served from memory"},
	{"major-faults", "", SOFTWARE(PAGE_FAULTS_MAJ), "Page faults that waited for storage"},
	{"alignment-faults", "", SOFTWARE(ALIGNMENT_FAULTS), "Unaligned accesses that the kernel mended"},
	{"emulation-faults", "", SOFTWARE(EMULATION_FAULTS), "Instructions that the kernel emulated"},
	{"cgroup-switches", "", PERF_TYPE_SOFTWARE, SOFTWARE_CGROUP_SWITCHES, "PERF_COUNT_SW_CGROUP_SWITCHES", "Switches to a task of another cgroup"},
};

/* In the order of their PERF_COUNT_HW_CACHE_* numbers. The first of each list is the usual name. */
static const struct {
	char names[40];
	uint8_t operations;
	char what[32];
} caches[] = {
	{"L1-dcache,l1-d,l1d,L1-data", LOAD | STORE | PREFETCH, "the level 1 data cache"},
	{"L1-icache,l1-i,l1i,L1-instruction", LOAD | PREFETCH, "the level 1 instruction cache"},
	{"LLC", LOAD | STORE | PREFETCH, "the last-level cache"},
	{"dTLB,d-tlb,Data-TLB", LOAD | STORE | PREFETCH, "the data TLB"},
	{"iTLB,i-tlb,Instruction-TLB", LOAD, "the instruction TLB"},
	{"branch,bpu,btb,bpc", LOAD, "the branch predictor"},
	{"node", LOAD | STORE | PREFETCH, "the local memory node"},
};

static const struct {
	char names[56];
	char plural[12];
	char what[12];
} operations[] = {
	{"load,loads,read", "loads", "Reads"},
	{"store,stores,write", "stores", "Writes"},
	{"prefetch,prefetches,speculative-read,speculative-load", "prefetches", "Prefetches"},
};

static const char results[][32] = {"refs,reference,ops,access", "misses,miss"};
/* clang-format on */

static int first_length(const char *names)
{
	return (int)strcspn(names, ",");
}

bool names_include(const char *names, const char *name, size_t length)
{
	while (*names) {
		const size_t own = (size_t)first_length(names);

		if (own == length && strncasecmp(names, name, length) == 0)
			return true;
		names += own + (names[own] == ',');
	}
	return false;
}

static void fill_plain(size_t i, struct generic_event *ret)
{
	*ret = (struct generic_event){
		.aliases = plain[i].aliases,
		.type = plain[i].type,
		.config = plain[i].config,
	};
	memcpy(ret->name, plain[i].name, sizeof(plain[i].name));
	memcpy(ret->description, plain[i].description, sizeof(plain[i].description));
}

static void fill_cache(unsigned cache, unsigned operation, bool miss, struct generic_event *ret)
{
	const char *cache_name = caches[cache].names;
	const char *verb = miss ? operations[operation].names : operations[operation].plural;

	*ret = (struct generic_event){
		.aliases = "",
		.type = PERF_TYPE_HW_CACHE,
		.config = cache | operation << 8 | (miss ? MISS : 0),
	};
	snprintf(ret->name, sizeof(ret->name), "%.*s-%.*s%s", first_length(cache_name), cache_name,
		 first_length(verb), verb, miss ? "-misses" : "");
	snprintf(ret->description, sizeof(ret->description), "%s that %s %s",
		 operations[operation].what, miss ? "missed" : "went to", caches[cache].what);
}

/* Steps over a leading name of the list and its hyphen. Names may hold hyphens themselves. */
static bool skip_name(const char *names, const char **text)
{
	for (const char *end = *text; *end;) {
		end = strchrnul(end + 1, '-');
		if (names_include(names, *text, (size_t)(end - *text)) && (!*end || end[1])) {
			*text = end + (*end == '-');
			return true;
		}
	}
	return false;
}

/* Reads CACHE-OPERATION, CACHE-RESULT or CACHE-OPERATION-RESULT. */
static bool find_cache(const char *name, struct generic_event *ret)
{
	unsigned cache = 0;
	unsigned operation = 0;

	while (cache < ARRAY_SIZE(caches) && !skip_name(caches[cache].names, &name))
		cache++;
	if (cache == ARRAY_SIZE(caches) || !*name)
		return false;
	while (operation < ARRAY_SIZE(operations) && !skip_name(operations[operation].names, &name))
		operation++;
	if (operation == ARRAY_SIZE(operations))
		operation = PERF_COUNT_HW_CACHE_OP_READ;

	const bool miss = !skip_name(results[0], &name) && skip_name(results[1], &name);
	if (*name || !(caches[cache].operations >> operation & 1))
		return false;
	fill_cache(cache, operation, miss, ret);
	return true;
}

bool generic_find(const char *name, struct generic_event *ret)
{
	for (size_t i = 0; i < ARRAY_SIZE(plain); i++) {
		if (strcasecmp(plain[i].name, name) == 0 ||
		    strcasecmp(plain[i].symbol, name) == 0 ||
		    names_include(plain[i].aliases, name, strlen(name))) {
			fill_plain(i, ret);
			return true;
		}
	}
	return find_cache(name, ret);
}

bool generic_at(size_t index, struct generic_event *ret)
{
	if (index < ARRAY_SIZE(plain)) {
		fill_plain(index, ret);
		return true;
	}
	index -= ARRAY_SIZE(plain);
	for (unsigned cache = 0; cache < ARRAY_SIZE(caches); cache++) {
		for (unsigned operation = 0; operation < ARRAY_SIZE(operations); operation++) {
			if (!(caches[cache].operations >> operation & 1))
				continue;
			if (index < ARRAY_SIZE(results)) {
				fill_cache(cache, operation, index, ret);
				return true;
			}
			index -= ARRAY_SIZE(results);
		}
	}
	return false;
}
