/* Readings, scaling and formulas, on the simulated kernel. */
#include <stdio.h>

#include <math.h>

#include "daemon/collect/schedule.h"
#include "daemon/collect/status.h"
#include "tests/unit/support/rig.h"
#include "tests/unit/support/sim-cgroups.h"
#include "tests/unit/support/suite.h"

#define MS NSEC_PER_MSEC
#define FAULTS "pmcd_cpu_page_faults_total{cpu=\"0\"}"
#define CYCLES "pmcd_cpu_cycles_total{cpu=\"0\"}"
#define IPC "pmcd_cpu_ipc{cpu=\"0\"}"
#define TIME(kind, group) \
	"pmcd_cpu_" kind "_seconds_total{cpu=\"0\",group=\"" group "\",part=\"0\"}"
#define AVAILABLE(event, reason) \
	"pmcd_event_available{group=\"g\",event=\"" event "\",reason=\"" reason "\"}"

static const char faults[] = "groups: [{name: g, events: [page-faults]}]";
static const char ipc[] = "groups: [{name: g, events: [cycles, instructions]}]";

static double given_share;
static double given_ipc;

static double use_given_share(UNUSED struct sim *sim, UNUSED const struct sim_event *leader)
{
	return given_share;
}

static double use_given_ipc(UNUSED struct sim *sim, const struct sim_event *event)
{
	return sim_is_instructions(event) ? given_ipc * 1e9 : sim_default_rate(event);
}

static struct sim_event *fault_counter(struct rig *rig)
{
	return sim_find(rig->sim, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS, 0);
}

/* Makes the next scrape read exactly this. */
static void scrape_reading(struct rig *rig, uint64_t value, uint64_t enabled, uint64_t running)
{
	struct sim_event *event = fault_counter(rig);

	rig->sim->now += 20 * MS;
	event->value = value;
	event->enabled = enabled;
	event->running = running;
	rig_scrape(rig);
}

START_TEST(a_first_interval_without_running_time_is_carried_forward)
{
	struct rig *rig = rig_new(sim_new("0"), faults);

	scrape_reading(rig, 0, 1000 * MS, 0);
	ck_assert_double_nan(rig_value(rig, FAULTS));
	ck_assert_double_eq(rig_value(rig, TIME("running", "g")), 0);
	scrape_reading(rig, 500, 2000 * MS, 1000 * MS);
	ck_assert_double_eq(rig_value(rig, FAULTS), 1000);
	ck_assert_double_eq(rig_value(rig, TIME("enabled", "g")), 2);
	ck_assert_double_eq(rig_value(rig, TIME("running", "g")), 1);
	rig_free(rig);
}
END_TEST

START_TEST(each_delta_is_scaled_by_its_own_times)
{
	struct rig *rig = rig_new(sim_new("0"), faults);

	scrape_reading(rig, 100, 1000 * MS, 250 * MS);
	ck_assert_double_eq(rig_value(rig, FAULTS), 400);
	scrape_reading(rig, 110, 2000 * MS, 1250 * MS);
	ck_assert_double_eq(rig_value(rig, FAULTS), 410);
	rig_free(rig);
}
END_TEST

static double share_by_event(UNUSED struct sim *sim, const struct sim_event *leader)
{
	return leader->attr.config == PERF_COUNT_SW_PAGE_FAULTS ? 0.25 : 0.75;
}

START_TEST(two_multiplexed_groups_each_use_their_own_times)
{
	struct rig *rig = rig_new(sim_new("0"), "groups: [{name: a, events: [page-faults]},"
						" {name: b, events: [context-switches]}]");

	rig->sim->share = share_by_event;
	rig_run(rig, 4);
	ck_assert_double_eq(rig_value(rig, FAULTS), 4000);
	ck_assert_double_eq(rig_value(rig, "pmcd_cpu_context_switches_total{cpu=\"0\"}"), 4000);
	ck_assert_double_eq(rig_value(rig, TIME("running", "a")), 1);
	ck_assert_double_eq(rig_value(rig, TIME("running", "b")), 3);
	rig_free(rig);
}
END_TEST

