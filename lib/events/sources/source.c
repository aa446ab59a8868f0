#include "lib/events/sources/source.h"

#include "lib/events/sources/builtin.h"
#include "lib/events/sources/core.h"
#include "lib/events/sources/files.h"
#include "lib/events/sources/libpfm.h"
#include "lib/events/sources/scheduler.h"
#include "lib/events/sources/sysfs.h"
#include "lib/events/sources/tracepoint.h"
#include "lib/events/sources/uncore-errata.h"

static int files_uncore_kind(const struct lookup *lookup, const char *name, const char **ret)
{
	return event_files_uncore_kind(lookup->catalog->files, name, ret, lookup->error);
}

static int list_file_events(struct catalog *catalog, catalog_visitor *visit, void *data,
			    struct error *error)
{
	return event_files_each(catalog->files, visit, data, error);
}

static int files_know(struct catalog *catalog, UNUSED const struct spelling *spelling,
		      struct nearest *nearest)
{
	return event_files_known_anywhere(catalog->files, nearest->wanted, nearest);
}

static int library_uncore_kind(const struct lookup *lookup, const char *name, const char **ret)
{
	return libpfm_uncore_kind(lookup->host, name, ret) < 0 ? error_no_memory(lookup->error) : 0;
}

/* The built-in tables come first, under more spellings than they list. */
static int list_unless_built_in(const struct catalog_entry *entry, void *data)
{
	CLEANUP(arena_release) struct arena scratch = {0};
	const struct listing *listing = data;
	const struct core_query query = {.cpu = &listing->catalog->host->cpu,
					 .smt = listing->catalog->host->smt,
					 .pmu = "cpu"};
	struct builtin_event event;
	const int r = builtin_lookup(&query, entry->name, &scratch, &event, NULL);

	if (r == -ENOMEM)
		return r;
	return r > 0 && !event.by_alias ? 0 : listing->visit(entry, listing->data);
}

static int list_library_events(struct catalog *catalog, catalog_visitor *visit, void *data,
			       UNUSED struct error *error)
{
	return libpfm_each(catalog->host, list_unless_built_in,
			   &(struct listing){catalog, visit, data, NULL});
}

static int library_knows(UNUSED struct catalog *catalog, UNUSED const struct spelling *spelling,
			 struct nearest *nearest)
{
	return libpfm_known_anywhere(nearest->wanted, nearest);
}

/* Software events and tracepoints belong to no PMU, so search.c looks those up itself. */
const struct event_source event_sources[] = {
	{find_generic, false, NULL, list_generic_events, generic_is_known},
	{NULL, false, NULL, list_scheduler_events, scheduler_event_is_known},
	{find_raw, false, NULL, NULL, NULL},
	{find_builtin, false, builtin_uncore_kind, list_builtin_events, builtin_is_known},
	{find_in_mended_files, true, files_uncore_kind, list_file_events, files_know},
	{find_in_sysfs, false, NULL, list_sysfs_events, sysfs_is_known},
	{find_in_mended_libpfm, false, library_uncore_kind, list_library_events, library_knows},
	{NULL, false, NULL, list_tracepoints, tracepoint_is_known},
};

const size_t n_event_sources = ARRAY_SIZE(event_sources);
