#pragma once

#include "lib/base/arena.h"
#include "lib/base/cpuset.h"
#include "lib/cpu/cpuid.h"

/* One directory of /sys/bus/event_source/devices. */
struct pmu {
	const char *name; /* "uncore_imc_0" */
	const char *kind; /* the name without a unit's number: "uncore_imc"; a core PMU's name */
	uint32_t type;
	bool core;        /* counts what a CPU core does: cpu, cpu_core, cpu_atom, armv8_pmuv3 */
	bool has_cpumask; /* counts for a package, so it is opened on those CPUs only */
	bool offline;     /* a kind of core of which no CPU is online */
	/* For a PMU that `--model` assumes: its files, a line each as "path text". Else NULL. */
	const char *assumed;
};

/* What a machine has, as of one moment. */
struct host {
	struct kernel *kernel;
	struct cpu_identity cpu;
	/* Described by `--model`: its PMUs are assumed, and nothing may be opened for it. */
	bool described;
	bool hybrid; /* more than one core PMU */
	bool smt;
	bool nmi_watchdog;
	const struct pmu *pmus; /* in version order of their names, so cpu_atom before cpu_core */
	size_t n_pmus;
	struct arena arena;
};

void host_free(struct host *host);
DEFINE_CLEANUP(struct host *, host_free)
