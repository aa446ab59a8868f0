#include "lib/host/seating.h"

#include <string.h>

#include "lib/base/error.h"
#include "lib/base/macros.h"

const char *const domain_names[N_DOMAINS] = {
	[DOMAIN_CPU] = "CPU",         [DOMAIN_CORE] = "core", [DOMAIN_L3] = "L3 cache",
	[DOMAIN_NODE] = "NUMA node",  [DOMAIN_DIE] = "die",   [DOMAIN_SOCKET] = "socket",
	[DOMAIN_MACHINE] = "machine",
};

static const struct {
	const char *kind;
	enum cpu_domain domain;
} narrow_pmus[] = {
	{"cstate_core", DOMAIN_CORE},
	{"power_core", DOMAIN_CORE},
	{"amd_l3", DOMAIN_L3},
};

enum cpu_domain pmu_domain(const char *kind)
{
	for (size_t i = 0; i < ARRAY_SIZE(narrow_pmus); i++)
		if (strcmp(narrow_pmus[i].kind, kind) == 0)
			return narrow_pmus[i].domain;
	return DOMAIN_SOCKET;
}

long seat_id(const struct seat *seat, enum cpu_domain domain)
{
	const struct cpu_position *at = &seat->position;
	const long ids[N_DOMAINS] = {
		[DOMAIN_CPU] = seat->cpu, [DOMAIN_CORE] = at->core, [DOMAIN_L3] = at->l3,
		[DOMAIN_NODE] = at->node, [DOMAIN_DIE] = at->die,   [DOMAIN_SOCKET] = at->socket,
	};

	return ids[domain];
}

/* NULL if no seat before this one has the same id. */
static const struct seat *find_namesake(const struct seating *seating, const struct seat *seat,
					enum cpu_domain domain)
{
	const bool within_socket = domain == DOMAIN_CORE || domain == DOMAIN_DIE;
	const long id = seat_id(seat, domain);

	for (const struct seat *other = seating->seats; other < seat; other++)
		if ((!within_socket || other->position.socket == seat->position.socket) &&
		    seat_id(other, domain) == id)
			return other;
	return NULL;
}

/* Linux's lists of a core's and a cache's CPUs are right where its ids are not. */
static void place(struct seating *seating, struct seat *seat, enum cpu_domain domain)
{
	const bool has_id = seat_id(seat, domain) >= 0;
	const struct seat *namesake =
		domain == DOMAIN_CPU ? NULL : find_namesake(seating, seat, domain);
	int *first = &seat->first[domain];

	if (*first < 0 && domain == DOMAIN_L3 && !has_id)
		return;
	if (*first < 0)
		*first = namesake && (has_id || domain != DOMAIN_CORE) ? namesake->first[domain]
								       : seat->cpu;
	seating->lacks_ids[domain] |= !has_id || (namesake && namesake->first[domain] != *first);
}

static int read_seat(const struct kernel *kernel, int cpu, struct seat *seat)
{
	*seat = (struct seat){.cpu = cpu};
	for (enum cpu_domain domain = 0; domain < N_DOMAINS; domain++)
		seat->first[domain] = -1;

	const int r = topology_position(kernel, cpu, &seat->position)
		?: topology_first_sibling(kernel, cpu, &seat->first[DOMAIN_CORE])
		?: topology_first_of_l3(kernel, cpu, &seat->first[DOMAIN_L3]);
	seat->position.socket = MAX(seat->position.socket, 0);
	seat->position.node = MAX(seat->position.node, 0);
	return r;
}

int seating_read(struct seating *seating, const struct kernel *kernel, const struct cpuset *cpus)
{
	seating->seats = calloc(cpuset_count(cpus) + 1, sizeof(*seating->seats));
	if (!seating->seats)
		return -ENOMEM;
	CPUSET_FOREACH (cpu, cpus) {
		struct seat *seat = &seating->seats[seating->n_seats++];
		const int r = read_seat(kernel, cpu, seat);

		if (r < 0)
			return r;
		for (enum cpu_domain domain = 0; domain < N_DOMAINS; domain++)
			place(seating, seat, domain);
	}
	return 0;
}

void seating_release(struct seating *seating)
{
	free(seating->seats);
	*seating = (struct seating){0};
}

static int compare_cpus(const void *cpu, const void *seat)
{
	return *(const int *)cpu - ((const struct seat *)seat)->cpu;
}

const struct seat *seating_find(const struct seating *seating, int cpu)
{
	return bsearch(&cpu, seating->seats, seating->n_seats, sizeof(*seating->seats),
		       compare_cpus);
}

void seating_firsts(const struct seating *seating, enum cpu_domain domain,
		    const struct cpuset *cpus, struct cpuset *ret)
{
	*ret = (struct cpuset){0};
	for (const struct seat *seat = seating->seats; seat < seating->seats + seating->n_seats;
	     seat++)
		if (seat->first[domain] >= 0 && cpuset_has(cpus, seat->cpu))
			cpuset_add(ret, seat->first[domain]);
}
