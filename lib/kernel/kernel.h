#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "lib/kernel/attr.h"

struct cpuid_leaf {
	uint32_t eax;
	uint32_t ebx;
	uint32_t ecx;
	uint32_t edx;
};

/*
 * The one seam between pmcd and the machine; tests put a simulated kernel behind it. Calls return
 * a negative errno on failure, and may come from any thread.
 */
struct kernel {
	const char *sysfs;  /* "/sys" */
	const char *procfs; /* "/proc" */

	/* The soft limit on open descriptors. */
	unsigned descriptor_limit;
	unsigned inherited_descriptor_limit; /* what it was before pmcd raised it */

	/* How long to wait for a file of procfs that may block, in nanoseconds; 0 for no limit. */
	uint64_t read_timeout;

	const struct bpf_calls *bpf; /* NULL in a build without BPF */

	int (*event_open)(struct kernel *kernel, const struct perf_event_attr *attr, pid_t pid,
			  int cpu, int leader_fd, unsigned long flags);
	ssize_t (*event_read)(struct kernel *kernel, int fd, void *into, size_t size);
	int (*event_ioctl)(struct kernel *kernel, int fd, unsigned long request,
			   unsigned long argument);
	void (*event_close)(struct kernel *kernel, int fd);
	int (*event_map)(struct kernel *kernel, int fd, size_t size, void **ret);
	void (*event_unmap)(struct kernel *kernel, void *address, size_t size);

	/* False on a CPU that has no CPUID instruction. The caller checks the leaf's range. */
	bool (*cpuid)(struct kernel *kernel, uint32_t leaf, uint32_t subleaf,
		      struct cpuid_leaf *ret);

	/* The effective capabilities of the calling thread, one bit each. */
	uint64_t (*capabilities)(struct kernel *kernel);

	/* How many CPUs are online and allowed to the calling thread; 0 if that is unknown. */
	unsigned (*count_usable_cpus)(struct kernel *kernel);

	/* CLOCK_MONOTONIC, in nanoseconds. */
	uint64_t (*now)(struct kernel *kernel);
};

/*
 * Fills in the running Linux kernel, and raises the soft descriptor limit to the hard one. NULL
 * selects the usual root. The strings are not copied.
 */
void kernel_init_linux(struct kernel *kernel, const char *sysfs, const char *procfs);
