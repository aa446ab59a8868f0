#include "lib/host/detect.h"

#include <limits.h>
#include <string.h>

#include "lib/base/file.h"
#include "lib/host/pmu-assumed.h"
#include "lib/host/pmu.h"

/* The PMUs found so far. */
struct found_pmus {
	struct host *host;
	struct pmu *pmus;
	size_t n;
	size_t capacity;
	size_t n_real;
};

static void found_pmus_release(struct found_pmus *found)
{
	free(found->pmus);
}

static const char *kind_of(struct arena *arena, const struct pmu *pmu)
{
	const char *last = strrchr(pmu->name, '_');

	/* Two core PMUs that differ by a number are two kinds of core, not units of one. */
	if (pmu->core || !last || !last[1] || last[1 + strspn(last + 1, "0123456789")])
		return pmu->name;
	return arena_strndup(arena, pmu->name, (size_t)(last - pmu->name));
}

static int add_pmu(struct found_pmus *found, struct pmu pmu)
{
	pmu.kind = pmu.name ? kind_of(&found->host->arena, &pmu) : NULL;
	if (!pmu.kind || ARRAY_RESERVE(found->pmus, found->capacity, found->n + 1) < 0)
		return -ENOMEM;
	found->pmus[found->n++] = pmu;
	return 0;
}

static bool has_file(const char *sysfs, const char *pmu, const char *file)
{
	char path[PATH_MAX];

	return path_format(path, "%s/" PMU_DEVICES "/%s/%s", sysfs, pmu, file) == 0 &&
	       access(path, F_OK) == 0;
}

static int add_real(const char *name, void *data)
{
	struct found_pmus *found = data;
	const char *sysfs = found->host->kernel->sysfs;
	long type;

	const int r = file_read_long(&type, "%s/" PMU_DEVICES "/%s/type", sysfs, name);
	if (r == -ENOENT || r == -ENOTDIR || r == -EINVAL || (r == 0 && type < 0))
		return 0;
	if (r < 0)
		return r;

	const bool has_cpumask = has_file(sysfs, name, "cpumask");
	const struct pmu pmu = {
		.name = arena_strdup(&found->host->arena, name),
		.type = (uint32_t)type,
		.core = !has_cpumask && (strcmp(name, "cpu") == 0 || has_file(sysfs, name, "cpus")),
		.has_cpumask = has_cpumask,
	};
	return add_pmu(found, pmu);
}

static int add_assumed(const struct pmu *pmu, void *data)
{
	struct found_pmus *found = data;
	const char *kind = kind_of(&found->host->arena, pmu);

	if (!kind)
		return -ENOMEM;
	for (size_t i = 0; i < found->n_real; i++) {
		const struct pmu *real = &found->pmus[i];

		if ((real->core && pmu->core) || strcmp(real->kind, kind) == 0)
			return 0;
	}
	return add_pmu(found, *pmu);
}

static int by_name(const void *a, const void *b)
{
	return strverscmp(((const struct pmu *)a)->name, ((const struct pmu *)b)->name);
}

/* Linux lists both kinds of core even on a part that has only one. */
static int mark_offline_cores(struct host *host, struct error *error)
{
	for (struct pmu *pmu = (struct pmu *)host->pmus; pmu < host->pmus + host->n_pmus; pmu++) {
		struct cpuset cpus;

		if (!pmu->core || pmu->assumed)
			continue;

		const int r = pmu_read_cpus(host->kernel, pmu->name, &cpus);
		if (r == -ENOMEM)
			return error_no_memory(error);
		if (r < 0 && r != -ENOENT)
			return error_set(error, is_shortage(r) ? r : -EIO,
					 "cannot read %s/" PMU_DEVICES "/%s/cpus: %s",
					 host->kernel->sysfs, pmu->name,
					 r == -EINVAL || r == -ERANGE ? "it is no list of CPUs"
								      : strerror(-r));
		pmu->offline = r == 0 && cpuset_count(&cpus) == 0;
	}
	return 0;
}

static int find_pmus(struct host *host)
{
	CLEANUP(found_pmus_release) struct found_pmus found = {.host = host};
	char path[PATH_MAX];
	size_t n_cores = 0;

	/* Another root beside `--model` is a copy of that machine's sysfs, and beats a guess. */
	int r = path_format(path, "%s/" PMU_DEVICES, host->kernel->sysfs);
	if (r == 0 && (!host->described || strcmp(host->kernel->sysfs, "/sys") != 0))
		r = directory_each(path, add_real, &found);
	found.n_real = found.n;
	if (r == 0 && host->described)
		r = pmu_each_assumed(&host->cpu, &host->arena, add_assumed, &found);
	if (r < 0 || found.n == 0)
		return r;

	qsort(found.pmus, found.n, sizeof(*found.pmus), by_name);
	host->pmus = arena_copy(&host->arena, found.pmus, found.n, sizeof(*found.pmus));
	if (!host->pmus)
		return -ENOMEM;
	host->n_pmus = found.n;
	for (size_t i = 0; i < host->n_pmus; i++)
		n_cores += host->pmus[i].core;
	host->hybrid = n_cores > 1;
	return 0;
}

static bool switch_is_on(const char *root, const char *path)
{
	long value;

	return file_read_long(&value, "%s/%s", root, path) == 0 && value != 0;
}

int host_new(struct kernel *kernel, const char *model, const char *leaf_0a, struct host **ret,
	     struct error *error)
{
	CLEANUP(host_freep) struct host *host = calloc(1, sizeof(*host));
	int r;

	if (!host)
		return error_no_memory(error);
	host->kernel = kernel;
	host->described = model || leaf_0a;
	cpu_identify(kernel, &host->cpu);
	if (host->described) {
		r = cpu_describe(model, leaf_0a, &host->cpu, error);
		if (r < 0)
			return r;
	} else {
		host->smt = switch_is_on(kernel->sysfs, "devices/system/cpu/smt/active");
		host->nmi_watchdog = switch_is_on(kernel->procfs, "sys/kernel/nmi_watchdog");
	}

	r = find_pmus(host);
	if (r == -ENOMEM)
		return error_no_memory(error);
	if (r < 0)
		return error_set(error, r, "cannot read the PMUs in %s/" PMU_DEVICES ": %s",
				 kernel->sysfs, strerror(-r));
	r = host->hybrid ? mark_offline_cores(host, error) : 0;
	if (r == 0)
		*ret = STEAL(host);
	return r;
}
