#pragma once

/* What the records of a sampled event say. Their addresses are never read. */

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define LOAD_SAMPLE_TYPE (PERF_SAMPLE_WEIGHT | PERF_SAMPLE_DATA_SRC)
#define BRANCH_SAMPLE_TYPE PERF_SAMPLE_BRANCH_STACK

enum load_source {
	LOAD_L1,
	LOAD_FILL_BUFFER,
	LOAD_L2,
	LOAD_L3,
	LOAD_OTHER_CORE,
	LOAD_REMOTE_CACHE,
	LOAD_LOCAL_DRAM,
	LOAD_REMOTE_DRAM,
	LOAD_UNCACHED,
	LOAD_OTHER, /* known, and none of those: L4, persistent or CXL memory, I/O */
	LOAD_UNKNOWN,
	N_LOAD_SOURCES,
};

struct load_sample {
	uint64_t cycles;
	enum load_source source;
};

/* False if the body is not that of LOAD_SAMPLE_TYPE. */
bool sample_decode_load(const void *body, size_t size, struct load_sample *ret);
const char *load_source_name(enum load_source source);

enum {
	N_BRANCH_KINDS = 16, /* PERF_BR_* */
};

enum branch_outcome {
	BRANCH_PREDICTED,
	BRANCH_MISPREDICTED,
	BRANCH_UNTOLD,
	N_BRANCH_OUTCOMES,
};

struct branch_tally {
	uint32_t counts[N_BRANCH_KINDS][N_BRANCH_OUTCOMES];
};

/* Adds a record's branches. False, and adds none, if the body is not that of BRANCH_SAMPLE_TYPE. */
bool sample_tally_branches(const void *body, size_t size, struct branch_tally *tally);
const char *branch_kind_name(unsigned kind);
const char *branch_outcome_name(enum branch_outcome outcome);
