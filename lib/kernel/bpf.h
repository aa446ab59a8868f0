#pragma once

#include "lib/base/buffer.h"
#include "lib/base/error.h"

/* An object file's programs and maps, once they are in the kernel. */
struct bpf_object;

struct bpf_image_map {
	const char *name;
	unsigned max_entries;
	unsigned value_size; /* 0 leaves it as it is */
	int inner_map; /* for a map of maps, one that is like those that it will hold; else -1 */
};

/* A compiled object file, and what is only known when it is loaded. */
struct bpf_image {
	const void *bytes;
	size_t size;
	const void *constants; /* the whole of its .rodata, if it has one */
	size_t constants_size;
	const struct bpf_image_map *maps;
	size_t n_maps;
};

/* The kernel's BPF, for struct kernel. Calls return a negative errno on failure. */
struct bpf_calls {
	/* Comes before any other call. Gives -ENOSYS with a sentence if BPF is not to be had. */
	int (*prepare)(struct error *error);

	/* Appends what libbpf and the verifier said to `log`, which may be NULL. */
	int (*load)(const struct bpf_image *image, struct buffer *log, struct bpf_object **ret);
	void (*unload)(struct bpf_object *object);

	/* Each returns a descriptor that the object owns. */
	int (*find_map)(const struct bpf_object *object, const char *name);
	int (*find_program)(const struct bpf_object *object, const char *name);

	/* Attaches to a raw tracepoint, or with NULL to the program's own. Returns a descriptor. */
	int (*attach)(int program, const char *tracepoint);

	/* Runs a program on a CPU, and returns its result. Gives -ENXIO if the CPU is offline. */
	int (*run)(int program, int cpu, uint64_t argument);

	/* Returns the descriptor of an array that event_map() can map. */
	int (*new_array)(const char *name, unsigned value_size, unsigned n_values);
	/* With `only_new`, a key that is there gives -EEXIST. */
	int (*map_set)(int map, const void *key, const void *value, bool only_new);
	int (*map_get)(int map, const void *key, void *value);
	int (*map_delete)(int map, const void *key);
	int (*queue_pop)(int queue, void *value);

	/*
	 * Moves up to *n entries out of a hash map, going on from *cursor, which starts at 0. Sets
	 * *n to their number, and gives -ENOENT along with the last.
	 */
	int (*map_take)(int map, uint32_t *cursor, void *keys, void *values, uint32_t *n);
};

/* Linux's, through libbpf, which is loaded on first use. Only a build with BPF has it. */
extern const struct bpf_calls bpf_calls_of_linux;
