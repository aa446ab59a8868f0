#include "lib/count/sample.h"

#include "lib/base/macros.h"

/* Levels that the headers of older kernels lack. */
enum {
	LEVEL_L2_MISS_BUFFER = 0x05,
	LEVEL_UNCACHED = 0x08,
};

static enum load_source by_level(union perf_mem_data_src origin)
{
	switch (origin.mem_lvl_num) {
	case PERF_MEM_LVLNUM_L1:
		return LOAD_L1;
	case PERF_MEM_LVLNUM_LFB:
	case LEVEL_L2_MISS_BUFFER:
		return LOAD_FILL_BUFFER;
	case PERF_MEM_LVLNUM_L2:
		return origin.mem_remote ? LOAD_REMOTE_CACHE : LOAD_L2;
	case PERF_MEM_LVLNUM_L3:
		return origin.mem_remote ? LOAD_REMOTE_CACHE : LOAD_L3;
	case PERF_MEM_LVLNUM_ANY_CACHE:
		return origin.mem_remote ? LOAD_REMOTE_CACHE : LOAD_OTHER;
	case PERF_MEM_LVLNUM_RAM:
		return origin.mem_remote ? LOAD_REMOTE_DRAM : LOAD_LOCAL_DRAM;
	case LEVEL_UNCACHED:
		return LOAD_UNCACHED;
	case 0:
	case PERF_MEM_LVLNUM_NA:
		return LOAD_UNKNOWN;
	default:
		return LOAD_OTHER;
	}
}

/* The older flags come first: for remote DRAM, some CPUs' level number says L3. */
static enum load_source by_flags(union perf_mem_data_src origin)
{
	static const struct {
		unsigned flags;
		enum load_source source;
	} levels[] = {
		{PERF_MEM_LVL_UNC, LOAD_UNCACHED},
		{PERF_MEM_LVL_IO, LOAD_OTHER},
		{PERF_MEM_LVL_REM_RAM1 | PERF_MEM_LVL_REM_RAM2, LOAD_REMOTE_DRAM},
		{PERF_MEM_LVL_REM_CCE1 | PERF_MEM_LVL_REM_CCE2, LOAD_REMOTE_CACHE},
		{PERF_MEM_LVL_LOC_RAM, LOAD_LOCAL_DRAM},
		{PERF_MEM_LVL_L3, LOAD_L3},
		{PERF_MEM_LVL_L2, LOAD_L2},
		{PERF_MEM_LVL_LFB, LOAD_FILL_BUFFER},
		{PERF_MEM_LVL_L1, LOAD_L1},
	};

	for (size_t i = 0; i < ARRAY_SIZE(levels); i++)
		if (origin.mem_lvl & levels[i].flags)
			return levels[i].source;
	return by_level(origin);
}

static enum load_source load_source_of(union perf_mem_data_src origin)
{
	const enum load_source source = by_flags(origin);
	const bool snooped = (origin.mem_snoop & (PERF_MEM_SNOOP_HIT | PERF_MEM_SNOOP_HITM)) ||
			     (origin.mem_snoopx & PERF_MEM_SNOOPX_FWD);

	/* A miss names the last level that was tried, not the one that answered. */
	if (origin.mem_lvl & PERF_MEM_LVL_MISS)
		return LOAD_UNKNOWN;
	return snooped && (source == LOAD_L2 || source == LOAD_L3) ? LOAD_OTHER_CORE : source;
}

bool sample_decode_load(const void *body, size_t size, struct load_sample *ret)
{
	const uint64_t *words = body;

	if (size != 2 * sizeof(*words))
		return false;
	ret->cycles = words[0];
	ret->source = load_source_of((union perf_mem_data_src){.val = words[1]});
	return true;
}

const char *load_source_name(enum load_source source)
{
	static const char *const names[N_LOAD_SOURCES] = {
		[LOAD_L1] = "l1",
		[LOAD_FILL_BUFFER] = "fill_buffer",
		[LOAD_L2] = "l2",
		[LOAD_L3] = "l3",
		[LOAD_OTHER_CORE] = "other_core",
		[LOAD_REMOTE_CACHE] = "remote_cache",
		[LOAD_LOCAL_DRAM] = "local_dram",
		[LOAD_REMOTE_DRAM] = "remote_dram",
		[LOAD_UNCACHED] = "uncached",
		[LOAD_OTHER] = "other",
		[LOAD_UNKNOWN] = "unknown",
	};

	return names[source];
}

bool sample_tally_branches(const void *body, size_t size, struct branch_tally *tally)
{
	const uint64_t *count = body;

	if (size < sizeof(*count))
		return false;

	const struct perf_branch_entry *entries = (const void *)(count + 1);
	const size_t n = (size - sizeof(*count)) / sizeof(*entries);
	if (*count != n)
		return false;
	for (size_t i = 0; i < n; i++) {
		enum branch_outcome outcome = BRANCH_UNTOLD;

		if (entries[i].mispred != entries[i].predicted)
			outcome = entries[i].mispred ? BRANCH_MISPREDICTED : BRANCH_PREDICTED;
		tally->counts[entries[i].type][outcome]++;
	}
	return true;
}

const char *branch_kind_name(unsigned kind)
{
	static const char *const names[N_BRANCH_KINDS] = {
		"unknown",   "cond",          "uncond",         "indirect",
		"call",      "indirect_call", "return",         "syscall",
		"sysret",    "cond_call",     "cond_return",    "exception_return",
		"interrupt", "system_error",  "no_transaction", "other",
	};

	return names[kind];
}

const char *branch_outcome_name(enum branch_outcome outcome)
{
	static const char *const names[N_BRANCH_OUTCOMES] = {
		[BRANCH_PREDICTED] = "predicted",
		[BRANCH_MISPREDICTED] = "mispredicted",
		[BRANCH_UNTOLD] = "unknown",
	};

	return names[outcome];
}
