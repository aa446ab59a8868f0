/* Lists the generic and the built-in events, and tells whether any CPU has a name among them. */
#include <strings.h>

#include "lib/events/sources/builtin.h"
#include "lib/events/sources/core.h"
#include "lib/events/syntax/generic-names.h"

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

int list_generic_events(struct catalog *catalog, catalog_visitor *visit, void *data,
			UNUSED struct error *error)
{
	const struct listing listing = {catalog, visit, data, NULL};

	return list_generic(&listing, false) ?: list_generic(&listing, true);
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

int list_builtin_events(struct catalog *catalog, catalog_visitor *visit, void *data,
			UNUSED struct error *error)
{
	return builtin_each(catalog->host, list_builtin,
			    &(struct listing){catalog, visit, data, NULL});
}

int generic_is_known(UNUSED struct catalog *catalog, const struct spelling *spelling,
		     struct nearest *nearest)
{
	struct generic_event generic;
	int r = 0;

	if (spelling->pmu && strncasecmp(spelling->pmu, "cpu", 3) != 0)
		return 0;
	for (size_t i = 0; r == 0 && generic_at(i, &generic); i++)
		r = offer_name(generic.name, nearest) || offer_name(generic.aliases, nearest);
	return r;
}

int builtin_is_known(UNUSED struct catalog *catalog, const struct spelling *spelling,
		     struct nearest *nearest)
{
	return builtin_known_anywhere(spelling->pmu ? nearest->wanted : spelling->text, nearest);
}

int builtin_uncore_kind(const struct lookup *lookup, const char *name, const char **ret)
{
	static const struct pmu nehalem = {.name = BUILTIN_UNCORE_PMU, .kind = BUILTIN_UNCORE_PMU};
	struct finding finding = {0};
	const int r = find_builtin(lookup, &nehalem, name, &finding);

	*ret = finding.known ? nehalem.kind : NULL;
	return r;
}