START_TEST(a_short_run_waits_and_is_not_magnified)
{
	struct rig *rig = rig_new(sim_new("0"), faults);

	scrape_reading(rig, 10, 10 * MS, 10 * MS);
	scrape_reading(rig, 60, 510 * MS, 10 * MS + 500);
	ck_assert_double_eq(rig_value(rig, FAULTS), 10);
	ck_assert_double_eq(rig_value(rig, TIME("enabled", "g")), 0.01);
	scrape_reading(rig, 510, 1010 * MS, 510 * MS);
	ck_assert_double_eq(rig_value(rig, FAULTS), 1010);
	rig_free(rig);
}
END_TEST

START_TEST(a_count_that_wraps_or_steps_back_causes_no_spike)
{
	struct rig *rig = rig_new(sim_new("0"), faults);

	scrape_reading(rig, UINT64_MAX - 99, 1 * MS, 1 * MS);
	ck_assert_double_eq(rig_value(rig, FAULTS), 0);
	scrape_reading(rig, 200, 2 * MS, 2 * MS);
	ck_assert_double_eq(rig_value(rig, FAULTS), 300);
	scrape_reading(rig, 150, 3 * MS, 3 * MS);
	ck_assert_double_eq(rig_value(rig, FAULTS), 300);
	rig_free(rig);
}
END_TEST

START_TEST(a_total_goes_on_rising_past_64_bits)
{
	struct rig *rig = rig_new(sim_new("0"), faults);

	for (uint64_t i = 1; i <= 3; i++)
		scrape_reading(rig, i << 62, i * 1000 * MS, i * 250 * MS);
	ck_assert_double_eq(rig_value(rig, FAULTS), 3 * 0x1p64);
	rig_free(rig);
}
END_TEST

/* Each kernel group runs in another phase of the workload, at another clock rate. */
static double rate_by_phase(UNUSED struct sim *sim, const struct sim_event *event)
{
	return sim_default_rate(event) * (1 + event->leader->fd);
}

START_TEST(ipc_holds_under_multiplexing_as_its_terms_count_together)
{
	struct rig *rig = rig_new(sim_new_skylake("0"),
				  "groups: [{name: g, events: [instructions, r01a1, r02a1, r04a1,"
				  " r08a1, r10a1, r20a1, r40a1, r80a1, r01a2, cycles]}]");

	given_share = 1.0 / 3;
	rig->sim->share = use_given_share;
	rig->sim->rate = rate_by_phase;
	rig_run(rig, 2);
	ck_assert_uint_eq(rig_count(rig, "pmcd_cpu_enabled_seconds_total"), 3);
	ck_assert_double_eq_tol(rig_value(rig, IPC), 2, 1e-6);
	rig_free(rig);
}
END_TEST

START_TEST(a_pmu_shared_with_another_user_shows_in_the_coverage)
{
	struct rig *rig = rig_new(sim_new_skylake("0"), ipc);

	given_share = 0.5;
	rig->sim->share = use_given_share;
	rig_run(rig, 10);
	ck_assert_double_eq(rig_value(rig, CYCLES), 10e9);
	ck_assert_double_eq(
		rig_value(rig, TIME("running", "g")) / rig_value(rig, TIME("enabled", "g")), 0.5);
	rig_free(rig);
}
END_TEST

START_TEST(a_group_that_opens_but_never_runs_is_flagged_and_names_the_watchdog)
{
	struct sim *sim = sim_new_skylake("0");

	sim_write(sim, "1\n", "proc/sys/kernel/nmi_watchdog");
	sim->share = use_given_share;
	given_share = 0;

	struct rig *rig = rig_new(sim, ipc);
	for (int i = 0; i < 3; i++) {
		rig_run(rig, 1);
		ck_assert_double_nan(rig_value(rig, CYCLES));
		ck_assert_double_nan(rig_value(rig, IPC));
	}
	ck_assert_double_eq(rig_value(rig, AVAILABLE("cycles", "starved")), 0);
	ck_assert_double_eq(
		rig_value(rig,
			  "pmcd_metric_available{group=\"g\",metric=\"ipc\",reason=\"starved\"}"),
		0);
	ck_assert_contains(collector_count_status(rig->collector, 0, 0).detail, "nmi_watchdog=0");
	ck_assert_double_eq(rig_value(rig, TIME("enabled", "g")), 3);
	rig_free(rig);
}
END_TEST

