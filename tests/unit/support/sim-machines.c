/* The simulated kernel's files and CPUs. */
#include <ftw.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "lib/base/file.h"
#include "tests/unit/support/sim.h"

#define PMU_DIRECTORY "sys/bus/event_source/devices/%s"
#define CPU_DIRECTORY "sys/devices/system/cpu"

static void require(bool condition, const char *what)
{
	if (condition)
		return;
	perror(what);
	abort();
}

PRINTF_LIKE(3, 0)
static void full_path(const struct sim *sim, char *path, const char *format, va_list arguments)
{
	const int length = snprintf(path, PATH_MAX, "%s/", sim->root);

	vsnprintf(path + length, PATH_MAX - (size_t)length, format, arguments);
}

void sim_write(struct sim *sim, const char *text, const char *format, ...)
{
	char path[PATH_MAX];
	va_list arguments;

	va_start(arguments, format);
	full_path(sim, path, format, arguments);
	va_end(arguments);
	for (char *slash = path + strlen(sim->root); (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		mkdir(path, 0755);
		*slash = '/';
	}

	FILE *file = fopen(path, "we");
	require(file && fputs(text, file) >= 0 && fclose(file) == 0, path);
}

static int remove_entry(const char *path, UNUSED const struct stat *status, UNUSED int kind,
			UNUSED struct FTW *walk)
{
	return remove(path);
}

void sim_remove(struct sim *sim, const char *format, ...)
{
	char path[PATH_MAX];
	va_list arguments;

	va_start(arguments, format);
	full_path(sim, path, format, arguments);
	va_end(arguments);
	nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

static void write_number(struct sim *sim, long number, const char *directory, const char *file)
{
	char text[24];

	snprintf(text, sizeof(text), "%ld\n", number);
	sim_write(sim, text, "%s/%s", directory, file);
}

void sim_write_online(struct sim *sim)
{
	CLEANUP(buffer_release) struct buffer list = {0};

	cpuset_format(&sim->online, &list);
	buffer_puts(&list, "\n");
	sim_write(sim, buffer_text(&list), CPU_DIRECTORY "/online");
}

void sim_place_cpu(struct sim *sim, int cpu, int socket)
{
	char directory[PATH_MAX];

	path_format(directory, CPU_DIRECTORY "/cpu%d/topology", cpu);
	write_number(sim, cpu, directory, "core_id");
	write_number(sim, socket, directory, "physical_package_id");
}

static void add_pmu_type(struct sim *sim, const char *name, uint32_t type)
{
	char directory[PATH_MAX];

	path_format(directory, PMU_DIRECTORY, name);
	write_number(sim, type, directory, "type");
}

struct sim *sim_new(const char *online)
{
	struct sim *sim = calloc(1, sizeof(*sim));

	require(sim && cpuset_parse(online, &sim->online) == 0, online);
	sim_start_events(sim);
	/* Files in memory make the tests several times quicker. */
	snprintf(sim->root, sizeof(sim->root), "%s/pmcd-sim-XXXXXX",
		 access("/dev/shm", W_OK) == 0 ? "/dev/shm" : "/tmp");
	require(mkdtemp(sim->root), sim->root);
	snprintf(sim->sysfs, sizeof(sim->sysfs), "%s/sys", sim->root);
	snprintf(sim->procfs, sizeof(sim->procfs), "%s/proc", sim->root);
	sim->kernel.sysfs = sim->sysfs;
	sim->kernel.procfs = sim->procfs;
	sim->now = 1000 * NSEC_PER_SEC;
	sim->capabilities = UINT64_MAX;
	sim->group_limit = 64;
	sim->map_limit = SIZE_MAX;

	sim_write_online(sim);
	sim_write(sim, online, CPU_DIRECTORY "/possible");
	sim_write(sim, "\n", CPU_DIRECTORY "/isolated");
	CPUSET_FOREACH (cpu, &sim->online)
		sim_place_cpu(sim, cpu, 0);
	sim_write(sim, "2\n", "proc/sys/kernel/perf_event_paranoid");
	sim_write(sim, "0\n", "proc/sys/kernel/nmi_watchdog");
	add_pmu_type(sim, "software", PERF_TYPE_SOFTWARE);
	add_pmu_type(sim, "tracepoint", PERF_TYPE_TRACEPOINT);
	sim_set_model(sim, "GenuineIntel", 6, 0x55);
	return sim;
}

void sim_free(struct sim *sim)
{
	sim_remove(sim, "%s", "");
	sim_stop_events(sim);
	free(sim);
}

void sim_set_cpuid(struct sim *sim, uint32_t leaf, struct cpuid_leaf value)
{
	size_t i = 0;

	while (i < sim->n_leaves && sim->leaves[i].leaf != leaf)
		i++;
	require(i < ARRAY_SIZE(sim->leaves), "too many CPUID leaves");
	sim->leaves[i].leaf = leaf;
	sim->leaves[i].value = value;
	sim->n_leaves = MAX(sim->n_leaves, i + 1);
}

void sim_set_model(struct sim *sim, const char *vendor, unsigned family, unsigned model)
{
	struct cpuid_leaf first = {.eax = 0xd};
	const unsigned base = MIN(family, 15U);

	memcpy(&first.ebx, vendor, 4);
	memcpy(&first.edx, vendor + 4, 4);
	memcpy(&first.ecx, vendor + 8, 4);
	sim_set_cpuid(sim, 0, first);
	sim_set_cpuid(sim, 1,
		      (struct cpuid_leaf){.eax = (family - base) << 20 | (model >> 4) << 16 |
						 base << 8 | (model & 15) << 4 | 4});
}

void sim_set_counters(struct sim *sim, unsigned version, unsigned general, unsigned fixed)
{
	sim_set_cpuid(sim, 0xa,
		      (struct cpuid_leaf){.eax = 7 << 24 | 48 << 16 | general << 8 | version,
					  .edx = fixed ? 48 << 5 | fixed : 0});
}

void sim_add_pmu(struct sim *sim, const char *name, uint32_t type, const char *file,
		 const char *cpus)
{
	static const char *const formats[][2] = {
		{"event", "config:0-7\n"},
		{"umask", "config:8-15\n"},
		{"edge", "config:18\n"},
		{"pc", "config:19\n"},
		{"any", "config:21\n"},
		{"inv", "config:23\n"},
		{"cmask", "config:24-31\n"},
		{"ldlat", "config1:0-15\n"},
		{"offcore_rsp", "config1:0-63\n"},
	};

	add_pmu_type(sim, name, type);
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
		sim_write(sim, formats[i][1], PMU_DIRECTORY "/format/%s", name, formats[i][0]);
	if (file)
		sim_write(sim, cpus, PMU_DIRECTORY "/%s", name, file);
	sim->has_pmu = true;
}

struct sim *sim_new_skylake(const char *online)
{
	struct sim *sim = sim_new(online);

	sim_set_counters(sim, 4, 4, 3);
	sim_add_pmu(sim, "cpu", PERF_TYPE_RAW, NULL, NULL);
	return sim;
}

struct sim *sim_new_zen(const char *online)
{
	struct sim *sim = sim_new(online);

	sim_set_model(sim, "AuthenticAMD", 25, 0x11);
	sim_set_cpuid(sim, 0x80000000, (struct cpuid_leaf){.eax = 0x80000001});
	sim_set_cpuid(sim, 0x80000001, (struct cpuid_leaf){.ecx = 1 << 23});
	sim_add_pmu(sim, "cpu", PERF_TYPE_RAW, NULL, NULL);
	sim_write(sim, "config:0-7,32-35\n", PMU_DIRECTORY "/format/event", "cpu");
	return sim;
}

struct sim *sim_new_hybrid(void)
{
	struct sim *sim = sim_new("0-15");

	sim_set_model(sim, "GenuineIntel", 6, 0x97);
	sim_set_counters(sim, 5, 6, 3);
	sim_add_pmu(sim, "cpu_core", PERF_TYPE_RAW, "cpus", "0-7\n");
	sim_add_pmu(sim, "cpu_atom", 10, "cpus", "8-15\n");
	return sim;
}
