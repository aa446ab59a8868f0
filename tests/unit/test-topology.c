/* Sparse, isolated, hot-plugged and hybrid CPUs, on the simulated kernel. */
#include "daemon/collect/status.h"
#include "tests/unit/support/rig.h"
#include "tests/unit/support/suite.h"

#define FAULTS "pmcd_cpu_page_faults_total"

static const char faults[] = "groups: [{name: g, events: [page-faults]}]";

static double rate_by_cpu(UNUSED struct sim *sim, const struct sim_event *event)
{
	return 100 + event->cpu;
}

START_TEST(each_cpu_counts_under_its_own_label)
{
	struct rig *rig = rig_new(sim_new("0-13"), faults);

	rig->sim->rate = rate_by_cpu;
	rig_run(rig, 1);
	ck_assert_uint_eq(rig_count(rig, FAULTS), 14);
	for (int cpu = 0; cpu < 14; cpu++)
		ck_assert_double_eq(rig_value(rig, FAULTS "{cpu=\"%d\"}", cpu), 100 + cpu);
	rig_free(rig);
}
END_TEST

START_TEST(sparse_cpu_numbers_give_exactly_the_online_cpus)
{
	struct sim *sim = sim_new(_i == 0 ? "0-11,16-27" : "1-11,16-27");

	sim_write(sim, "0-127\n", "sys/devices/system/cpu/possible");

	struct rig *rig = rig_new(sim, faults);
	rig_run(rig, 1);
	ck_assert_uint_eq(rig_count(rig, FAULTS), 24 - _i);
	ck_assert_uint_eq(rig_count(rig, "pmcd_cpu_info"), 24 - _i);
	ck_assert_double_nan(rig_value(rig, FAULTS "{cpu=\"12\"}"));
	ck_assert_double_eq(rig_value(rig, FAULTS "{cpu=\"27\"}"), 1000);
	rig_free(rig);
}
END_TEST

START_TEST(a_cpu_cycled_between_two_samples_is_reopened)
{
	/* Alone, only the frozen time tells; in a group, the group is dissolved too. */
	struct rig *rig =
		rig_new(sim_new("0-1"),
			_i == 0 ? faults : "groups: [{name: g, events: [cs, page-faults]}]");

	rig_run(rig, 1.5);
	sim_set_online(rig->sim, 1, false);
	sim_set_online(rig->sim, 1, true);
	rig_run(rig, 1.5);

	const double before = rig_value(rig, FAULTS "{cpu=\"1\"}");
	ck_assert_double_eq(before, _i == 0 ? 1500 : 2500);
	rig_run(rig, 2);
	ck_assert_double_eq(rig_value(rig, FAULTS "{cpu=\"1\"}"), before + 2000);
	ck_assert_uint_eq(rig->sim->n_open, 2 + 2 * _i);
	rig_free(rig);
}
END_TEST

START_TEST(an_offline_cpu_lingers_and_the_host_total_does_not_fall)
{
	struct rig *rig = rig_new(sim_new_skylake("0-1"),
				  "linger: 10s\ngroups: [{name: a, events: [cycles, instructions]},"
				  " {name: b, scope: system, events: [page-faults]}]");

	rig_run(rig, 2);
	sim_set_online(rig->sim, 1, false);
	rig_run(rig, 5);
	ck_assert_double_eq(rig_value(rig, "pmcd_cpu_cycles_total{cpu=\"1\"}"), 2e9);
	ck_assert_double_nan(rig_value(rig, "pmcd_cpu_ipc{cpu=\"1\"}"));
	ck_assert_double_eq(rig_value(rig, "pmcd_targets{group=\"a\"}"), 1);
	rig_run(rig, 7);
	ck_assert_uint_eq(rig_count(rig, "pmcd_cpu_cycles_total"), 1);
	ck_assert_double_eq(rig_value(rig, "pmcd_system_page_faults_total"), 16000);
	rig_free(rig);
}
END_TEST