START_TEST(starved_counts_are_absent_and_resume_from_their_totals)
{
	struct rig *rig = rig_new(sim_new_skylake("0"), ipc);

	rig->sim->share = use_given_share;
	given_share = 1;
	rig_run(rig, 2);
	given_share = 0;
	rig_run(rig, 4);
	ck_assert_double_nan(rig_value(rig, CYCLES));
	ck_assert_double_nan(rig_value(rig, "pmcd_cpu_ipc_average{cpu=\"0\"}"));
	given_share = 1;
	rig_run(rig, 2);
	ck_assert_double_eq(rig_value(rig, CYCLES), 4e9);
	ck_assert_double_eq(rig_value(rig, IPC), 2);
	ck_assert_double_eq(rig_value(rig, AVAILABLE("cycles", "")), 1);
	ck_assert_uint_eq(rig_count(rig, "pmcd_event_available"), 2);
	rig_free(rig);
}
END_TEST

START_TEST(a_scrape_that_finds_starvation_hides_the_formulas_too)
{
	struct rig *rig = rig_new(sim_new_skylake("0"), "{interval: 10s, groups: [{preset: ipc}]}");

	rig_run(rig, 10);
	rig->sim->share = use_given_share;
	given_share = 0;
	rig_run(rig, 2);
	rig_scrape(rig);
	ck_assert_double_nan(rig_value(rig, CYCLES));
	ck_assert_double_nan(rig_value(rig, IPC));
	rig_free(rig);
}
END_TEST

START_TEST(stale_time_in_a_cgroup_event_neither_shows_nor_dilutes_the_scaling)
{
	struct sim *sim = sim_new("0");

	sim_mount_cgroups(sim, SIM_CGROUP_V2);
	sim_add_cgroup(sim, "/a");
	sim->share = use_given_share;
	given_share = 0.5;

	struct rig *rig =
		rig_new(sim, "groups: [{name: g, scope: cgroup, cgroups: /a, events: faults}]");
	fault_counter(rig)->enabled = fault_counter(rig)->running = 40000 * MS;
	rig_run(rig, 2);
	ck_assert_double_eq_tol(rig_value(rig, "pmcd_cgroup_page_faults_total{cgroup=\"/a\"}"),
				2000, 5);
	ck_assert_double_eq_tol(
		rig_value(
			rig,
			"pmcd_cgroup_enabled_seconds_total{cgroup=\"/a\",group=\"g\",part=\"0\"}"),
		2, 0.005);
	rig_free(rig);
}
END_TEST

START_TEST(a_read_that_returns_no_bytes_is_not_a_zero)
{
	struct rig *rig = rig_new(sim_new("0"), faults);

	rig_run(rig, 1);
	fault_counter(rig)->reads_empty = true;
	rig_run(rig, 1);
	ck_assert_double_nan(rig_value(rig, FAULTS));
	ck_assert_double_eq(rig_value(rig, AVAILABLE("page-faults", "starved")), 0);
	fault_counter(rig)->reads_empty = false;
	rig_run(rig, 1);
	ck_assert_double_eq(rig_value(rig, FAULTS), 2000);
	rig_free(rig);
}
END_TEST

static double starve_cpu_1(UNUSED struct sim *sim, const struct sim_event *leader)
{
	return leader->cpu != 1;
}

START_TEST(a_sum_that_lacks_a_starved_cpu_is_absent)
{
	struct rig *rig =
		rig_new(sim_new_skylake("0-1"),
			"groups: [{name: g, scope: system, events: [cycles, instructions]}]");

	rig->sim->share = starve_cpu_1;
	rig_run(rig, 3);
	ck_assert_double_nan(rig_value(rig, "pmcd_system_cycles_total"));
	ck_assert_double_nan(rig_value(rig, "pmcd_system_ipc"));
	rig_free(rig);
}
END_TEST

