/* Wildcards in the names of tracepoints and PMUs. */
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>

#include "lib/events/catalog.h"
#include "lib/events/sources/tracepoint.h"
#include "lib/host/tracefs.h"

struct expansion {
	struct catalog *catalog;
	char glob[SPELLING_MAX_LENGTH + 1];
	const char *rest; /* what follows the glob in the spelling */
	struct arena *arena;
	int (*visit)(const char *spelling, void *data);
	void *data;
	size_t n_visited;
	const char *first_lacking; /* the spelling on the first PMU that cannot count the event */
};

static int visit_spelling(struct expansion *expansion, const char *spelling)
{
	expansion->n_visited++;
	return spelling ? expansion->visit(spelling, expansion->data) : -ENOMEM;
}

static int offer_tracepoint(const char *name, void *data)
{
	struct expansion *expansion = data;
	const size_t colon = strcspn(name, ":");
	char system[NAME_MAX + 1];
	uint64_t id;

	if (fnmatch(expansion->glob, name, FNM_CASEFOLD) != 0)
		return 0;
	/* ftrace's own records stand among the tracepoints, and most have no id. */
	snprintf(system, sizeof(system), "%.*s", (int)colon, name);
	if (tracefs_read_id(expansion->catalog->tracefs, system, name + colon + 1, &id) == -ENOENT)
		return 0;
	return visit_spelling(expansion,
			      arena_printf(expansion->arena, "%s%s", name, expansion->rest));
}

static bool glob_matches(const struct expansion *expansion, const struct pmu *pmu)
{
	const char *bare = text_after(pmu->name, "uncore_");

	return fnmatch(expansion->glob, pmu->name, FNM_CASEFOLD) == 0 ||
	       (bare && fnmatch(expansion->glob, bare, FNM_CASEFOLD) == 0);
}

static int offer_pmu(struct expansion *expansion, const char *name)
{
	CLEANUP(arena_release) struct arena scratch = {0};
	const struct event_request request = {
		.spelling = arena_printf(expansion->arena, "%s%s", name, expansion->rest)};
	struct resolution resolution;
	const int r = request.spelling ? catalog_resolve(expansion->catalog, &request, &scratch,
							 &resolution, NULL)
				       : -ENOMEM;

	if (r == 0 && resolution.reason == REASON_NONE)
		return visit_spelling(expansion, request.spelling);
	if (!expansion->first_lacking)
		expansion->first_lacking = request.spelling;
	return r == -ENOMEM ? r : 0;
}

/* All cores are one kind here, whose name is `cpu`. */
static bool is_same_kind(const struct pmu *a, const struct pmu *b)
{
	return a->core ? b->core : strcmp(a->kind, b->kind) == 0;
}

static int expand_pmus(struct expansion *expansion)
{
	const struct host *host = expansion->catalog->host;
	const struct pmu *end = host->pmus + host->n_pmus;
	int r = 0;

	for (const struct pmu *pmu = host->pmus; pmu < end && r == 0; pmu++) {
		bool whole_kind = true;
		bool first = true;

		if (!glob_matches(expansion, pmu))
			continue;
		for (const struct pmu *other = host->pmus; other < end; other++) {
			whole_kind &= !is_same_kind(pmu, other) || glob_matches(expansion, other);
			first &= !is_same_kind(pmu, other) || other >= pmu;
		}
		if (!whole_kind)
			r = offer_pmu(expansion, pmu->name);
		else if (first)
			r = offer_pmu(expansion, pmu->core ? "cpu" : pmu->kind);
	}
	return r;
}

int catalog_expand(struct catalog *catalog, const char *spelling, struct arena *arena,
		   int (*visit)(const char *spelling, void *data), void *data, struct error *error)
{
	struct expansion expansion = {
		.catalog = catalog, .arena = arena, .visit = visit, .data = data};
	size_t length = strcspn(spelling, ":/");
	const bool tracepoint = spelling[length] == ':';
	int r = 0;

	if (tracepoint)
		length += 1 + strcspn(spelling + length + 1, ":/");
	snprintf(expansion.glob, sizeof(expansion.glob), "%.*s", (int)length, spelling);
	expansion.rest = spelling + length;
	if (is_wildcard(expansion.glob) && tracepoint)
		r = tracepoints_each(catalog, offer_tracepoint, &expansion);
	else if (is_wildcard(expansion.glob) && *expansion.rest)
		r = expand_pmus(&expansion);
	if (r == 0 && expansion.n_visited == 0)
		r = visit(expansion.first_lacking ?: spelling, data);
	return r == -ENOMEM ? error_no_memory(error) : r;
}
