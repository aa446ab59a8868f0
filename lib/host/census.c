#include "lib/host/census.h"

#include <limits.h>

#include "lib/base/file.h"
#include "lib/host/pmu.h"
#include "lib/host/topology.h"

enum {
	LEAF_TSC = 0x15,
	LEAF_FREQUENCY = 0x16,
};

struct seat {
	struct cpu_position position;
	bool selected;
};

static int compare_numbers(long a, long b)
{
	return (a > b) - (a < b);
}

static int compare_seats(const void *left, const void *right)
{
	const struct cpu_position *a = &((const struct seat *)left)->position;
	const struct cpu_position *b = &((const struct seat *)right)->position;

	return compare_numbers(a->socket, b->socket) ?: compare_numbers(a->die, b->die)
		       ?: compare_numbers(a->core, b->core);
}

static void count_seats(struct seat *seats, struct census *census)
{
	qsort(seats, census->n_cpus, sizeof(*seats), compare_seats);
	for (const struct seat *seat = seats; seat < seats + census->n_cpus; seat++) {
		const bool new_package =
			seat == seats || seat->position.socket != seat[-1].position.socket;
		const bool new_die = new_package || seat->position.die != seat[-1].position.die;
		const bool new_core = new_die || seat->position.core != seat[-1].position.core;

		census->n_packages += new_package;
		census->n_dies += new_die;
		census->n_cores += new_core;
		census->whole_cores &= new_core || seat->selected == seat[-1].selected;
	}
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

int census_take(const struct host *host, const struct cpuset *wanted, struct census *ret)
{
	struct cpuset online;
	struct cpuset selected;
	size_t n = 0;

	*ret = (struct census){1, 1, 1, 1, 1, .all_selected = !wanted, .whole_cores = true};
	if (host->described)
		return 0;

	int r = topology_online(host->kernel, &online)
			?: topology_select(host->kernel, wanted, &selected);
	if (r < 0)
		return r;

	CLEANUP(freep) struct seat *seats = calloc(cpuset_count(&online) + 1, sizeof(*seats));
	if (!seats)
		return -ENOMEM;
	CPUSET_FOREACH (cpu, &online) {
		seats[n].selected = cpuset_has(&selected, cpu);
		r = topology_position(host->kernel, cpu, &seats[n++].position);
		if (r < 0)
			return r;
	}
	*ret = (struct census){
		.n_cpus = (unsigned)n,
		.n_present = count_present(host->kernel, (unsigned)n),
		.all_selected = cpuset_equal(&online, &selected),
		.whole_cores = true,
	};
	count_seats(seats, ret);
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