START_TEST(cpu_and_system_scopes_work_side_by_side)
{
	struct rig *rig =
		rig_new(sim_new("0-3"), "groups: [{name: a, events: [cpu-clock]},"
					" {name: b, scope: system, events: [cpu-clock]}]");

	rig_run(rig, 2);
	ck_assert_double_eq(rig_value(rig, "pmcd_cpu_cpu_clock_seconds_total{cpu=\"3\"}"), 2);
	ck_assert_double_eq(rig_value(rig, "pmcd_system_cpu_clock_seconds_total"), 8);
	rig_free(rig);
}
END_TEST

START_TEST(a_shared_event_is_exported_once_and_formulas_use_their_own_copy)
{
	struct rig *rig =
		rig_new(sim_new_skylake("0"), "groups:\n"
					      "- {name: a, events: [branches, instructions],"
					      "   metrics: {share: branches / instructions}}\n"
					      "- {name: b, events: [cycles, instructions]}\n");
	const struct sim_event *last = rig->sim->events[rig->sim->n_events - 1];

	rig->sim->rate = rate_by_phase;
	rig_run(rig, 1);
	ck_assert_uint_eq(rig_count(rig, "pmcd_cpu_instructions_total"), 1);
	ck_assert_double_eq(rig_value(rig, "pmcd_cpu_instructions_total{cpu=\"0\"}"),
			    2e9 * (1 + last->leader->fd));
	ck_assert_double_eq(rig_value(rig, IPC), 2);
	ck_assert_double_eq(rig_value(rig, "pmcd_cpu_share{cpu=\"0\"}"), 1000 / 2e9);
	rig_free(rig);
}
END_TEST

START_TEST(a_scrape_reads_afresh_and_leaves_the_interval_whole)
{
	struct rig *rig = rig_new(sim_new("0"), "groups: [{name: g, events: [page-faults],"
						" metrics: {fault_rate: page_faults / seconds}}]");

	rig_run(rig, 1.25);
	rig_scrape(rig);
	ck_assert_double_eq(rig_value(rig, FAULTS), 1250);
	rig_run(rig, 0.005);
	rig_scrape(rig);
	ck_assert_double_eq(rig_value(rig, FAULTS), 1250);
	rig_run(rig, 0.745);
	ck_assert_double_eq(rig_value(rig, "pmcd_cpu_fault_rate{cpu=\"0\"}"), 1000);
	rig_free(rig);
}
END_TEST

START_TEST(a_steady_sample_opens_nothing_and_reads_each_part_once_a_cpu)
{
	struct rig *rig =
		rig_new(sim_new_skylake("0-3"),
			"groups: [{name: g, events: [cycles, instructions, cs, faults]}]");
	const unsigned long opens = rig->sim->n_opens;

	rig->sim->n_reads = 0;
	rig_run(rig, 10);
	ck_assert_uint_eq(rig->sim->n_opens, opens);
	ck_assert_uint_eq(rig->sim->n_reads, 10 * 2 * 4);
	ck_assert_double_eq(rig_value(rig, "pmcd_samples_total"), 10);
	rig_free(rig);
}
END_TEST

START_TEST(the_average_follows_a_step_with_a_time_constant_of_a_minute)
{
	struct rig *rig = rig_new(sim_new_skylake("0"), ipc);

	rig->sim->rate = use_given_ipc;
	given_ipc = 2;
	rig_run(rig, 600);
	given_ipc = 1;
	rig_run(rig, 60);
	ck_assert_double_eq(rig_value(rig, IPC), 1);
	ck_assert_double_eq_tol(rig_value(rig, "pmcd_cpu_ipc_average{cpu=\"0\"}"), 1 + exp(-1),
				1e-3);
	rig_free(rig);
}
END_TEST

