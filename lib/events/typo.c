/* Tells a mistyped name from one that another machine of the fleet has. */
#include <stdio.h>
#include <string.h>

#include "lib/events/catalog.h"
#include "lib/events/sources/source.h"
#include "lib/events/syntax/modifier-words.h"

static int known_anywhere(struct catalog *catalog, const struct spelling *spelling,
			  struct nearest *nearest)
{
	int r = 0;

	for (size_t i = 0; i < n_event_sources && r == 0; i++)
		if (event_sources[i].known_anywhere)
			r = event_sources[i].known_anywhere(catalog, spelling, nearest);
	return r;
}

static const char *name_in(const struct spelling *spelling)
{
	for (size_t i = 0; i < spelling->n_terms; i++) {
		struct modifiers flags = {0};

		if (!spelling->terms[i].value &&
		    modifiers_parse(&flags, spelling->terms[i].name, NULL) == 0)
			return spelling->terms[i].name;
	}
	return spelling->name;
}

int catalog_is_typo(struct catalog *catalog, const char *spelling, struct nearest *nearest)
{
	CLEANUP(arena_release) struct arena scratch = {0};
	struct spelling parsed;

	if (nearest)
		*nearest = (struct nearest){.wanted = spelling};

	int r = spelling_parse(spelling, NULL, &scratch, &parsed, NULL);
	if (r < 0)
		return r == -EINVAL ? 1 : r;

	struct nearest found = {.wanted = name_in(&parsed), .unwanted = !nearest};
	if (!found.wanted)
		return 0;
	r = known_anywhere(catalog, &parsed, &found);
	if (r != 0)
		return MIN(r, 0);
	if (!nearest)
		return 1;
	nearest->distance = found.distance;
	if (!found.name[0] || !parsed.pmu ||
	    (size_t)snprintf(nearest->name, sizeof(nearest->name), "%s/%s/", parsed.pmu,
			     found.name) >= sizeof(nearest->name))
		memcpy(nearest->name, found.name, sizeof(found.name));
	return 1;
}
