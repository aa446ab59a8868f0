#pragma once

#include "lib/bpf/layout.h"
#include "lib/kernel/bpf.h"
#include "lib/kernel/kernel.h"

/* The BPF program, loaded and attached. Calls return a negative errno on failure. */
struct loaded_program {
	struct kernel *kernel;
	int counters; /* the maps */
	int watched;
	int blocks;

	struct bpf_object *object;
	int flush;
	int hooks[4];
	size_t n_hooks;
	unsigned row_size;
	unsigned n_cpus;
};

struct program_sizes {
	unsigned n_cpus; /* the highest CPU's number, plus 1 */
	unsigned n_blocks;
	unsigned row_size; /* in bytes */
};

/*
 * Gives -ENOSYS if this build or this host has no libbpf. On failure there is nothing to unload,
 * and `log` has what libbpf and the verifier said.
 */
int program_load(struct kernel *kernel, const struct meter_settings *settings,
		 const struct program_sizes *sizes, struct buffer *log, struct loaded_program *ret,
		 struct error *error);
void program_unload(struct loaded_program *program);

/* Runs the flush on a CPU. Returns the half that it credited, or -ENXIO if the CPU is offline. */
int program_flush(const struct loaded_program *program, int cpu, enum meter_order order);

/* Returns the descriptor of a new map that fits into `blocks` and can be mapped. */
int program_new_block(const struct loaded_program *program);
