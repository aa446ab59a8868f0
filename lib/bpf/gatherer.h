#pragma once

#include "lib/bpf/meter.h"
#include "lib/count/scale.h"

/*
 * Reads all the kernel groups of a CPU in one interrupt, where read() takes one for each. The meter
 * can share that interrupt. One thread makes all calls, but for those that say otherwise.
 */
struct gatherer;

/* A kernel group's place in a gatherer. It begins as zeros. */
struct gathered {
	struct gatherer *gatherer; /* held; NULL if it has none */
	uint16_t cpu;
	uint16_t first_word;
	uint16_t n_members; /* 0 if it found no room */
	bool rests;
};

/* Any thread. Serves the CPUs below n_cpus. Returns 0, or -errno with libbpf's words in `log`. */
int gatherer_new(struct kernel *kernel, unsigned n_cpus, struct buffer *log, struct gatherer **ret,
		 struct error *error);

/* Any thread. Takes NULL. It ends once its groups have left too. */
void gatherer_release(struct gatherer *gatherer);

/* From now on each turn of the meter gathers too. Either may be NULL, which frees the other. */
void gatherer_pair(struct gatherer *gatherer, struct meter *meter);

/* Says how many groups of a CPU are about to be read, and whether one of them rests. */
void gatherer_expect(struct gatherer *gatherer, size_t n_groups, bool with_resting);

/* `fds` is an open kernel group on the CPU. One that `rests` is not wanted at every reading. */
void gathered_join(struct gathered *ret, struct gatherer *gatherer, int cpu, const int *fds,
		   size_t n, bool rests);

/* Any thread, before the group is closed. Linux lets go of it a few milliseconds later. */
void gathered_leave(struct gathered *gathered);

/*
 * Gives a reading that was taken at `as_of` or later, and interrupts the CPU only if there is none.
 * Returns when it was taken, or 0 if the group has to be read by itself.
 */
uint64_t gathered_read(const struct gathered *gathered, uint64_t as_of, struct reading *ret);
