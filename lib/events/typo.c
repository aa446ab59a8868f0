/* Tells a mistyped name from one that another machine of the fleet has. */
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "lib/events/builtin.h"
#include "lib/events/files.h"
#include "lib/events/generic.h"
#include "lib/events/libpfm.h"
#include "lib/events/source.h"
#include "lib/events/sysfs.h"
#include "lib/host/tracefs.h"

/* What Linux names in sysfs on some machines, beyond the events that `--model` assumes. */
static const char rarer_events[] =
	"energy-gpu,energy-psys,energy-core,pperf,ptsc,cpu_thermal_margin,c1-residency,"
	"c2-residency,c3-residency,c6-residency,c7-residency,c8-residency,c9-residency,"
	"c10-residency,tx-start,tx-commit,tx-abort,tx-capacity,tx-conflict,tx-capacity-read,"
	"tx-capacity-write,el-start,el-commit,el-abort,el-capacity,el-conflict,el-capacity-read,"
	"el-capacity-write,cycles-t,cycles-ct,data_total,gt_requests,ia_requests,io_requests";

static int compare(const char *candidate, void *data)
{
	struct nearest *nearest = data;

	if (!sysfs_is_event(candidate))
		return 0;
	nearest_offer(nearest, candidate);
	return strcasecmp(candidate, nearest->wanted) == 0;
}

static int known_to_linux(struct catalog *catalog, bool core, struct nearest *nearest)
{
	const struct host *host = catalog->host;
	struct generic_event generic;
	int r = names_include(rarer_events, nearest->wanted, strlen(nearest->wanted));

	for (size_t i = 0; r == 0 && core && generic_at(i, &generic); i++)
		r = compare(generic.name, nearest) || compare(generic.aliases, nearest);
	for (size_t i = 0; r == 0 && i < host->n_pmus; i++)
		r = pmu_each_file(host, &host->pmus[i], "events", compare, nearest);
	if (r == 0)
		r = pmu_each_assumed_event(compare, nearest);
	if (r == 0 && strchr(nearest->wanted, ':') && catalog_tracefs(catalog) >= 0)
		r = tracefs_each(catalog->tracefs, compare, nearest);
	return r;
}

static int known_anywhere(struct catalog *catalog, const struct spelling *spelling,
			  struct nearest *nearest)
{
	const char *text = spelling->pmu ? nearest->wanted : spelling->text;
	const bool core = !spelling->pmu || strncasecmp(spelling->pmu, "cpu", 3) == 0;
	int r = known_to_linux(catalog, core, nearest);

	if (r == 0)
		r = builtin_known_anywhere(text, nearest);
	if (r == 0)
		r = event_files_known_anywhere(catalog->files, nearest->wanted, nearest);
	return r != 0 ? r : libpfm_known_anywhere(nearest->wanted, nearest);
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
