/* The built-in tables against libpfm4, a second reading of the same manuals. */
#include <dlfcn.h>
#include <inttypes.h>
#include <strings.h>

#include "tests/unit/support/models.h"
#include "tests/unit/support/suite.h"

#define EVTSEL_FIELDS (~UINT64_C(0x530000))
#define NETBURST_FIELDS UINT64_C(0x7ffffff001fc003f)

#ifdef __i386__
enum {
	ON_I386 = true,
	ON_X86 = true
};
#elif defined(__x86_64__)
enum {
	ON_I386 = false,
	ON_X86 = true
};
#else
enum {
	ON_I386 = false,
	ON_X86 = false
};
#endif

static const struct {
	const char *model;
	const char *pmu;
	uint64_t fields; /* the bits that are not the kernel's */
	bool is_built;
	unsigned shared; /* at least so many spellings are known to both */
} families[] = {
	{"GenuineIntel-6-1", "ppro", EVTSEL_FIELDS, ON_I386, 90},
	{"GenuineIntel-15-2", "netburst", NETBURST_FIELDS, ON_X86, 56},
	/* On i386, forcing "core" gives Core Duo. */
	{"GenuineIntel-6-F", "core", EVTSEL_FIELDS, ON_X86 && !ON_I386, 370},
	{"GenuineIntel-6-1C", "atom", EVTSEL_FIELDS, ON_X86, 145},
	{"GenuineIntel-6-1A", "nhm", EVTSEL_FIELDS, ON_X86, 250},
	{"GenuineIntel-6-1A", "nhm_unc", EVTSEL_FIELDS, ON_X86, 170},
};

#ifdef HAVE_LIBPFM
#include "lib/events/sources/libpfm-environment.h"
#include <perfmon/pfmlib_perf_event.h>

#define MAX_KNOWN 200

struct comparison {
	struct host host;
	size_t family;
	__typeof__(pfm_get_os_event_encoding) *encode;
	char known[MAX_KNOWN][128]; /* "pmu<TAB>spelling<TAB>libpfm4's code" */
	size_t n_known;
	unsigned n_shared;
	struct buffer surprises;
};

/* Each test is a process of its own, so each can force its own PMU. */
static void load_libpfm(struct comparison *comparison)
{
	void *library = dlopen("libpfm.so.4", RTLD_NOW);

	if (!library)
		test_skip("libpfm4 is not installed");
	if (!families[comparison->family].is_built)
		test_skip("libpfm4 cannot load this table on this architecture");
	libpfm_restore_environment();
	setenv("LIBPFM_FORCE_PMU", families[comparison->family].pmu, 1);
	ck_assert_int_eq(((__typeof__(pfm_initialize) *)dlsym(library, "pfm_initialize"))(), 0);
	comparison->encode =
		(__typeof__(comparison->encode))dlsym(library, "pfm_get_os_event_encoding");
}

static void load_disagreements(struct comparison *comparison)
{
	FILE *file = model_open_data("libpfm-disagreements.tsv");
	char line[256];

	while (fgets(line, sizeof(line), file)) {
		const char *reason = strrchr(line, '\t');

		if (line[0] == '#')
			continue;
		ck_assert_msg(reason && strchr(reason, ' '), "no reason: %s", line);
		ck_assert_uint_lt(comparison->n_known, MAX_KNOWN);
		snprintf(comparison->known[comparison->n_known++], sizeof(comparison->known[0]),
			 "%.*s", (int)(reason - line), line);
	}
	fclose(file);
}

/* libpfm4 parts qualifiers with colons, but has underscores within a umask's name. */
static bool ask_libpfm(const struct comparison *comparison, const char *spelling, char later_dots,
		       struct event_code *ret)
{
	struct perf_event_attr attr = {.size = sizeof(attr)};
	pfm_perf_encode_arg_t packed = {.attr = &attr, .size = sizeof(packed)};
	uint64_t registers[4] = {0};
	pfm_pmu_encode_arg_t plain = {
		.codes = registers, .count = ARRAY_SIZE(registers), .size = sizeof(plain)};
	const int levels = PFM_PLM0 | PFM_PLM3;
	char name[160];
	char separator = ':';

	snprintf(name, sizeof(name), "%s::%s", families[comparison->family].pmu, spelling);
	for (char *dot = name; (dot = strchr(dot, '.')); separator = later_dots)
		*dot = separator;
	if (comparison->encode(name, levels, PFM_OS_NONE, &plain) != PFM_SUCCESS)
		return false;
	*ret = (struct event_code){.config = registers[0], .config1 = registers[1]};
	if (families[comparison->family].fields == NETBURST_FIELDS) {
		ck_assert_int_eq(comparison->encode(name, levels, PFM_OS_PERF_EVENT, &packed), 0);
		*ret = (struct event_code){.config = attr.config};
	}
	return true;
}

static void compare(const struct expected_encoding *row, void *data)
{
	struct comparison *comparison = data;
	struct event_code theirs;
	char line[256];

	if (row->needs_qualifier || (!ask_libpfm(comparison, row->spelling, ':', &theirs) &&
				     !ask_libpfm(comparison, row->spelling, '_', &theirs)))
		return;
	comparison->n_shared++;

	const struct event_code ours = model_encode(&comparison->host, row->spelling).code;
	const uint64_t config = theirs.config & families[comparison->family].fields;
	if (config == ours.config && theirs.config1 == ours.config1)
		return;
	snprintf(line, sizeof(line), "%s\t%s\t%#" PRIx64, families[comparison->family].pmu,
		 row->spelling, config == ours.config ? theirs.config1 : config);
	for (size_t i = 0; i < comparison->n_known; i++)
		if (strcasecmp(comparison->known[i], line) == 0)
			return;
	buffer_printf(&comparison->surprises, "%s, not %#" PRIx64 "; ", line, ours.config);
}

START_TEST(libpfm_agrees_but_for_the_listed_reasons)
{
	static struct comparison comparison;

	comparison.family = (size_t)_i;
	comparison.host = model_host(families[_i].model, NULL);
	load_libpfm(&comparison);
	load_disagreements(&comparison);
	model_each_expected(families[_i].model, compare, &comparison);
	ck_assert_msg(comparison.surprises.length == 0, "%.3000s",
		      buffer_text(&comparison.surprises));
	ck_assert_uint_ge(comparison.n_shared, families[_i].shared);
}
END_TEST
#else
START_TEST(libpfm_agrees_but_for_the_listed_reasons)
{
	test_skip("built without libpfm4");
}
END_TEST
#endif

Suite *test_suite(void)
{
	Suite *suite = suite_create("tables-libpfm");
	TCase *tests = tcase_create("tables-libpfm");

	tcase_add_loop_test(tests, libpfm_agrees_but_for_the_listed_reasons, 0,
			    ARRAY_SIZE(families));
	suite_add_tcase(suite, tests);
	return suite;
}
