#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
	/* The most events in a kernel group. Each open walks the group, so the cost is squared. */
	PART_MAX_MEMBERS = 256,
};

/* What a read of a kernel group gives, in the kernel's own layout. */
struct reading {
	uint64_t n_values;
	uint64_t enabled;
	uint64_t running;
	uint64_t values[PART_MAX_MEMBERS];
};

/* The bytes of a reading that are in use; stored readings are allocated at this size. */
static inline size_t reading_size(size_t n_values)
{
	return offsetof(struct reading, values) + n_values * sizeof(uint64_t);
}

/* How far a 64-bit count moved, across a wrap too. A step back is 0, never a huge step forward. */
static inline uint64_t count_delta(uint64_t before, uint64_t after)
{
	return after - before > INT64_MAX ? 0 : after - before;
}

enum verdict {
	VERDICT_COMMIT,  /* multiply the deltas by scale_factor() */
	VERDICT_WAIT,    /* too little was measured: keep the baseline until the next reading */
	VERDICT_STARVED, /* waited too long: move the baseline, and estimate nothing */
};

/*
 * Judges the times since the last commit, in nanoseconds; `elapsed` is that on the wall clock. At a
 * target's end nothing waits.
 */
enum verdict scale_judge(uint64_t enabled, uint64_t running, uint64_t elapsed, bool final);

/* What the counts of an interval are multiplied by to make up for multiplexing. */
double scale_factor(uint64_t enabled, uint64_t running);

/* Whether a Pentium 4 can have counted so much. The first use of a counter adds about 2^39. */
bool scale_is_plausible(uint64_t count, uint64_t running);

/*
 * The running time by a clock in the group. Such a clock also ticks for a moment whenever Linux
 * tries the group and finds no room, so a small share in which nothing was `counted` is none.
 */
uint64_t scale_clock_time(uint64_t enabled, uint64_t clock, bool counted);
