#pragma once

#include <stdbool.h>
#include <stdint.h>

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
