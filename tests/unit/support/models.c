#include "tests/unit/support/models.h"

#include <limits.h>

#include "lib/base/file.h"
#include "tests/unit/support/suite.h"

static struct arena results;

struct host model_host(const char *model, const char *leaf_0a)
{
	struct host host = {.described = true};
	struct error error = {""};

	ck_assert_msg(cpu_describe(model, leaf_0a, &host.cpu, &error) == 0, "%s", error.text);
	return host;
}

struct looked_up model_lookup(const struct host *host, const char *spelling, bool confined)
{
	const struct core_query query = {
		.cpu = &host->cpu, .smt = host->smt, .pmu = "cpu", .confined = confined};
	struct looked_up found = {0};

	found.result = builtin_lookup(&query, spelling, &results, &found.event, &found.error);
	return found;
}

struct encoding model_encode(const struct host *host, const char *spelling)
{
	const struct looked_up found = model_lookup(host, spelling, false);

	ck_assert_msg(found.result == 1 && found.event.n_encodings > 0, "%s on %s gives %d: %s",
		      spelling, host->cpu.name, found.result,
		      found.event.detail ? found.event.detail : found.error.text);
	return found.event.encodings[0];
}

FILE *model_open_data(const char *name)
{
	const char *root = getenv("PMCD_SRCDIR");
	char path[PATH_MAX];

	path_format(path, "%s/tests/unit/data/%s", root ? root : "..", name);

	FILE *file = fopen(path, "re");
	ck_assert_msg(file, "cannot open %s; set PMCD_SRCDIR", path);
	return file;
}

size_t model_each_expected(const char *model,
			   void (*visit)(const struct expected_encoding *, void *data), void *data)
{
	FILE *file = model_open_data("encodings.tsv");
	struct expected_encoding expected = {0};
	char line[256], config[24], config1[24], general[24], period[24];
	size_t n = 0;

	while (fgets(line, sizeof(line), file)) {
		if (line[0] == '#' || sscanf(line, "@%31s", expected.model) == 1 ||
		    strcmp(expected.model, model) != 0)
			continue;
		ck_assert_int_eq(sscanf(line, "%127s %23s %23s %23s %23s", expected.spelling,
					config, config1, general, period),
				 5);
		expected.needs_qualifier = config[0] == '-';
		expected.config = strtoull(config, NULL, 0);
		expected.config1 = strtoull(config1, NULL, 0);
		expected.general = strtoull(general, NULL, 0);
		expected.period = (uint32_t)strtoul(period, NULL, 0);
		visit(&expected, data);
		n++;
	}
	fclose(file);
	return n;
}
