/* The events that a PMU names in its sysfs directory. */
#include "lib/events/sysfs.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "lib/events/source.h"

enum attribute {
	SCALE,
	UNIT,
	PER_PACKAGE,
	SNAPSHOT,
	N_ATTRIBUTES,
};

static const char suffixes[N_ATTRIBUTES][12] = {".scale", ".unit", ".per-pkg", ".snapshot"};

bool sysfs_is_event(const char *file)
{
	for (size_t i = 0; i < N_ATTRIBUTES; i++) {
		if (text_ends_with(file, suffixes[i]))
			return false;
	}
	return true;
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
	finding->rungs[0].per_package = is_set(text[PER_PACKAGE]);
	finding->rungs[0].snapshot = is_set(text[SNAPSHOT]);
	return finding_scale(lookup, finding, scale, text[UNIT]);
}

int find_in_sysfs(const struct lookup *lookup, const struct pmu *pmu, const char *name,
		  struct finding *ret)
{
	struct search search = {.wanted = name};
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

bool sysfs_is_precise(const char *event)
{
	return strcmp(event, "mem-loads") == 0 || strcmp(event, "mem-stores") == 0;
}
