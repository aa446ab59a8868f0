#pragma once

#include "lib/host/host.h"

/* How many of each thing a machine has online, and how a selection of its CPUs lies among them. */
struct census {
	unsigned n_packages;
	unsigned n_dies;
	unsigned n_cores;
	unsigned n_cpus;
	unsigned n_present; /* CPUs, also those that are offline */
	bool all_selected;
	bool whole_cores; /* each selected CPU's siblings are selected too */
};

/* Selects as topology_select(). A described machine has one of each. Returns 0 or -errno. */
int census_take(const struct host *host, const struct cpuset *wanted, struct census *ret);

/* Each is 0 if the machine does not say. */
double host_tsc_hertz(const struct host *host);
long host_slots_per_cycle(const struct host *host);

/* Whether the firmware lists persistent memory. */
bool host_has_pmem(const struct host *host);