START_TEST(a_cpu_that_returns_while_it_lingers_continues_its_total)
{
	struct rig *rig = rig_new(sim_new("0-1"), faults);

	rig_run(rig, 2);
	sim_set_online(rig->sim, 1, false);
	rig_run(rig, 3);
	sim_set_online(rig->sim, 1, true);
	rig_run(rig, 3);
	ck_assert_double_eq(rig_value(rig, FAULTS "{cpu=\"1\"}"), 4000);
	rig_free(rig);
}
END_TEST

START_TEST(a_cpu_that_only_a_scrape_saw_offline_is_counted_again)
{
	struct rig *rig = rig_new(sim_new("0-1"), "groups: [{name: g, events: [cs, page-faults]}]");

	rig_run(rig, 1.5);
	sim_set_online(rig->sim, 1, false);
	rig_scrape(rig);
	sim_set_online(rig->sim, 1, true);
	rig_run(rig, 2.5);
	ck_assert_double_eq(rig_value(rig, FAULTS "{cpu=\"1\"}"), 3500);
	rig_free(rig);
}
END_TEST

static int forbid_cpus_2_and_3(UNUSED struct sim *sim, const struct sim_event *event)
{
	ck_assert_int_lt(event->cpu, 2);
	return 0;
}

START_TEST(isolated_and_unlisted_cpus_get_no_counter)
{
	static const char *const files[] = {"isolated", "nohz_full", "unrelated"};
	struct sim *sim = sim_new("0-3");

	sim_write(sim, "2-3\n", "sys/devices/system/cpu/%s", files[_i]);
	sim->refuse = forbid_cpus_2_and_3;

	struct rig *rig = rig_new(
		sim, _i < 2 ? faults : "groups: [{name: g, cpus: 0-1, events: [page-faults]}]");
	rig_run(rig, 1);
	ck_assert_uint_eq(rig_count(rig, FAULTS), 2);
	rig_free(rig);
}
END_TEST

START_TEST(a_group_with_no_online_cpu_says_so_and_starts_when_one_comes)
{
	struct rig *rig =
		rig_new(sim_new("0"), "groups: [{name: g, cpus: 4, events: [page-faults]}]");

	ck_assert_contains(collector_count_status(rig->collector, 0, 0).detail, "online");
	sim_set_online(rig->sim, 4, true);
	rig_run(rig, 2);
	ck_assert_int_eq(collector_count_status(rig->collector, 0, 0).reason, REASON_NONE);
	ck_assert_double_eq(rig_value(rig, FAULTS "{cpu=\"4\"}"), 1000);
	rig_free(rig);
}
END_TEST

static struct sim *hybrid_with_own_events(void)
{
	struct sim *sim = sim_new_hybrid();

	sim_write(sim, "event=0x11\n", "sys/bus/event_source/devices/cpu_core/events/both");
	sim_write(sim, "event=0x22\n", "sys/bus/event_source/devices/cpu_atom/events/both");
	sim_write(sim, "event=0x33\n", "sys/bus/event_source/devices/cpu_core/events/big-only");
	return sim;
}

START_TEST(each_kind_of_core_gets_its_own_code_and_lacks_what_it_lacks)
{
	struct rig *rig =
		rig_new(hybrid_with_own_events(),
			"groups: [{name: g, events: [cycles, instructions, both, big-only],"
			" metrics: {share: big_only / both}}]");

	rig_run(rig, 1);
	ck_assert_ptr_nonnull(sim_find(rig->sim, PERF_TYPE_RAW, 0x11, 7));
	ck_assert_ptr_nonnull(sim_find(rig->sim, 10, 0x22, 8));
	ck_assert_uint_eq(rig->sim->n_open, 8 * 4 + 8 * 3);
	ck_assert_uint_eq(rig_count(rig, "pmcd_cpu_both_total"), 16);
	ck_assert_uint_eq(rig_count(rig, "pmcd_cpu_ipc"), 16);
	ck_assert_uint_eq(rig_count(rig, "pmcd_cpu_big_only_total"), 8);
	ck_assert_uint_eq(rig_count(rig, "pmcd_cpu_share"), 8);
	ck_assert_double_nan(rig_value(rig, "pmcd_cpu_big_only_total{cpu=\"8\"}"));
	rig_free(rig);
}
END_TEST

