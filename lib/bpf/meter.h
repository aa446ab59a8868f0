#pragma once

#include "lib/base/buffer.h"
#include "lib/base/error.h"
#include "lib/bpf/layout.h"
#include "lib/cpu/encoding.h"
#include "lib/kernel/kernel.h"

/*
 * Shares out each CPU's counters among cgroups, in the kernel. A watched cgroup has a *row* for
 * each CPU, which receives what ran in it and in those of its descendants that are not watched. A
 * row has two halves: the kernel adds to one while the daemon empties the other.
 *
 * One thread may turn and refresh CPUs and use rows while another makes the other calls.
 */
struct meter;

/* One kernel group. A row holds its enabled time, its running time, and a word for each code. */
struct meter_part {
	const struct event_code *codes;
	size_t n_members;
	bool has_clock; /* a cpu-clock follows the codes, and its word is the running time */
};

struct meter_spec {
	const struct meter_part *parts;
	size_t n_parts;
	int version;     /* of the cgroup hierarchy */
	unsigned n_cpus; /* the highest CPU's number, plus 1 */
	size_t n_rows;   /* the most; memory follows those in use */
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

/*
 * Counts on the CPU with these descriptors from now on: one for each member of each part, or -1
 * throughout a part that the CPU lacks. Returns 0, -ENXIO if the CPU is offline, or -errno.
 */
int meter_start(struct meter *meter, int cpu, const int *fds);

/* Lets go of the CPU's descriptors. */
void meter_stop(struct meter *meter, int cpu);

/*
 * Both take effect on a CPU by its next turn or refresh. Watching may block, and returns the row,
 * -ENOSPC if all are taken, or -errno.
 */
int meter_watch(struct meter *meter, uint64_t inode);
void meter_unwatch(struct meter *meter, uint64_t inode);

/* Once every CPU has been turned since meter_unwatch(). It may block. */
void meter_free_row(struct meter *meter, int row);

void meter_refresh(struct meter *meter, int cpu);

/*
 * Credits the running cgroup and makes the CPU go on in the other half. Returns the half that is
 * now the caller's to read and zero; -ENXIO if the CPU is offline, when both are; or -errno.
 */
int meter_turn(struct meter *meter, int cpu);

/* The row's words for CPU 0 and half 0. Those of others are meter_offset() words further on. */
uint64_t *meter_row(const struct meter *meter, int row);
size_t meter_offset(const struct meter *meter, int cpu, int half);
