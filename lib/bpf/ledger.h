#pragma once

#include <stdatomic.h>

#include "lib/bpf/meter.h"

/* What a cgroup and its descendants did on one part, on the CPUs collected so far. */
struct part_counts {
	uint64_t enabled;
	uint64_t running;
	double *values; /* a member each, scaled */
	bool waiting;   /* on some CPU it ran, but the part too briefly to be scaled yet */
	bool starved;   /* on some CPU it ran for long, and the part not at all */

	/* These last from one reading to the next. */
	uint64_t waiting_since; /* when it first ran with the part off the PMU; 0 once the part runs
				 */
	int starved_cpu;
	bool still_starved;
};

/* The state in which one watched cgroup's rows are turned into counts. */
struct account {
	struct account *next;       /* in a list where a child comes before its parent */
	struct account *parent;     /* the nearest watched ancestor, if any */
	uint64_t *row;              /* as from meter_row() */
	atomic_bool closing;        /* this reading is its last */
	struct part_counts *counts; /* a part each */

	bool has_sum;
	uint64_t *sum; /* its own row and its descendants', for the CPU in hand */
	uint64_t
		*carries; /* for each CPU, words that are held back for the next reading; or NULL */
};

/* The shape of a row, which all accounts share. */
struct ledger {
	const struct meter_part *parts;
	size_t n_parts;
	size_t n_words;
	size_t n_cpus;
	uint64_t now; /* of the reading under way */
};

/* The spec's parts outlive it. */
void ledger_init(struct ledger *ledger, const struct meter_spec *spec);

/* Returns 0 or -ENOMEM. */
int account_init(const struct ledger *ledger, struct account *account);
void account_release(struct account *account);

/*
 * Empties the words at `offset` from each account's row, adds them to its ancestors, and scales
 * each sum by its own times into the counts.
 */
void ledger_collect(const struct ledger *ledger, struct account *first, int cpu, size_t offset);

/* After the last CPU of a reading: whether the part's counts must be absent. */
bool part_counts_are_starved(struct part_counts *counts);

/* Makes ready for the next reading. */
void part_counts_clear(struct part_counts *counts, size_t n_members);
