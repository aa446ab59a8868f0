#include <string.h>

#include "lib/events/catalog.h"
#include "lib/events/finding.h"
#include "lib/events/sources/files.h"
#include "lib/events/sources/source.h"
#include "lib/events/syntax/generic-names.h"
#include "lib/host/pmu-assumed.h"

static int keep_first_core(const struct pmu *pmu, void *data)
{
	struct pmu *stand_in = data;

	if (pmu->core && !stand_in->name) {
		*stand_in = *pmu;
		stand_in->kind = pmu->name;
	}
	return 0;
}

static int add_stand_in(struct catalog *catalog)
{
	struct pmu *stand_in = ARENA_NEW(&catalog->arena, struct pmu, 1);
	struct cpu_identity cpu = catalog->host->cpu;

	/* A hypervisor that hides the PMU also reports version 0. */
	cpu.counters.version = MAX(cpu.counters.version, 1);
	if (!stand_in || pmu_each_assumed(&cpu, &catalog->arena, keep_first_core, stand_in) < 0)
		return -ENOMEM;
	catalog->cores[catalog->n_cores++] = stand_in;
	catalog->no_core_pmu = true;
	return 0;
}

static bool is_new_kind(const struct catalog *catalog, const struct pmu *pmu)
{
	/* These take a path or an address, or have events of their own spelling. */
	if (names_include("software,tracepoint,breakpoint,kprobe,uprobe", pmu->name,
			  strlen(pmu->name)))
		return false;
	for (size_t i = 0; i < catalog->n_others; i++) {
		if (strcmp(catalog->others[i]->kind, pmu->kind) == 0)
			return false;
	}
	return true;
}

int catalog_new(const struct host *host, const char *const *event_dirs, size_t n_event_dirs,
		struct catalog **ret)
{
	CLEANUP(catalog_freep) struct catalog *catalog = calloc(1, sizeof(*catalog));

	if (!catalog)
		return -ENOMEM;
	catalog->host = host;
	catalog->cores = ARENA_NEW(&catalog->arena, const struct pmu *, host->n_pmus + 1);
	catalog->others = ARENA_NEW(&catalog->arena, const struct pmu *, host->n_pmus);
	catalog->files = event_files_new(host, event_dirs, n_event_dirs);
	if (!catalog->cores || !catalog->others || !catalog->files)
		return -ENOMEM;
	for (size_t i = 0; i < host->n_pmus; i++) {
		const struct pmu *pmu = &host->pmus[i];

		if (pmu->core)
			catalog->cores[catalog->n_cores++] = pmu;
		else if (is_new_kind(catalog, pmu))
			catalog->others[catalog->n_others++] = pmu;
	}
	if (catalog->n_cores == 0 && add_stand_in(catalog) < 0)
		return -ENOMEM;
	*ret = STEAL(catalog);
	return 0;
}

void catalog_free(struct catalog *catalog)
{
	if (!catalog)
		return;
	if (catalog->tracefs_tried && catalog->tracefs >= 0)
		close(catalog->tracefs);
	event_files_free(catalog->files);
	arena_release(&catalog->arena);
	free(catalog);
}

int catalog_each(struct catalog *catalog, catalog_visitor *visit, void *data, struct error *error)
{
	int r = 0;

	error_format(error, "cannot list the events in %s", catalog->host->kernel->sysfs);
	for (size_t i = 0; i < n_event_sources && r == 0; i++)
		if (event_sources[i].each)
			r = event_sources[i].each(catalog, visit, data, error);
	return r == -ENOMEM ? error_no_memory(error) : r;
}

struct event_files *catalog_files(const struct catalog *catalog)
{
	return catalog->files;
}
