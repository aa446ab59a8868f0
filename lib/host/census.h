#pragma once

#include "lib/host/host.h"
#include "lib/host/seating.h"

/* What the domains of one kind hold, of those in which a CPU is selected. */
struct census {
	/* How many online CPUs, cores, dies and sockets each has; 0 if they differ in that. */
	unsigned each_has[N_DOMAINS];
	unsigned n_present; /* CPUs, also those that are offline; 0 for less than a socket */
	bool whole;         /* all their CPUs are selected */
	bool whole_cores;   /* each selected CPU's siblings are online and selected too */
};

/* Selects as topology_select(). A described machine has one of each. Returns 0 or -errno. */
int census_take(const struct host *host, const struct cpuset *wanted, enum cpu_domain domain,
		struct census *ret);

/* Each is 0 if the machine does not say. */
double host_tsc_hertz(const struct host *host);
long host_slots_per_cycle(const struct host *host);

/* Whether the firmware lists persistent memory. */
bool host_has_pmem(const struct host *host);
