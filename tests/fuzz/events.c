/* Event names, and the files that give them their codes. */
#include <limits.h>
#include <math.h>

#include "lib/base/file.h"
#include "lib/events/catalog.h"
#include "lib/events/sources/event-file.h"
#include "lib/host/detect.h"
#include "lib/host/pmu.h"
#include "tests/fuzz/fuzz.h"

enum {
	MAX_RESOLVED = 4, /* of a file's events */
};

static void check_route(const struct route *route)
{
	REQUIRE((route->reason == REASON_NONE) == (route->n_encodings > 0));
	for (size_t i = 0; i < route->n_encodings; i++) {
		const struct encoding *encoding = &route->encodings[i];

		REQUIRE(isfinite(encoding->scale) && encoding->scale > 0);
		REQUIRE(!encoding->code.exclude_user || !encoding->code.exclude_kernel);
		REQUIRE(encoding->code.precise_ip <= 3);
		for (size_t earlier = 0; earlier < i; earlier++)
			REQUIRE(!event_code_equal(&encoding->code,
						  &route->encodings[earlier].code));
	}
}

/* An event has a code, or a reason with a sentence, or is refused with a sentence. */
static int resolve(struct catalog *catalog, const struct event_request *request)
{
	CLEANUP(arena_release) struct arena arena = {0};
	struct resolution resolution;
	struct error error = {""};
	size_t n_encodings = 0;
	const int r = catalog_resolve(catalog, request, &arena, &resolution, &error);

	if (r < 0) {
		REQUIRE_OF(error.text, r == -EINVAL && *error.text);
		return r;
	}
	REQUIRE_OF(resolution.stem, is_stem(resolution.stem));
	REQUIRE(!resolution.unit || is_stem(resolution.unit));
	for (size_t i = 0; i < resolution.n_routes; i++) {
		check_route(&resolution.routes[i]);
		n_encodings += resolution.routes[i].n_encodings;
	}
	REQUIRE((resolution.reason == REASON_NONE) == (n_encodings > 0));
	REQUIRE(n_encodings > 0 || (resolution.detail && *resolution.detail));
	return (int)resolution.reason;
}

static struct catalog *open_catalog(const struct host *host, size_t n_dirs)
{
	static const char *const dirs[] = {"events"};
	struct catalog *catalog = NULL;

	REQUIRE(catalog_new(host, dirs, n_dirs, &catalog) == 0);
	return catalog;
}

/* Lines: the event, the model, a config's modifier keys, and letters for further choices. */
void fuzz_event(char *text, UNUSED size_t size)
{
	const char *spelling = fuzz_line(&text);
	CLEANUP(host_freep) struct host *host = fuzz_host(fuzz_line(&text));
	CLEANUP(catalog_freep) struct catalog *catalog = open_catalog(host, 0);
	const char *keys = fuzz_line(&text);
	const struct event_request request = {.spelling = spelling,
					      .modifiers = *keys ? keys : NULL,
					      .confined = strchr(text, 'c')};

	if (resolve(catalog, &request) == REASON_UNKNOWN && text_after(text, "typo"))
		REQUIRE(catalog_is_typo(catalog, spelling, &(struct nearest){.wanted = spelling}) >=
			0);
}

/* The first line is the model, and the rest is the file. */
void fuzz_event_file(char *text, size_t size)
{
	static const char mapfile[] = ".*,v1,/input.json,core\n";
	static const char standard[] = "[{\"EventName\": \"STANDARD\", \"EventCode\": \"0x11\"}]";
	const char *end = text + size;
	CLEANUP(host_freep) struct host *host = fuzz_host(fuzz_line(&text));
	CLEANUP(event_table_release) struct event_table table = {0};
	const struct mapped_file file = {.path = "events/input.json", .root = "events"};
	struct error error = {""};

	if (access("events", F_OK) < 0) {
		fuzz_write("events/mapfile.csv", mapfile, strlen(mapfile));
		fuzz_write("events/recommended.json", standard, strlen(standard));
		fuzz_write("events/common-and-microarch.json", "[]", 2);
	}
	fuzz_write(file.path, text, (size_t)(end - text));

	const int r = event_table_read(&table, host, &file, &error);
	REQUIRE_OF(error.text, r == 0 || (r == -EINVAL && text_after(error.text, file.path)));

	CLEANUP(catalog_freep) struct catalog *catalog = open_catalog(host, 1);
	const struct file_event *event = table.first;
	for (int i = 0; event && i < MAX_RESOLVED; i++, event = event->next)
		resolve(catalog, &(struct event_request){.spelling = event->name});
}

