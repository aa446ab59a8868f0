#pragma once

#include "lib/host/host.h"

#define PMU_DEVICES "bus/event_source/devices"

enum {
	PMU_TEXT_SIZE = 512,
	PMU_CONFIG_WORDS = 3,
};

/* Where a term goes: bits of config (word 0), config1 or config2. */
struct pmu_field {
	unsigned word;
	uint64_t mask;
};

/*
 * Reads the file `folder`/`name``suffix` of a PMU, real or assumed, into PMU_TEXT_SIZE bytes.
 * Returns 0, -ENOENT or -errno.
 */
int pmu_read_file(const struct host *host, const struct pmu *pmu, const char *folder,
		  const char *name, const char *suffix, char *out);

/* Calls visit with the name of each file in a PMU's folder. Returns as directory_each(). */
int pmu_each_file(const struct host *host, const struct pmu *pmu, const char *folder,
		  int (*visit)(const char *name, void *data), void *data);

/* Returns 0, -ENOENT for a term that the PMU lacks, -EBADMSG for an unusable format, or -errno. */
int pmu_read_field(const struct host *host, const struct pmu *pmu, const char *term,
		   struct pmu_field *ret);

/* Replaces the field's bits, lowest first. False, with nothing changed, if value is too wide. */
bool pmu_field_set(const struct pmu_field *field, uint64_t value, uint64_t *word);
uint64_t pmu_field_get(const struct pmu_field *field, uint64_t word);

/*
 * Calls visit with each name that does not start with a dot, in version order, until it gives
 * something other than 0. Returns that, or -errno. A directory that is missing is empty.
 */
int directory_each(const char *path, int (*visit)(const char *name, void *data), void *data);

/*
 * Reads the CPUs that a PMU is opened on now: its `cpumask` or `cpus` file, which follow hotplug.
 * Returns 0, -ENOENT for a PMU that has neither and so works on every CPU, or -errno.
 */
int pmu_read_cpus(const struct kernel *kernel, const char *pmu_name, struct cpuset *ret);
