#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "lib/base/error.h"
#include "lib/kernel/kernel.h"

enum cpu_vendor {
	VENDOR_OTHER,
	VENDOR_INTEL,
	VENDOR_AMD,
	VENDOR_ARM,
};

/* The counters of one kind of core. */
struct cpu_counters {
	unsigned version; /* of Intel's architectural PMU; 0 for any other */
	unsigned general;
	unsigned general_limit; /* from --counters: at most this many on any kind of core; or 0 */
	unsigned general_width;
	unsigned fixed;
	unsigned fixed_width;
	uint32_t architectural; /* bit n: the architectural event with EBX bit n exists */
	uint32_t fixed_extra;   /* fixed counters beyond the first `fixed`, one bit each */
	bool any_deprecated;    /* a counter cannot watch the sibling thread */
};

struct cpu_identity {
	enum cpu_vendor vendor;
	char vendor_name[16]; /* "GenuineIntel", "AuthenticAMD", "ARM" */
	unsigned family;
	unsigned model;
	unsigned stepping;
	uint64_t midr; /* Arm only */
	/* perf's form: "GenuineIntel-6-55-4", "AuthenticAMD-25-1-1", "0x00000000410fd0c0" */
	char name[48];
	char hypervisor[16]; /* empty on bare metal */
	struct cpu_counters counters;
};

/* Identifies the running CPU. What cannot be learnt stays 0. */
void cpu_identify(struct kernel *kernel, struct cpu_identity *ret);

/*
 * Describes another CPU from `--model` and `--leaf-0a`. A NULL model keeps the one in *identity;
 * a NULL leaf means what that model reports. Returns 0 or -EINVAL.
 */
int cpu_describe(const char *model, const char *leaf_0a, struct cpu_identity *identity,
		 struct error *error);

/* Whether a `when` glob matches the CPU's name, with or without its stepping, in any case. */
bool cpu_matches(const struct cpu_identity *identity, const char *glob);

/* Whether the model has two kinds of core, and so the PMUs cpu_core and cpu_atom. */
bool cpu_is_hybrid(const struct cpu_identity *identity);

/* Whether the model has the uncore PMU of Nehalem, which Linux calls `uncore`. */
bool cpu_has_nehalem_uncore(const struct cpu_identity *identity);
