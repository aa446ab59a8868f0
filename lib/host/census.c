#include "lib/host/census.h"

#include <limits.h>

#include "lib/base/file.h"
#include "lib/host/pmu.h"

enum {
	LEAF_TSC = 0x15,
	LEAF_FREQUENCY = 0x16,
};

/* How many domains of the inner kind begin in the one that has this first CPU. */
static unsigned count_within(const struct seating *seating, enum cpu_domain outer, int first,
			     enum cpu_domain inner)
{
	unsigned n = 0;

	for (const struct seat *seat = seating->seats; seat < seating->seats + seating->n_seats;
	     seat++)
		n += seat->first[outer] == first && seat->first[inner] == seat->cpu;
	return n;
}

/* 0 if those domains differ in it. */
static unsigned count_in_each(const struct seating *seating, enum cpu_domain outer,
			      const struct cpuset *firsts, enum cpu_domain inner)
{
	const unsigned n = count_within(seating, outer, cpuset_next(firsts, -1), inner);

	CPUSET_FOREACH (first, firsts)
		if (count_within(seating, outer, first, inner) != n)
			return 0;
	return n;
}

static bool selects_whole(const struct seating *seating, enum cpu_domain domain,
			  const struct cpuset *selected)
{
	struct cpuset firsts;

	seating_firsts(seating, domain, selected, &firsts);
	for (const struct seat *seat = seating->seats; seat < seating->seats + seating->n_seats;
	     seat++)
		if (seat->first[domain] >= 0 && cpuset_has(&firsts, seat->first[domain]) &&
		    !cpuset_has(selected, seat->cpu))
			return false;
	return true;
}

/* Linux does not tell an offline CPU's core, but that core has fewer threads than the others. */
static bool has_offline_sibling(const struct seating *seating, const struct cpuset *selected)
{
	unsigned most = 0;
	unsigned fewest_selected = UINT_MAX;

	for (const struct seat *seat = seating->seats; seat < seating->seats + seating->n_seats;
	     seat++) {
		const unsigned n =
			count_within(seating, DOMAIN_CORE, seat->first[DOMAIN_CORE], DOMAIN_CPU);

		most = MAX(most, n);
		if (cpuset_has(selected, seat->cpu))
			fewest_selected = MIN(fewest_selected, n);
	}
	return fewest_selected < most;
}

static unsigned count_present(const struct kernel *kernel, unsigned otherwise)
{
	char text[4096];
	struct cpuset present;

	if (file_read_line(text, sizeof(text), "%s/devices/system/cpu/present", kernel->sysfs) <=
		    0 ||
	    cpuset_parse(text, &present) < 0)
		return otherwise;
	return cpuset_count(&present);
}

int census_take(const struct host *host, const struct cpuset *wanted, enum cpu_domain domain,
		struct census *ret)
{
	CLEANUP(seating_release) struct seating seating = {0};
	struct cpuset online;
	struct cpuset selected;
	struct cpuset firsts;

	*ret = (struct census){.n_present = 1, .whole = !wanted, .whole_cores = true};
	for (enum cpu_domain inner = 0; inner < N_DOMAINS; inner++)
		ret->each_has[inner] = 1;
	if (host->described)
		return 0;

	const int r = topology_online(host->kernel, &online)
		?: topology_select(host->kernel, wanted, &selected)
		?: seating_read(&seating, host->kernel, &online);
	if (r < 0)
		return r;
	seating_firsts(&seating, domain, cpuset_count(&selected) > 0 ? &selected : &online,
		       &firsts);
	for (enum cpu_domain inner = 0; inner < N_DOMAINS; inner++)
		ret->each_has[inner] = count_in_each(&seating, domain, &firsts, inner);
	ret->whole = selects_whole(&seating, domain, &selected);
	ret->whole_cores = selects_whole(&seating, DOMAIN_CORE, &selected) &&
			   (host->hybrid || !has_offline_sibling(&seating, &selected));

	seating_firsts(&seating, domain, &online, &firsts);
	ret->n_present = domain < DOMAIN_SOCKET
				 ? 0
				 : count_present(host->kernel, cpuset_count(&online)) /
					   MAX(cpuset_count(&firsts), 1U);
	return 0;
}

double host_tsc_hertz(const struct host *host)
{
	struct kernel *kernel = host->kernel;
	struct cpuid_leaf highest = {0};
	struct cpuid_leaf leaf = {0};

	if (host->cpu.vendor != VENDOR_INTEL || !kernel->cpuid(kernel, 0, 0, &highest))
		return 0;
	/* The crystal's frequency and the TSC's ratio to it; else the base frequency in MHz. */
	if (highest.eax >= LEAF_TSC && kernel->cpuid(kernel, LEAF_TSC, 0, &leaf) && leaf.eax &&
	    leaf.ebx && leaf.ecx)
		return (double)leaf.ecx * leaf.ebx / leaf.eax;
	if (highest.eax >= LEAF_FREQUENCY && kernel->cpuid(kernel, LEAF_FREQUENCY, 0, &leaf))
		return 1e6 * (leaf.eax & 0xffff);
	return 0;
}

long host_slots_per_cycle(const struct host *host)
{
	char text[PMU_TEXT_SIZE];

	for (const struct pmu *pmu = host->pmus; pmu < host->pmus + host->n_pmus; pmu++)
		if (pmu->core && pmu_read_file(host, pmu, "caps", "slots", "", text) == 0)
			return strtol(text, NULL, 0);
	return 0;
}

bool host_has_pmem(const struct host *host)
{
	char path[PATH_MAX];

	return !host->described &&
	       path_format(path, "%s/firmware/acpi/tables/NFIT", host->kernel->sysfs) == 0 &&
	       access(path, F_OK) == 0;
}
