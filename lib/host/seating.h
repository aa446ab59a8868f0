#pragma once

#include "lib/host/topology.h"

/* A kind of set of CPUs, from narrow to wide. */
enum cpu_domain {
	DOMAIN_CPU,
	DOMAIN_CORE,
	DOMAIN_L3,
	DOMAIN_NODE,
	DOMAIN_DIE,
	DOMAIN_SOCKET,
	DOMAIN_MACHINE,
	N_DOMAINS,
};

/* For sentences: "core", "L3 cache". */
extern const char *const domain_names[N_DOMAINS];

struct seat {
	int cpu;
	struct cpu_position position; /* with 0 for a socket or a node that Linux does not tell */
	/* The lowest CPU of each domain that it is in, which tells domains apart; -1 for no L3. */
	int first[N_DOMAINS];
};

/* How some CPUs lie in the domains. Start from {0}. */
struct seating {
	struct seat *seats; /* in the order of their CPUs */
	size_t n_seats;
	/* Linux has no ids for these, or one id for several, as for the cores of two clusters. */
	bool lacks_ids[N_DOMAINS];
};

/* The CPUs must be online. Returns 0 or -errno. */
int seating_read(struct seating *seating, const struct kernel *kernel, const struct cpuset *cpus);
void seating_release(struct seating *seating);

/* NULL if the CPU was not read. */
const struct seat *seating_find(const struct seating *seating, int cpu);

/* The first CPU of each domain that has one of `cpus`. */
void seating_firsts(const struct seating *seating, enum cpu_domain domain,
		    const struct cpuset *cpus, struct cpuset *ret);

/* The id that sysfs gives the seat's domain, or -1. A core's and a die's hold within a socket. */
long seat_id(const struct seat *seat, enum cpu_domain domain);

/* What one counter of a PMU with a cpumask counts for. */
enum cpu_domain pmu_domain(const char *kind);
