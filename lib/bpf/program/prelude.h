#pragma once

/* What every program begins with. */

#include <linux/bpf.h>

#include <bpf/bpf_helpers.h>

/* The kernel lends its counter helpers only to programs under a GPL-compatible licence. */
char licence[] SEC("license") = "Dual MIT/GPL";

/* The loader sets the sizes that depend on the config. */
#define MAP(name, map_type, size_of_key, size_of_value, flags) \
	struct {                                               \
		__uint(type, map_type);                        \
		__uint(max_entries, 1);                        \
		__uint(key_size, size_of_key);                 \
		__uint(value_size, size_of_value);             \
		__uint(map_flags, flags);                      \
	} name SEC(".maps")