START_TEST(a_sum_over_one_kind_of_core_must_be_asked_for)
{
	struct rig *rig = rig_new(
		hybrid_with_own_events(),
		"groups:\n- {name: a, scope: system, events: [big-only, both]}\n"
		"- {name: b, scope: system, events: [{event: cpu_core/big-only/, as: named}]}\n"
		"- {name: c, scope: system, cpus: 0-3, events: [{event: big-only, as: listed}]}\n");

	rig_run(rig, 1);
	ck_assert_double_nan(rig_value(rig, "pmcd_system_big_only_total"));
	ck_assert_contains(collector_count_status(rig->collector, 0, 0).detail, "cpu_atom");
	ck_assert_double_eq(rig_value(rig, "pmcd_system_both_total"), 16000);
	ck_assert_double_eq(rig_value(rig, "pmcd_system_named_total"), 8000);
	ck_assert_double_eq(rig_value(rig, "pmcd_system_listed_total"), 4000);
	rig_free(rig);
}
END_TEST

/* The scheduler's word saves reading the list only where it speaks for every possible CPU. */
START_TEST(the_next_sample_sees_a_cpu_go_and_come)
{
	struct sim *sim = sim_new("0-3");

	sim->confined = _i == 1;
	if (_i == 2)
		sim_write(sim, "0-127\n", "sys/devices/system/cpu/possible");

	struct rig *rig = rig_new(sim, "groups: [{name: g, cpus: 0, events: [page-faults]}]");
	for (int step = 0; step < 4; step++) {
		sim_set_online(sim, 3, step % 2);
		rig_run(rig, 1);
		ck_assert_uint_eq(rig_count(rig, "pmcd_cpu_info"), 3 + step % 2);
		rig_run(rig, 2);
	}
	rig_free(rig);
}
END_TEST

START_TEST(one_cpu_in_place_of_another_is_seen)
{
	struct sim *sim = sim_new("0-3");

	sim_set_online(sim, 3, false);

	struct rig *rig = rig_new(sim, "groups: [{name: g, cpus: 3, events: [page-faults]}]");
	rig_run(rig, 2);
	sim_set_online(sim, 2, false);
	sim_set_online(sim, 3, true);
	rig_run(rig, 2);
	ck_assert_double_eq(rig_value(rig, FAULTS "{cpu=\"3\"}"), 1000);
	rig_free(rig);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("topology");
	TCase *tests = tcase_create("topology");

	tcase_add_test(tests, each_cpu_counts_under_its_own_label);
	tcase_add_loop_test(tests, sparse_cpu_numbers_give_exactly_the_online_cpus, 0, 2);
	tcase_add_loop_test(tests, a_cpu_cycled_between_two_samples_is_reopened, 0, 2);
	tcase_add_test(tests, an_offline_cpu_lingers_and_the_host_total_does_not_fall);
	tcase_add_test(tests, a_cpu_that_returns_while_it_lingers_continues_its_total);
	tcase_add_test(tests, a_cpu_that_only_a_scrape_saw_offline_is_counted_again);
	tcase_add_loop_test(tests, isolated_and_unlisted_cpus_get_no_counter, 0, 3);
	tcase_add_test(tests, a_group_with_no_online_cpu_says_so_and_starts_when_one_comes);
	tcase_add_test(tests, each_kind_of_core_gets_its_own_code_and_lacks_what_it_lacks);
	tcase_add_test(tests, a_sum_over_one_kind_of_core_must_be_asked_for);
	tcase_add_loop_test(tests, the_next_sample_sees_a_cpu_go_and_come, 0, 3);
	tcase_add_test(tests, one_cpu_in_place_of_another_is_seen);
	suite_add_tcase(suite, tests);
	return suite;
}
