#pragma once

#include <sys/queue.h>

#include "lib/base/cpuset.h"
#include "lib/bpf/meter.h"

/* What a target did on one part, since its counts were last cleared. */
struct part_counts {
	uint64_t enabled;
	uint64_t running;
	double *values; /* a member each, scaled */
	bool waiting;   /* on some CPU it ran, but the part too briefly to be scaled yet */
	bool starved;   /* on some CPU it ran for long, and the part not at all */

	/* These last from one reading to the next. */
	uint64_t waiting_since; /* when it first ran with the part off the PMU; else 0 */
	int starved_cpu;
	bool still_starved;
};

/* What one group takes from the meter. All its accounts share it. */
struct ledger {
	const struct meter_part **parts;
	size_t n_parts;
	size_t n_words; /* of the meter */
	size_t n_cpus;
	struct cpuset cpus;  /* whose rows it takes */
	unsigned selections; /* those of its parts */
};

/* Turns the meter's words into the scaled counts of one target. */
struct account {
	const struct ledger *ledger;
	struct part_counts *counts; /* a part each */
	uint64_t *carries; /* for each CPU, words that are held back for a later reading; or NULL */
	LIST_ENTRY(account) link;
};

/* A watched cgroup. */
struct branch {
	struct branch *next;   /* in a list where a child comes before its parent */
	struct branch *parent; /* the nearest watched ancestor, if any */
	uint64_t *row;         /* as from meter_row() */
	uint64_t *sum;         /* its own row and its descendants', for the CPU in hand */
	bool has_sum;
	LIST_HEAD(, account) accounts;
};

/* Returns 0 or -ENOMEM. */
int account_init(const struct ledger *ledger, struct account *account);
void account_release(struct account *account);

/* Scales each part's words by their own times into the counts, or holds them back. */
void account_add(struct account *account, int cpu, const uint64_t *words, uint64_t now);

/* Forgets all that was added. */
void account_clear(struct account *account);

/* For a last reading: adds what was held back. */
void account_close(struct account *account, uint64_t now);

/*
 * Empties the words at `offset` from each branch's row, adds them to its ancestors, and gives each
 * sum to the branch's accounts.
 */
void branches_collect(struct branch *first, size_t n_words, int cpu, size_t offset, uint64_t now);

/* After the last CPU of a reading: whether the part's counts must be absent. */
bool part_counts_are_starved(struct part_counts *counts);

/* Makes ready for the next reading. */
void part_counts_clear(struct part_counts *counts, size_t n_members);
