#include "lib/events/reading.h"

#include <stdio.h>

#include "lib/events/sources/files.h"
#include "lib/events/sources/libpfm-models.h"
#include "lib/events/sources/libpfm.h"

static int has_umask(void *data, const char *event, const char *word)
{
	const struct lookup *lookup = data;
	const struct catalog *catalog = lookup->catalog;
	const char *prefix_end = strstr(event, "::");
	char name[SPELLING_MAX_LENGTH + 1];
	struct finding finding = {0};
	const char *uncore = NULL;
	int r = 0;

	snprintf(name, sizeof(name), "%s.%s", prefix_end ? prefix_end + 2 : event, word);
	for (size_t i = 0; i < catalog->n_cores && r == 0 && !finding.known; i++)
		r = find_in_files(lookup, catalog->cores[i], name, &finding);
	if (r == 0 && strncasecmp(name, "unc_", 4) == 0)
		r = event_files_uncore_kind(catalog->files, name, &uncore, lookup->error);
	if (r < 0 || finding.known || uncore)
		return r ?: 1;
	r = libpfm_lists(catalog->host, name);
	return r < 0 ? error_no_memory(lookup->error) : r;
}

/* Another CPU's prefix stays in the name, which is then unknown here. */
static int set_prefix_aside(const struct host *host, struct spelling *spelling, struct arena *arena,
			    struct error *error)
{
	const char *end = spelling->name ? strstr(spelling->name, "::") : NULL;
	char pmu[PREFIX_PMU_SIZE];

	if (!end)
		return 0;

	const size_t length = (size_t)(end - spelling->name);
	const char *prefix = arena_strndup(arena, spelling->name, length);
	if (!prefix)
		return error_no_memory(error);
	if (!libpfm_prefix_fits(&host->cpu, prefix, pmu))
		return 0;
	spelling->prefix = prefix;
	spelling->name += length + 2;
	spelling->text += length + 2;
	spelling->prefix_pmu = *pmu ? arena_strdup(arena, pmu) : NULL;
	return !*pmu || spelling->prefix_pmu ? 0 : error_no_memory(error);
}

int spelling_read(struct catalog *catalog, const struct event_request *request, bool no_pmu,
		  struct arena *arena, struct spelling *ret, struct error *error)
{
	struct lookup lookup = {catalog, catalog->host, ret, false, arena, error};
	const struct spelling_hints hints = {request->modifiers, no_pmu, has_umask, &lookup};

	return spelling_parse(request->spelling, &hints, arena, ret, error)
		       ?: set_prefix_aside(catalog->host, ret, arena, error);
}
