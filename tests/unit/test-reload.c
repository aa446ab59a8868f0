/* A reload is all or nothing, and no total notices it. */
#include <errno.h>

#include "tests/unit/support/rig.h"
#include "tests/unit/support/suite.h"

#define FAULTS "pmcd_cpu_page_faults_total{cpu=\"1\"}"
#define A "{name: a, events: [page-faults]}"
#define B "{name: b, events: [context-switches, page-faults]}"

START_TEST(unchanged_groups_keep_their_descriptors_and_totals)
{
	struct rig *rig = rig_new(sim_new("0-1"), "groups: [" A "]");
	const struct sim_event *event =
		sim_find(rig->sim, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS, 1);

	rig_run(rig, 2.5);
	ck_assert_int_eq(rig_load(rig, "groups: [{name: new, events: [cs]}, " A "]"), 0);
	rig_run(rig, 1.5);
	ck_assert_uint_eq(event->value, 4000);
	ck_assert_double_eq(rig_value(rig, FAULTS), 4000);
	ck_assert_double_eq(rig_value(rig, "pmcd_cpu_context_switches_total{cpu=\"1\"}"), 1500);
	rig_free(rig);
}
END_TEST

static const char *const handovers[][2] = {
	{"groups: [" A "]", "groups: [" B "]"},
	{"groups: [" A "]", "groups: [{name: a, events: [cs, page-faults]}]"},
	{"groups: [" A "]", "groups: [" B ", " A "]"},
	{"groups: [" A ", " B "]", "groups: [" B "]"},
	{"groups: [" A ", " B "]", "groups: [" B ", " A "]"},
	{"groups: [" A ", {name: b, interval: 1h, events: [page-faults]}]",
	 "groups: [{name: b, interval: 1h, events: [page-faults]}]"},
};

START_TEST(a_series_that_changes_hands_loses_nothing_and_counts_nothing_twice)
{
	struct rig *rig = rig_new(sim_new("0-1"), handovers[_i][0]);

	rig_run(rig, 2.5);
	ck_assert_int_eq(rig_load(rig, handovers[_i][1]), 0);
	rig_scrape(rig);
	ck_assert_double_eq(rig_value(rig, FAULTS), 2500);
	rig_run(rig, 1.25);
	rig_scrape(rig);
	ck_assert_double_eq(rig_value(rig, FAULTS), 3750);
	rig_free(rig);
}
END_TEST

static int take_a_while(struct sim *sim, UNUSED const struct sim_event *event)
{
	sim_advance(sim, 10 * NSEC_PER_MSEC);
	return 0;
}

START_TEST(the_time_in_which_old_and_new_counters_both_run_is_counted_once)
{
	struct rig *rig = rig_new(sim_new("0-3"), "groups: [" A "]");
	const uint64_t start = rig->sim->now;

	rig->sim->refuse = take_a_while;
	ck_assert_int_eq(rig_load(rig, "groups: [" B "]"), 0);
	rig_scrape(rig);
	ck_assert_double_eq(rig_value(rig, FAULTS), (double)(rig->sim->now - start) / 1e6);
	rig_free(rig);
}
END_TEST

START_TEST(what_a_reload_removes_goes_at_once)
{
	struct rig *rig = rig_new(sim_new("0-1"), "groups: [" B "]");

	rig_run(rig, 1);
	ck_assert_int_eq(rig_load(rig, "groups: [" A "]"), 0);
	rig_scrape(rig);
	ck_assert_uint_eq(rig_count(rig, "pmcd_cpu_context_switches_total"), 0);
	ck_assert_uint_eq(rig_count(rig, "pmcd_event_available"), 1);
	ck_assert_uint_eq(rig_count(rig, "pmcd_cpu_enabled_seconds_total"), 2);
	ck_assert_uint_eq(rig->sim->n_open, 2);
	rig_free(rig);
}
END_TEST

START_TEST(a_reload_that_fails_changes_nothing)
{
	static const char *const bad[] = {
		"groups: [",
		"groups: [{name: a, events: [cs], metrics: {x: missing / cs}}]",
		"groups: [" B ", {name: c, required: true, events: [cycles]}]",
	};
	struct rig *rig = rig_new(sim_new("0-1"), "groups: [" A "]");
	const size_t n_series = rig->store.n_series;

	rig_run(rig, 1);
	ck_assert_int_lt(rig_load(rig, bad[_i]), 0);
	rig_run(rig, 1);
	ck_assert_double_eq(rig_value(rig, FAULTS), 2000);
	ck_assert_uint_eq(rig->sim->n_open, 2);
	ck_assert_uint_eq(rig->store.n_series, n_series);
	rig_free(rig);
}
END_TEST

START_TEST(other_buckets_start_a_histogram_afresh)
{
	struct rig *rig = rig_new(sim_new_skylake("0"), "groups: [{name: g, events: [cycles, "
							"instructions], histograms: {ipc: [1]}}]");

	rig_run(rig, 5);
	ck_assert_int_eq(rig_load(rig, "groups: [{name: g, events: [cycles, instructions],"
				       " histograms: {ipc: [1, 2, 3]}}]"),
			 0);
	rig_run(rig, 2);
	ck_assert_double_eq(rig_value(rig, "pmcd_cpu_ipc_distribution_count{cpu=\"0\"}"), 2);
	ck_assert_double_eq(rig_value(rig, "pmcd_cpu_cycles_total{cpu=\"0\"}"), 7e9);
	rig_free(rig);
}
END_TEST

START_TEST(the_series_of_a_replaced_group_make_room_for_its_successor)
{
	struct rig *rig = rig_new(sim_new("0-1"), "max_series: 8\ngroups: [" A "]");

	ck_assert_int_eq(rig_load(rig, "max_series: 8\ngroups: [" B "]"), 0);
	ck_assert_double_eq(rig_value(rig, "pmcd_targets{group=\"b\"}"), 2);
	rig_free(rig);
}
END_TEST

START_TEST(a_thousand_reloads_leave_descriptors_and_series_flat)
{
	struct rig *rig = rig_new(sim_new("0-1"), "groups: [" A "]");
	const size_t n_series = rig->store.n_series;

	rig_capture_log();
	for (int i = 0; i < 1000; i++) {
		rig_run(rig, 0.1);
		ck_assert_int_eq(rig_load(rig, i % 2 ? "groups: [" A "]" : "groups: [" B "]"), 0);
	}
	rig_scrape(rig);
	ck_assert_uint_eq(rig->sim->n_open, 2);
	ck_assert_uint_eq(rig->store.n_series, n_series);
	ck_assert_double_eq(rig_value(rig, FAULTS), 100000);
	rig_free(rig);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("reload");
	TCase *tests = tcase_create("reload");

	tcase_add_test(tests, unchanged_groups_keep_their_descriptors_and_totals);
	tcase_add_loop_test(tests,
			    a_series_that_changes_hands_loses_nothing_and_counts_nothing_twice, 0,
			    ARRAY_SIZE(handovers));
	tcase_add_test(tests, the_time_in_which_old_and_new_counters_both_run_is_counted_once);
	tcase_add_test(tests, what_a_reload_removes_goes_at_once);
	tcase_add_loop_test(tests, a_reload_that_fails_changes_nothing, 0, 3);
	tcase_add_test(tests, other_buckets_start_a_histogram_afresh);
	tcase_add_test(tests, the_series_of_a_replaced_group_make_room_for_its_successor);
	tcase_add_test(tests, a_thousand_reloads_leave_descriptors_and_series_flat);
	suite_add_tcase(suite, tests);
	return suite;
}