START_TEST(a_short_collapse_of_ipc_shows_in_the_histogram_of_a_slow_scrape)
{
	struct rig *rig =
		rig_new(sim_new_skylake("0"),
			"interval: 100ms\ngroups: [{name: g, events: [cycles, instructions],"
			" histograms: {ipc: [0.25, 1, 4]}}]");

	rig->sim->rate = use_given_ipc;
	given_ipc = 2;
	rig_run(rig, 7);
	given_ipc = 0.1;
	rig_run(rig, 0.3);
	given_ipc = 2;
	rig_run(rig, 7.7);

	const struct series *histogram =
		rig_series(rig, "pmcd_cpu_ipc_distribution_sum", "cpu=\"0\"");
	ck_assert_ptr_nonnull(histogram);
	ck_assert_uint_eq(histogram->buckets[0], 3);
	ck_assert_uint_eq(histogram->buckets[2], 147);
	rig_free(rig);
}
END_TEST

START_TEST(a_formula_that_divides_by_zero_is_absent)
{
	struct rig *rig = rig_new(sim_new_skylake("0"),
				  "groups: [{name: g, events: [cycles, "
				  "instructions], metrics: {cpi: cycles / instructions}}]");

	rig->sim->rate = use_given_ipc;
	given_ipc = 0;
	rig_run(rig, 1);
	ck_assert_double_nan(rig_value(rig, "pmcd_cpu_cpi{cpu=\"0\"}"));
	ck_assert_double_eq(rig_value(rig, IPC), 0);
	rig_free(rig);
}
END_TEST

START_TEST(a_pause_of_the_process_causes_no_spike_in_a_rate)
{
	struct rig *rig = rig_new(sim_new("0"), "groups: [{name: g, events: [page-faults],"
						" metrics: {fault_rate: page_faults / seconds}}]");

	rig_run(rig, 1);
	sim_advance(rig->sim, 3600 * NSEC_PER_SEC);
	rig_scrape(rig);
	ck_assert_double_eq(rig_value(rig, "pmcd_cpu_fault_rate{cpu=\"0\"}"), 1000);
	ck_assert_double_eq(rig_value(rig, "pmcd_samples_total"), 2);
	rig_free(rig);
}
END_TEST

static unsigned long pause_at_read;

static int pause_once(struct sim *sim)
{
	if (--pause_at_read == 0)
		sim_advance(sim, 60 * NSEC_PER_SEC);
	return 0;
}

START_TEST(a_pause_in_the_middle_of_a_reading_causes_no_spike_in_a_rate)
{
	static const char *const scopes[] = {"cpu", "cpu", "system"};
	static const char *const series[] = {"pmcd_cpu_rate{cpu=\"0\"}", "pmcd_cpu_rate{cpu=\"3\"}",
					     "pmcd_system_rate"};
	static const double rates[] = {1000, 1000, 4000};
	char yaml[128];

	snprintf(yaml, sizeof(yaml),
		 "groups: {name: g, scope: %s, events: faults, metrics: {rate: page_faults / "
		 "seconds}}",
		 scopes[_i]);

	struct rig *rig = rig_new(sim_new("0-3"), yaml);
	rig_run(rig, 1);
	rig->sim->fault = pause_once;
	for (int second = 0; second < 12; second++) {
		if (second % 3 == 0)
			pause_at_read = 1 + (unsigned long)second / 3;
		rig_run(rig, 1);
		ck_assert_double_eq_tol(rig_value(rig, "%s", series[_i]), rates[_i], 1e-6);
	}
	rig_free(rig);
}
END_TEST

START_TEST(a_weighted_sum_never_falls_and_repays_its_debt)
{
	struct rig *rig =
		rig_new(sim_new_skylake("0"), "groups: [{name: g, events: [cycles, instructions],"
					      " counters: {surplus: instructions - cycles}}]");
	const char *const surplus = "pmcd_cpu_surplus_total{cpu=\"0\"}";

	rig->sim->rate = use_given_ipc;
	given_ipc = 3;
	rig_run(rig, 1);
	given_ipc = 0;
	rig_run(rig, 1);
	ck_assert_double_eq(rig_value(rig, "%s", surplus), 2e9);
	given_ipc = 3;
	rig_run(rig, 1);
	ck_assert_double_eq(rig_value(rig, "%s", surplus), 3e9);
	rig_free(rig);
}
END_TEST

static int take_a_while(struct sim *sim)
{
	sim->now += 30 * NSEC_PER_USEC;
	return 0;
}

