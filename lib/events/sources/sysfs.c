/* The events that a PMU names in its sysfs directory. */
#include "lib/events/sources/sysfs.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "lib/events/finding.h"
#include "lib/events/syntax/generic-names.h"
#include "lib/events/terms.h"
#include "lib/host/pmu-assumed.h"

enum attribute {
	SCALE,
	UNIT,
	PER_PACKAGE,
	SNAPSHOT,
	N_ATTRIBUTES,
};

static const char suffixes[N_ATTRIBUTES][12] = {".scale", ".unit", ".per-pkg", ".snapshot"};

/* Linux offers these for precise sampling. */
static bool sysfs_is_precise(const char *event)
{
	return strcmp(event, "mem-loads") == 0 || strcmp(event, "mem-stores") == 0;
}

/* The other files of a PMU's events directory hold the attributes of events. */
static bool sysfs_is_event(const char *file)
{
	for (size_t i = 0; i < N_ATTRIBUTES; i++) {
		if (text_ends_with(file, suffixes[i]))
			return false;
	}
	return true;
}

/* Intel's names for the top-down counters. Its files have only the first. */
static const char *linux_name(const char *name)
{
	static const char names[][2][32] = {
		{"TOPDOWN.SLOTS", "slots"},
		{"PERF_METRICS.RETIRING", "topdown-retiring"},
		{"PERF_METRICS.BAD_SPECULATION", "topdown-bad-spec"},
		{"PERF_METRICS.FRONTEND_BOUND", "topdown-fe-bound"},
		{"PERF_METRICS.BACKEND_BOUND", "topdown-be-bound"},
		{"PERF_METRICS.HEAVY_OPERATIONS", "topdown-heavy-ops"},
		{"PERF_METRICS.BRANCH_MISPREDICTS", "topdown-br-mispredict"},
		{"PERF_METRICS.FETCH_LATENCY", "topdown-fetch-lat"},
		{"PERF_METRICS.MEMORY_BOUND", "topdown-mem-bound"},
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (strcasecmp(names[i][0], name) == 0)
			return names[i][1];
	return name;
}

struct search {
	const char *wanted;
	char file[NAME_MAX + 1];
};

static int match_any_case(const char *file, void *data)
{
	struct search *search = data;

	if (strcasecmp(file, search->wanted) != 0 || !sysfs_is_event(file))
		return 0;
	snprintf(search->file, sizeof(search->file), "%s", file);
	return 1;
}

static bool is_set(const char *text)
{
	return *text && strcmp(text, "0") != 0;
}

static int read_attributes(const struct lookup *lookup, const struct pmu *pmu, const char *file,
			   struct finding *finding)
{
	char text[N_ATTRIBUTES][PMU_TEXT_SIZE];
	double scale = 1;

	for (size_t i = 0; i < N_ATTRIBUTES; i++) {
		const int r =
			pmu_read_file(lookup->host, pmu, "events", file, suffixes[i], text[i]);

		if (r == -ENOENT)
			text[i][0] = '\0';
		else if (r < 0)
			return read_failure(lookup->error, r, pmu->name);
	}

	const char *rest = *text[SCALE] ? scale_parse(text[SCALE], &scale) : "";
	if (!rest || rest[strspn(rest, " \t\r\n")])
		return finding_refuse(lookup, finding, REASON_UNSUPPORTED,
				      "the event's scale in sysfs is not a positive number");
	finding->encodings[0].per_package = is_set(text[PER_PACKAGE]);
	finding->encodings[0].snapshot = is_set(text[SNAPSHOT]);
	return finding_scale(lookup, finding, scale, text[UNIT]);
}

int find_in_sysfs(const struct lookup *lookup, const struct pmu *pmu, const char *name,
		  struct finding *ret)
{
	struct search search = {.wanted = strcmp(pmu->kind, "cpu_atom") ? linux_name(name) : name};
	char terms[PMU_TEXT_SIZE];

	int r = pmu_each_file(lookup->host, pmu, "events", match_any_case, &search);
	if (r == 0)
		return 0;
	if (r > 0)
		r = pmu_read_file(lookup->host, pmu, "events", search.file, "", terms);
	if (r < 0)
		return read_failure(lookup->error, r, pmu->name);

	finding_add(ret, VIA_SYSFS, pmu->type, 0);
	ret->precise = pmu->core && sysfs_is_precise(search.file);
	r = read_attributes(lookup, pmu, search.file, ret);
	return r < 0 ? r : finding_set_terms(lookup, pmu, terms, ret);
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

int list_sysfs_events(struct catalog *catalog, catalog_visitor *visit, void *data,
		      UNUSED struct error *error)
{
	struct listing listing = {catalog, visit, data, NULL};

	return list_sysfs(&listing, catalog->cores, catalog->n_cores)
		       ?: list_sysfs(&listing, catalog->others, catalog->n_others);
}

/* What Linux names in sysfs on some machines, beyond the events that `--model` assumes. */
static const char rarer_events[] =
	"energy-gpu,energy-psys,energy-core,pperf,ptsc,cpu_thermal_margin,c1-residency,"
	"c2-residency,c3-residency,c6-residency,c7-residency,c8-residency,c9-residency,"
	"c10-residency,tx-start,tx-commit,tx-abort,tx-capacity,tx-conflict,tx-capacity-read,"
	"tx-capacity-write,el-start,el-commit,el-abort,el-capacity,el-conflict,el-capacity-read,"
	"el-capacity-write,cycles-t,cycles-ct,data_total,gt_requests,ia_requests,io_requests";

static int offer_file(const char *file, void *nearest)
{
	return sysfs_is_event(file) && offer_name(file, nearest);
}

int sysfs_is_known(struct catalog *catalog, UNUSED const struct spelling *spelling,
		   struct nearest *nearest)
{
	const struct host *host = catalog->host;
	int r = names_include(rarer_events, nearest->wanted, strlen(nearest->wanted)) ||
		linux_name(nearest->wanted) != nearest->wanted;

	for (size_t i = 0; r == 0 && i < host->n_pmus; i++)
		r = pmu_each_file(host, &host->pmus[i], "events", offer_file, nearest);
	return r ?: pmu_each_assumed_event(offer_file, nearest);
}
