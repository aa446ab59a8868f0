#pragma once

#include "lib/bpf/loader.h"
#include "lib/cpu/encoding.h"

/*
 * Shares out each CPU's counters among cgroups and threads, in the kernel. A watched cgroup has a
 * *row* for each CPU, which receives what ran in it and in those of its descendants that are not
 * watched. A followed thread has segments (lives.h). Rows and segments have two halves: the kernel
 * adds to one while the daemon empties the other.
 *
 * The calls that say "worker" may block, and one thread at a time makes them. Another thread may
 * make the others meanwhile.
 */
struct meter;

/* One kernel group. Its words are its enabled time, its running time, and one for each code. */
struct meter_part {
	const struct event_code *codes;
	size_t n_members;
	bool has_clock; /* a cpu-clock follows the codes, and its word is the running time */
	bool for_tasks;

	/* meter_new() fills these in. */
	size_t first_word;
	unsigned selection; /* its bit in a meter_branch, if it counts preemptions; else 0 */
};

struct meter_spec {
	struct meter_part *parts;
	size_t n_parts;
	int version;            /* of the cgroup hierarchy; 0 without cgroups */
	bool follows_strangers; /* any process may come to be wanted */
	unsigned n_cpus;        /* the highest CPU's number, plus 1 */
	size_t n_rows;          /* the most; memory follows those in use */
	size_t n_threads;       /* that should fit in any case */
};

/*
 * Loads and attaches the program. It counts on no CPU yet. Returns 0, or -errno with the verifier's
 * words in `log`.
 */
int meter_new(struct kernel *kernel, const struct meter_spec *spec, struct buffer *log,
	      struct meter **ret, struct error *error);
void meter_free(struct meter *meter);

/* Loads and attaches the program, and takes it away again. Returns as meter_new(). */
int meter_try(struct kernel *kernel, int version, struct buffer *log, struct error *error);

const struct loaded_program *meter_program(const struct meter *meter);
size_t meter_count_words(const struct meter *meter);

/*
 * Worker. Counts on the CPU with these descriptors from now on: one for each member of each part,
 * or -1 where there is no counter. Returns 0, -ENXIO if the CPU is offline, or -errno.
 */
int meter_start(struct meter *meter, int cpu, const int *fds);

/* Worker. Lets go of the CPU's descriptors. */
void meter_stop(struct meter *meter, int cpu);

/* Worker. Returns an empty row, -ENOSPC if all are taken, or -errno. */
int meter_take_row(struct meter *meter);

/* Worker, once every CPU has been turned since meter_unwatch(). */
void meter_free_row(struct meter *meter, int row);

/* Both take effect on a CPU by its next turn. Each row that was taken has room to be watched. */
void meter_watch(struct meter *meter, uint64_t inode, int row);
void meter_unwatch(struct meter *meter, uint64_t inode);

/*
 * Makes the CPU go on in `half`, so that the other is the caller's to read and zero. What is
 * running is credited first, if it is a followed thread or if `always`; only that interrupts the
 * CPU. Returns 0, or -errno if that credit is left for a later reading.
 */
int meter_turn(struct meter *meter, int cpu, int half, bool always);

/* Later turns run this program, which is the flush or ends in it. */
void meter_turn_through(struct meter *meter, int program);

/* The row's words for CPU 0 and half 0. Those of others are meter_offset() words further on. */
uint64_t *meter_row(const struct meter *meter, int row);
size_t meter_offset(const struct meter *meter, int cpu, int half);
