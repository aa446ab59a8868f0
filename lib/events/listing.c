/* Every name that a host's sources have. */
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "lib/events/builtin.h"
#include "lib/events/files.h"
#include "lib/events/generic.h"
#include "lib/events/libpfm.h"
#include "lib/events/source.h"
#include "lib/events/sysfs.h"
#include "lib/host/tracefs.h"

struct listing {
	struct catalog *catalog;
	catalog_visitor *visit;
	void *data;
	const struct pmu *pmu; /* whose sysfs events are being listed */
};

static int list_generic(const struct listing *listing, bool software)
{
	struct generic_event event;
	int r = 0;

	for (size_t i = 0; r == 0 && generic_at(i, &event); i++) {
		const struct catalog_entry entry = {
			.name = event.name,
			.source = software ? "software" : "generic",
			.pmu = software ? "software" : NULL,
			.aliases = event.aliases,
			.description = event.description,
			.class = software ? EVENT_SOFTWARE : EVENT_CORE,
		};

		if (software == (event.type == PERF_TYPE_SOFTWARE))
			r = listing->visit(&entry, listing->data);
	}
	return r;
}

static int list_builtin(const struct builtin_entry *event, void *data)
{
	const struct listing *listing = data;
	const struct catalog_entry entry = {
		.name = event->name,
		.source = event->table,
		.pmu = event->uncore ? BUILTIN_UNCORE_PMU : NULL,
		.aliases = event->aliases,
		.qualifiers = event->qualifiers,
		.description = event->description,
		.class = event->uncore ? EVENT_UNCORE : EVENT_CORE,
		.needs = event->needs,
		.period = event->period,
		.precise = event->precise,
	};

	return listing->visit(&entry, listing->data);
}

static int list_sysfs_event(const char *file, void *data)
{
	const struct listing *listing = data;
	const struct pmu *pmu = listing->pmu;
	struct generic_event generic;
	char name[PATH_MAX];
	char terms[PMU_TEXT_SIZE];
	char description[PMU_TEXT_SIZE + 32];

	if (!sysfs_is_event(file) || (pmu->core && generic_find(file, &generic)))
		return 0;

	const int r = pmu_read_file(listing->catalog->host, pmu, "events", file, "", terms);
	if (r < 0)
		return r == -ENOMEM ? r : 0;
	snprintf(name, sizeof(name), "%s/%s/", pmu->kind, file);
	snprintf(description, sizeof(description), "The kernel's name for %s", terms);

	const struct catalog_entry entry = {
		.name = pmu->core ? file : name,
		.source = "sysfs",
		.pmu = pmu->core && !listing->catalog->host->hybrid ? NULL : pmu->kind,
		.description = description,
		.class = pmu_class(pmu),
		.precise = pmu->core && sysfs_is_precise(file),
	};
	return listing->visit(&entry, listing->data);
}

static int list_sysfs(struct listing *listing, const struct pmu *const *pmus, size_t n)
{
	int r = 0;

	for (size_t i = 0; i < n && r == 0; i++) {
		listing->pmu = pmus[i];
		r = pmu_each_file(listing->catalog->host, pmus[i], "events", list_sysfs_event,
				  listing);
	}
	return r;
}

/* The built-in tables come first, under more spellings than they list. */
static int list_unless_built_in(const struct catalog_entry *entry, void *data)
{
	CLEANUP(arena_release) struct arena scratch = {0};
	const struct listing *listing = data;
	const struct builtin_query query = {.host = listing->catalog->host, .pmu = "cpu"};
	struct builtin_event event;
	const int r = builtin_lookup(&query, entry->name, &scratch, &event, NULL);

	if (r == -ENOMEM)
		return r;
	return r > 0 && !event.by_alias ? 0 : listing->visit(entry, listing->data);
}

static int list_tracepoint(const char *name, void *data)
{
	const struct listing *listing = data;
	const struct catalog_entry entry = {
		.name = name,
		.source = "tracepoint",
		.pmu = "tracepoint",
		.description = "A kernel tracepoint",
		.class = EVENT_SOFTWARE,
	};

	return listing->visit(&entry, listing->data);
}

int catalog_each(struct catalog *catalog, catalog_visitor *visit, void *data, struct error *error)
{
	struct listing listing = {catalog, visit, data, NULL};
	const struct host *host = catalog->host;

	error_format(error, "cannot list the events in %s", host->kernel->sysfs);

	int r = list_generic(&listing, false);
	if (r == 0)
		r = list_generic(&listing, true);
	if (r == 0)
		r = builtin_each(host, list_builtin, &listing);
	if (r == 0)
		r = event_files_each(catalog->files, visit, data, error);
	if (r == 0)
		r = list_sysfs(&listing, catalog->cores, catalog->n_cores);
	if (r == 0)
		r = list_sysfs(&listing, catalog->others, catalog->n_others);
	if (r == 0)
		r = libpfm_each(host, list_unless_built_in, &listing);
	/* This kernel's tracepoints say nothing of a described machine. */
	if (r == 0 && !host->described && catalog_tracefs(catalog) >= 0)
		r = tracefs_each(catalog->tracefs, list_tracepoint, &listing);
	return r == -ENOMEM ? error_no_memory(error) : r;
}
