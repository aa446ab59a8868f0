/* A group's `export`. */
#include <errno.h>
#include <stdio.h>

#include "daemon/collect/collector.h"
#include "tests/unit/support/rig.h"
#include "tests/unit/support/suite.h"

#define GROUP(keys) "groups: [{name: g, scope: system, " keys "}]"
#define CYCLES "pmcd_system_cycles_total"

static const struct {
	const char *word;
	const char *metric;
} kinds[] = {
	{"counts", CYCLES},
	{"counts", "pmcd_system_instructions_total"},
	{"formulas", "pmcd_system_ipc"},
	{"formulas", "pmcd_system_speed"},
	{"averages", "pmcd_system_ipc_average"},
	{"averages", "pmcd_system_speed_average"},
	{"coverage", "pmcd_system_enabled_seconds_total"},
	{"coverage", "pmcd_system_running_seconds_total"},
	{"coverage", "pmcd_system_speed_coverage"},
};

static const char *const choices[] = {
	"counts",   "formulas",         "averages",
	"coverage", "counts, averages", "counts, formulas, averages, coverage",
};

START_TEST(a_group_has_the_kinds_that_it_names_and_no_others)
{
	char yaml[256];
	size_t n_series = 0;

	snprintf(yaml, sizeof(yaml),
		 GROUP("events: [cycles, instructions], export: [%s], "
		       "metrics: {speed: {formula: cycles / seconds, take_turns: true}}"),
		 choices[_i]);
	rig_capture_log();

	struct rig *rig = rig_new(sim_new_skylake("0-1"), yaml);
	rig_run(rig, 2);
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		const size_t n = rig_count(rig, kinds[i].metric);

		ck_assert_msg(n == (strstr(choices[_i], kinds[i].word) != NULL), "%zu of %s", n,
			      kinds[i].metric);
		n_series += n;
	}
	ck_assert_uint_eq(collector_plan(rig->collector)->groups[0].series_per_target, n_series);
	ck_assert_uint_eq(rig_count(rig, "pmcd_event_available"), 2);
	rig_free(rig);
}
END_TEST

START_TEST(a_formula_and_its_histogram_need_no_other_series)
{
	struct rig *rig = rig_new(sim_new_skylake("0"), GROUP("preset: ipc, export: averages"));

	rig_run(rig, 2);
	ck_assert_double_eq(rig_value(rig, "pmcd_system_ipc_average"), 2);
	ck_assert_int_eq(rig_load(rig, GROUP("preset: ipc, export: [], histograms: {ipc: [1]}")),
			 0);
	rig_run(rig, 3);
	ck_assert_uint_eq(rig_count(rig, "pmcd_system_ipc_average"), 0);
	ck_assert_uint_eq(rig_series(rig, "pmcd_system_ipc_distribution_sum", "")->buckets[1], 3);
	rig_free(rig);
}
END_TEST

START_TEST(a_total_goes_on_in_the_group_that_still_exports_it)
{
	struct rig *rig = rig_new(sim_new_skylake("0"), GROUP("preset: ipc"));

	rig_run(rig, 2);
	ck_assert_int_eq(rig_load(rig, "groups: [{preset: ipc, scope: system, export: formulas},"
				       "{name: b, scope: system, events: cycles, export: counts}]"),
			 0);
	rig_run(rig, 2);
	rig_scrape(rig);
	ck_assert_double_eq(rig_value(rig, CYCLES), 4e9);
	ck_assert_uint_eq(rig_count(rig, "pmcd_system_instructions_total"), 0);
	ck_assert_double_eq(rig_value(rig, "pmcd_system_ipc"), 2);
	rig_free(rig);
}
END_TEST

static const struct {
	const char *yaml;
	const char *error;
} mistakes[] = {
	{GROUP("preset: ipc, export: [count]"), "did you mean \"counts\""},
	{GROUP("preset: ipc, export: []"), "export is empty"},
	{GROUP("preset: ipc, export: {counts: true}"), "export"},
	{GROUP("sample: {kind: branches}, export: coverage"), "add counts"},
};

START_TEST(a_mistake_is_refused)
{
	struct rig *rig = rig_new(sim_new_skylake("0"), NULL);

	ck_assert_int_eq(rig_load(rig, mistakes[_i].yaml), -EINVAL);
	ck_assert_contains(rig->error.text, mistakes[_i].error);
	rig_free(rig);
}
END_TEST

START_TEST(a_group_that_would_show_nothing_gets_a_warning)
{
	rig_capture_log();

	struct rig *rig = rig_new(sim_new_skylake("0"), GROUP("events: cycles, export: formulas"));
	const struct string_list *warnings = &collector_plan(rig->collector)->warnings;

	ck_assert_uint_eq(warnings->count, 1);
	ck_assert_contains(warnings->items[0], "add counts");
	rig_free(rig);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("export");
	TCase *tests = tcase_create("export");

	tcase_add_loop_test(tests, a_group_has_the_kinds_that_it_names_and_no_others, 0,
			    ARRAY_SIZE(choices));
	tcase_add_test(tests, a_formula_and_its_histogram_need_no_other_series);
	tcase_add_test(tests, a_total_goes_on_in_the_group_that_still_exports_it);
	tcase_add_loop_test(tests, a_mistake_is_refused, 0, ARRAY_SIZE(mistakes));
	tcase_add_test(tests, a_group_that_would_show_nothing_gets_a_warning);
	suite_add_tcase(suite, tests);
	return suite;
}
