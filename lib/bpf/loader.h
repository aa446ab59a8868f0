#pragma once

#include "lib/bpf/layout.h"
#include "lib/kernel/bpf.h"
#include "lib/kernel/kernel.h"

struct program_sizes {
	unsigned n_cpus; /* the highest CPU's number, plus 1 */
	unsigned n_blocks;
	unsigned n_processes;
	unsigned n_notes;
	unsigned n_segments; /* in each half */
	unsigned n_delays;
	unsigned n_branches;
	unsigned row_size; /* in bytes, like the next */
	unsigned segment_size;
};

/* The BPF program, loaded and attached. Calls return a negative errno on failure. */
struct loaded_program {
	struct kernel *kernel;
	struct program_sizes sizes;
	int counters; /* the maps */
	int watched;
	int blocks;
	int followed;
	int notes;
	int segments[2];
	volatile struct meter_cpu *cpus; /* those that are mapped from the kernel */
	struct meter_branch *branches;

	struct bpf_object *object;
	int flush;
	int turn; /* the flush, or a program that ends in it */
	int hooks[7];
	size_t n_hooks;
};

/* Comes before any use of kernel->bpf. Gives -ENOSYS if this build or this host has no libbpf. */
int program_prepare(const struct kernel *kernel, struct error *error);

/* On failure there is nothing to unload, and `log` has what libbpf and the verifier said. */
int program_load(struct kernel *kernel, const struct meter_settings *settings,
		 const struct program_sizes *sizes, struct buffer *log, struct loaded_program *ret,
		 struct error *error);
void program_unload(struct loaded_program *program);

/* Runs the flush on a CPU. Returns 0, -ENXIO if the CPU is offline, or -errno. */
int program_flush(const struct loaded_program *program, int cpu, enum meter_order order);

/* Returns the descriptor of a new map that fits into `blocks` and can be mapped. */
int program_new_block(const struct loaded_program *program);
