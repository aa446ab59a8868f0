/* pmcd list: the events and presets of this CPU. */
#include "daemon/cli/list-print.h"

#include <stdio.h>
#include <string.h>

#include "daemon/cli/describe-host.h"
#include "daemon/cli/describe.h"
#include "daemon/cli/list-metrics.h"
#include "daemon/cli/list-models.h"
#include "daemon/cli/list-presets.h"
#include "lib/base/map.h"

struct gathering {
	const char *pattern; /* NULL for all */
	json_t *entries;
	struct map seen;
	struct arena arena;
};

static void gathering_release(struct gathering *gathering)
{
	json_decref(gathering->entries);
	map_release(&gathering->seen);
	arena_release(&gathering->arena);
}

static bool is_wanted(const char *pattern, const struct catalog_entry *entry)
{
	char aliases[512];
	char *rest = aliases;

	if (list_matches(pattern, entry->name) || strcasecmp(pattern, entry->source) == 0 ||
	    (entry->pmu && strcasecmp(pattern, entry->pmu) == 0))
		return true;
	snprintf(aliases, sizeof(aliases), "%s", entry->aliases ? entry->aliases : "");
	while (rest && *rest) {
		if (list_matches(pattern, strsep(&rest, ",")))
			return true;
	}
	return false;
}

/* Returns 1 unless an earlier source has the name, and so hides this one; or -ENOMEM. */
static int is_first(struct gathering *gathering, const struct catalog_entry *entry)
{
	char *key =
		arena_printf(&gathering->arena, "%s/%s", entry->pmu ? entry->pmu : "", entry->name);

	if (!key)
		return -ENOMEM;
	if (map_get(&gathering->seen, key, strlen(key)))
		return 0;
	return map_put(&gathering->seen, key, strlen(key), key) < 0 ? -ENOMEM : 1;
}

static int gather(const struct catalog_entry *entry, void *data)
{
	CLEANUP(buffer_release) struct buffer counters = {0};
	struct gathering *gathering = data;
	const int r = is_wanted(gathering->pattern, entry) ? is_first(gathering, entry) : 0;

	if (r <= 0)
		return r;
	describe_counters(&entry->needs, &counters);

	json_t *object = json_pack(
		"{s:o, s:o, s:s, s:o, s:o, s:o, s:s, s:b, s:b}", "name", json_text(entry->name),
		"description", json_text(entry->description), "source", entry->source, "pmu",
		json_text(entry->pmu ? entry->pmu : "cpu"), "aliases",
		describe_words(entry->aliases, ","), "qualifiers",
		describe_words(entry->qualifiers, ","), "counters", buffer_text(&counters),
		"precise", entry->precise, "uncore", entry->class == EVENT_UNCORE);
	if (entry->period)
		object = describe_with(object, "period", json_integer(entry->period));
	return json_array_append_new(gathering->entries, object) < 0 ? -ENOMEM : 0;
}

/* Most sources do not know an event's counters; those come with its code. */
static int fill_in_counters(struct catalog *catalog, json_t *entry)
{
	CLEANUP(arena_release) struct arena arena = {0};
	CLEANUP(buffer_release) struct buffer counters = {0};
	const struct event_request request = {
		.spelling = json_string_value(json_object_get(entry, "name"))};
	const char *pmu = json_string_value(json_object_get(entry, "pmu"));
	struct resolution resolution;

	if (!text_after(pmu, "cpu") || json_string_length(json_object_get(entry, "counters")) > 0)
		return 0;

	const int r = catalog_resolve(catalog, &request, &arena, &resolution, NULL);
	if (r < 0)
		return r == -ENOMEM ? r : 0;
	for (size_t i = 0; i < resolution.n_routes; i++) {
		const struct route *route = &resolution.routes[i];

		if (route->n_encodings > 0 &&
		    (resolution.n_routes == 1 || strcmp(route->pmu, pmu) == 0))
			describe_counters(&route->encodings[0].needs, &counters);
	}
	return json_object_set_new(entry, "counters", json_string(buffer_text(&counters))) < 0
		       ? -ENOMEM
		       : 0;
}

static bool has_core_pmu(const struct host *host)
{
	for (size_t i = 0; i < host->n_pmus; i++) {
		if (host->pmus[i].core)
			return true;
	}
	return false;
}

static int gather_events(const struct options *options, struct kernel *kernel,
			 struct catalog *catalog, struct gathering *gathering, struct error *error)
{
	int r = catalog_each(catalog, gather, gathering, error);

	for (size_t i = 0; r == 0 && i < json_array_size(gathering->entries); i++) {
		if (fill_in_counters(catalog, json_array_get(gathering->entries, i)) < 0)
			r = error_no_memory(error);
	}
	return r ?: list_presets(options, kernel, gathering->entries, error);
}

enum exit_status command_list(const struct options *options, struct kernel *kernel)
{
	CLEANUP(host_freep) struct host *host = NULL;
	CLEANUP(catalog_freep) struct catalog *catalog = NULL;
	CLEANUP(gathering_release)
	struct gathering gathering = {
		.pattern = options->arguments.items[0],
		.entries = json_array(),
	};
	const bool metrics = gathering.pattern && strcasecmp(gathering.pattern, "metrics") == 0;
	const bool models = gathering.pattern && strcasecmp(gathering.pattern, "models") == 0;
	struct error error;
	char shown[128];

	if (metrics || models)
		gathering.pattern =
			options->arguments.count > 1 ? options->arguments.items[1] : NULL;

	int r = open_catalog(options, kernel, &host, &catalog, &error);
	if (r == 0 && metrics) {
		r = list_metrics(catalog, gathering.pattern, gathering.entries, &error);
	} else if (r == 0 && models) {
		if (list_models(&host->cpu, gathering.pattern, gathering.entries) < 0)
			r = error_no_memory(&error);
	} else if (r == 0) {
		r = gather_events(options, kernel, catalog, &gathering, &error);
	}
	if (r < 0)
		return cli_fail(r, &error);

	if (options->json)
		r = print_json(json_incref(gathering.entries));
	else if (isatty(STDOUT_FILENO))
		list_print_terminal(gathering.entries);
	else
		list_print_plain(gathering.entries);
	if (r == -ENOMEM)
		return cli_fail(error_no_memory(&error), &error);

	fflush(stdout);
	if (gathering.pattern && json_array_size(gathering.entries) == 0)
		fprintf(stderr, "nothing for %s matches '%s'\n", host->cpu.name,
			text_printable(gathering.pattern, shown, sizeof(shown)));
	else if (metrics && json_array_size(gathering.entries) == 0)
		fprintf(stderr,
			"no event file has metrics for %s; install pmcd-exporter-events, or "
			"give --event-dir the tools/perf/pmu-events of a newer Linux\n",
			host->cpu.name);
	else if (!has_core_pmu(host) && !options->json && !models)
		fputs("This machine offers no hardware PMU, so the CPU's events cannot be counted "
		      "here; see `pmcd probe`.\n",
		      stderr);
	return EXIT_FINE;
}