START_TEST(a_slow_reading_is_taken_in_slices)
{
	struct rig *rig = rig_new(sim_new("0-255"), faults);
	unsigned long slices = 0;

	rig_run(rig, 0.5);
	rig->sim->fault = take_a_while;
	collector_request_reading(rig->collector);
	for (bool more = true; more; slices++) {
		ck_assert(!collector_is_fresh(rig->collector));
		rig->sim->n_reads = 0;
		more = collector_work(rig->collector);
		ck_assert_uint_le(rig->sim->n_reads, 34);
	}
	ck_assert_uint_eq(slices, 8);
	ck_assert(collector_is_fresh(rig->collector));
	ck_assert_double_eq(rig_value(rig, "pmcd_cpu_page_faults_total{cpu=\"255\"}"), 500);
	rig_free(rig);
}
END_TEST

static int take_a_fifth_of_a_second(struct sim *sim)
{
	sim_advance(sim, NSEC_PER_SEC / 5);
	return 0;
}

START_TEST(formulas_go_on_when_every_reading_is_slow)
{
	struct rig *rig = rig_new(sim_new("0-1"), "groups: {name: g, events: faults,"
						  " metrics: {rate: page_faults / seconds}}");

	rig->sim->fault = take_a_fifth_of_a_second;
	rig_run(rig, 6);
	ck_assert_double_eq_tol(rig_value(rig, "pmcd_cpu_rate{cpu=\"0\"}"), 1000, 1e-6);
	rig_free(rig);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("counting");
	TCase *tests = tcase_create("counting");

	tcase_add_test(tests, a_first_interval_without_running_time_is_carried_forward);
	tcase_add_test(tests, each_delta_is_scaled_by_its_own_times);
	tcase_add_test(tests, two_multiplexed_groups_each_use_their_own_times);
	tcase_add_test(tests, a_short_run_waits_and_is_not_magnified);
	tcase_add_test(tests, a_count_that_wraps_or_steps_back_causes_no_spike);
	tcase_add_test(tests, a_total_goes_on_rising_past_64_bits);
	tcase_add_test(tests, ipc_holds_under_multiplexing_as_its_terms_count_together);
	tcase_add_test(tests, a_pmu_shared_with_another_user_shows_in_the_coverage);
	tcase_add_test(tests, a_group_that_opens_but_never_runs_is_flagged_and_names_the_watchdog);
	tcase_add_test(tests, starved_counts_are_absent_and_resume_from_their_totals);
	tcase_add_test(tests, a_scrape_that_finds_starvation_hides_the_formulas_too);
	tcase_add_test(tests, stale_time_in_a_cgroup_event_neither_shows_nor_dilutes_the_scaling);
	tcase_add_test(tests, a_read_that_returns_no_bytes_is_not_a_zero);
	tcase_add_test(tests, a_sum_that_lacks_a_starved_cpu_is_absent);
	tcase_add_test(tests, cpu_and_system_scopes_work_side_by_side);
	tcase_add_test(tests, a_shared_event_is_exported_once_and_formulas_use_their_own_copy);
	tcase_add_test(tests, a_scrape_reads_afresh_and_leaves_the_interval_whole);
	tcase_add_test(tests, a_steady_sample_opens_nothing_and_reads_each_part_once_a_cpu);
	tcase_add_test(tests, the_average_follows_a_step_with_a_time_constant_of_a_minute);
	tcase_add_test(tests, a_short_collapse_of_ipc_shows_in_the_histogram_of_a_slow_scrape);
	tcase_add_test(tests, a_formula_that_divides_by_zero_is_absent);
	tcase_add_test(tests, a_pause_of_the_process_causes_no_spike_in_a_rate);
	tcase_add_loop_test(tests, a_pause_in_the_middle_of_a_reading_causes_no_spike_in_a_rate, 0,
			    3);
	tcase_add_test(tests, formulas_go_on_when_every_reading_is_slow);
	tcase_add_test(tests, a_weighted_sum_never_falls_and_repays_its_debt);
	tcase_add_test(tests, a_slow_reading_is_taken_in_slices);
	suite_add_tcase(suite, tests);
	return suite;
}