static int check_mapped(const struct mapped_file *file, UNUSED void *data)
{
	REQUIRE_OF(file->path, text_after(file->path, "events/"));
	REQUIRE_OF(file->path, !file->in_tree || text_ends_with(file->path, ".json"));
	return 0;
}

void fuzz_mapfile(char *text, size_t size)
{
	static const char *const models[] = {"GenuineIntel-6-55-4", "0x00000000410fd0c0", NULL};

	if (strstr(text, "..")) /* it could lead out of the scratch directory */
		return;
	if (access("events", F_OK) < 0) {
		fuzz_write("events/core.json", "[]", 2);
		fuzz_write("events/folder/uncore.json", "[]", 2);
	}
	fuzz_write("events/mapfile.csv", text, size);
	for (size_t i = 0; i < ARRAY_SIZE(models); i++) {
		struct cpu_identity cpu = {0};
		struct error error = {""};

		REQUIRE(!models[i] || cpu_describe(models[i], NULL, &cpu, &error) == 0);

		const int r =
			mapfile_each("events", models[i] ? &cpu : NULL, check_mapped, NULL, &error);
		REQUIRE_OF(error.text, r == 0 || (r != -ENOMEM && strstr(error.text, "events")));
	}
}

static void check_field(const struct host *host, const struct pmu *pmu, const char *term)
{
	struct pmu_field field;

	if (pmu_read_field(host, pmu, term, &field) < 0)
		return;
	REQUIRE(field.mask && field.word < PMU_CONFIG_WORDS);

	const uint64_t widest = UINT64_MAX >> (64 - __builtin_popcountll(field.mask));
	const uint64_t value = UINT64_C(0x9e3779b97f4a7c15) & widest;
	uint64_t word = UINT64_MAX;
	REQUIRE(widest == UINT64_MAX || !pmu_field_set(&field, widest + 1, &word));
	REQUIRE(pmu_field_set(&field, value, &word) && pmu_field_get(&field, word) == value);
	REQUIRE((word | field.mask) == UINT64_MAX);
}

/* Each line is one file of a PMU, and the last is an event to look up. */
void fuzz_sysfs(char *text, UNUSED size_t size)
{
	static const char *const files[] = {
		"type",       "cpumask",          "format/event",    "format/umask",
		"events/one", "events/one.scale", "events/one.unit", "events/one.snapshot",
	};
	char path[PATH_MAX];
	struct cpuset cpus;

	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		const char *line = fuzz_line(&text);

		REQUIRE(path_format(path, "sys/" PMU_DEVICES "/box_0/%s", files[i]) == 0);
		fuzz_write(path, line, strlen(line));
	}

	CLEANUP(host_freep) struct host *host = NULL;
	struct error error = {""};
	if (host_new(&fuzz_kernel, NULL, NULL, &host, &error) < 0) {
		REQUIRE_OF(error.text, strstr(error.text, PMU_DEVICES));
		return;
	}
	if (host->n_pmus == 0)
		return;
	REQUIRE(pmu_read_cpus(&fuzz_kernel, "box_0", &cpus) != -ENOMEM);
	check_field(host, host->pmus, "event");
	check_field(host, host->pmus, "umask");

	CLEANUP(catalog_freep) struct catalog *catalog = open_catalog(host, 0);
	resolve(catalog, &(struct event_request){.spelling = "box/one/"});
	resolve(catalog, &(struct event_request){.spelling = fuzz_line(&text)});
}
