/* The presets on simulated machines, whose events tick at rates that give known answers. */

#include <stdio.h>

#include "tests/unit/support/rig.h"
#include "tests/unit/support/suite.h"

#define PMUS "sys/bus/event_source/devices"
#define ANY_THREAD 0x200000
#define SLOTS 0x400

struct rate {
	uint64_t config;
	double per_second;
};

/* Each machine retires 40% of its slots, and loses 10% to speculation and 20% to the front end. */
static const double shares[] = {0.4, 0.1, 0.2, 0.3};
static const char *const kinds[] = {"retiring", "bad_speculation", "frontend_bound",
				    "backend_bound"};

static const struct rate skylake[] = {
	{0x02c2, 1.6e9}, {0x010e, 1.8e9}, {0x010d, 0.05e9}, {0x019c, 0.8e9}, {0},
};
/* One of two threads, each of which sees all the cycles of their core. */
static const struct rate skylake_thread[] = {
	{ANY_THREAD | 0x3c, 1e9},      {0x02c2, 0.8e9}, {0x010e, 0.9e9},
	{ANY_THREAD | 0x010d, 0.05e9}, {0x019c, 0.4e9}, {0},
};
static const struct rate ice_lake[] = {
	{SLOTS, 5e9}, {0x8000, 2e9}, {0x8100, 0.5e9}, {0x8200, 1e9}, {0x8300, 1.5e9}, {0},
};
/* The same shares after Intel's corrections, for dropped operations and for clears. */
static const struct rate ice_lake_uncorrected[] = {
	{SLOTS, 5e9},    {0x8000, 2e9},   {0x8100, 0.6e9},      {0x8200, 1.1e9},
	{0x8300, 1.3e9}, {0x100d, 0.1e9}, {0x0104010d, 0.04e9}, {0},
};
/* The other thread takes one slot of the six. */
static const struct rate zen4[] = {
	{0x1000060a0, 1e9}, {0x00c1, 2e9},        {0x07aa, 2.5e9},
	{0x1000001a0, 1e9}, {0x100001ea0, 1.5e9}, {0},
};

static double rate_from_table(struct sim *sim, const struct sim_event *event)
{
	for (const struct rate *rate = sim->data; rate->config; rate++)
		if (rate->config == event->attr.config)
			return rate->per_second;
	return sim_default_rate(event);
}

static struct rig *run(struct sim *sim, const struct rate *rates, const char *yaml)
{
	sim->data = (void *)rates;
	sim->rate = rate_from_table;

	struct rig *rig = rig_new(sim, yaml);
	rig_run(rig, 3);
	rig_scrape(rig);
	return rig;
}

static struct sim *new_ice_lake(void)
{
	struct sim *sim = sim_new_skylake("0");

	sim_set_model(sim, "GenuineIntel", 6, 0x6a);
	sim_set_counters(sim, 5, 8, 4);
	sim_write(sim, "event=0x00,umask=0x4\n", PMUS "/cpu/events/slots");
	sim_write(sim, "event=0x00,umask=0x80\n", PMUS "/cpu/events/topdown-retiring");
	sim_write(sim, "event=0x00,umask=0x81\n", PMUS "/cpu/events/topdown-bad-spec");
	sim_write(sim, "event=0x00,umask=0x82\n", PMUS "/cpu/events/topdown-fe-bound");
	sim_write(sim, "event=0x00,umask=0x83\n", PMUS "/cpu/events/topdown-be-bound");
	return sim;
}

static struct sim *new_skylake_with_smt(void)
{
	struct sim *sim = sim_new_skylake("0-1");

	sim_write(sim, "1\n", "sys/devices/system/cpu/smt/active");
	return sim;
}

/* Checks the formulas, and that the counters give the same. Frees the rig. */
static void assert_shares(struct rig *rig, const char *scope, const char *labels)
{
	const double slots = rig_value(rig, "pmcd_%s_topdown_slots_total%s", scope, labels);
	double sum = 0;

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		const double share =
			rig_value(rig, "pmcd_%s_topdown_%s_ratio%s", scope, kinds[i], labels);
		const double own =
			rig_value(rig, "pmcd_%s_topdown_%s_slots_total%s", scope, kinds[i], labels);

		ck_assert_double_eq_tol(share, shares[i], 1e-6);
		ck_assert_double_eq_tol(own / slots, shares[i], 1e-6);
		sum += share;
	}
	ck_assert_double_eq_tol(sum, 1, 1e-6);
	rig_free(rig);
}

START_TEST(topdown_shares_add_up_to_one_on_skylake)
{
	assert_shares(run(sim_new_skylake("0"), skylake, "groups: {preset: topdown}"), "cpu",
		      "{cpu=\"0\"}");
}
END_TEST

START_TEST(topdown_fits_four_counters_beside_the_watchdog)
{
	struct sim *sim = sim_new_skylake("0");

	sim_write(sim, "1\n", "proc/sys/kernel/nmi_watchdog");
	sim->group_limit = 4;
	assert_shares(run(sim, skylake, "groups: {preset: topdown}"), "cpu", "{cpu=\"0\"}");
}
END_TEST

START_TEST(topdown_shares_add_up_to_one_on_ice_lake)
{
	assert_shares(run(new_ice_lake(), ice_lake_uncorrected, "groups: {preset: topdown}"), "cpu",
		      "{cpu=\"0\"}");
}
END_TEST

START_TEST(topdown_events_in_any_order_are_grouped_under_slots_and_add_up_to_one)
{
	static const char *const orders[] = {
		"topdown-retiring, topdown-bad-spec, topdown-fe-bound, topdown-be-bound",
		"topdown-be-bound, cycles, topdown-fe-bound, topdown-retiring, topdown-bad-spec",
		"branches, topdown-bad-spec, topdown-be-bound, topdown-retiring, topdown-fe-bound",
	};
	static const char *const stems[] = {"retiring", "bad_spec", "fe_bound", "be_bound"};
	char yaml[256];

	snprintf(yaml, sizeof(yaml), "groups: {name: g, events: [%s]}", orders[_i]);

	struct rig *rig = run(new_ice_lake(), ice_lake, yaml);
	const struct sim_event *slots = sim_find(rig->sim, PERF_TYPE_RAW, SLOTS, 0);
	ck_assert_ptr_nonnull(slots);
	for (size_t i = 0; i < ARRAY_SIZE(stems); i++) {
		const double count =
			rig_value(rig, "pmcd_cpu_topdown_%s_total{cpu=\"0\"}", stems[i]);

		ck_assert_ptr_eq(sim_find(rig->sim, PERF_TYPE_RAW, 0x8000 + (i << 8), 0)->leader,
				 slots);
		ck_assert_double_eq_tol(count / (double)slots->value, shares[i], 1e-6);
	}
	rig_free(rig);
}
END_TEST

START_TEST(topdown_shares_add_up_to_one_on_zen4_beside_a_busy_sibling)
{
	assert_shares(run(sim_new_zen("0"), zen4, "groups: {preset: topdown}"), "cpu",
		      "{cpu=\"0\"}");
}
END_TEST

START_TEST(skylake_with_smt_gives_topdown_shares_for_the_system_and_not_for_a_cpu)
{
	struct rig *rig = run(new_skylake_with_smt(), skylake_thread, "groups: {preset: topdown}");

	ck_assert_uint_eq(rig_count(rig, "pmcd_cpu_topdown_retiring_slots_total"), 2);
	ck_assert_uint_eq(rig_count(rig, "pmcd_cpu_topdown_retiring_ratio"), 0);
	ck_assert_uint_eq(rig_count(rig, "pmcd_cpu_topdown_slots_total"), 0);
	rig_free(rig);
	assert_shares(run(new_skylake_with_smt(), skylake_thread,
			  "groups: {preset: topdown, scope: system}"),
		      "system", "");
}
END_TEST

START_TEST(topdown_events_in_any_order_without_slots_get_a_slots_leader)
{
	static const char *const names[] = {"retiring", "bad-spec", "fe-bound", "be-bound"};
	static const char *const stems[] = {"retiring", "bad_spec", "fe_bound", "be_bound"};

	for (size_t first = 0; first < ARRAY_SIZE(names); first++) {
		CLEANUP(buffer_release) struct buffer yaml = {0};
		double sum = 0;

		buffer_puts(&yaml, "groups: {name: g, events: [cycles");
		for (size_t i = 0; i < ARRAY_SIZE(names); i++)
			buffer_printf(&yaml, ", topdown-%s",
				      names[(first + 3 * i) % ARRAY_SIZE(names)]);
		buffer_puts(&yaml, "]}");

		struct rig *rig = run(new_ice_lake(), ice_lake, buffer_text(&yaml));
		const struct sim_event *slots = sim_find(rig->sim, PERF_TYPE_RAW, SLOTS, 0);

		ck_assert_ptr_nonnull(slots);
		for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
			const struct sim_event *event =
				sim_find(rig->sim, PERF_TYPE_RAW, 0x8000 + 0x100 * i, 0);

			ck_assert(event && event->leader == slots);
			sum += rig_value(rig, "pmcd_cpu_topdown_%s_total{cpu=\"0\"}", stems[i]);
		}
		ck_assert_double_eq_tol(sum / (double)slots->value, 1, 1e-6);
		rig_free(rig);
	}
}
END_TEST

START_TEST(flops_weigh_each_vector_by_its_lanes_across_parts)
{
	static const struct rate rates[] = {{0x03c7, 1},   {0x04c7, 100}, {0x18c7, 1e4},
					    {0x60c7, 1e6}, {0x80c7, 1e8}, {0}};
	struct rig *rig = run(sim_new_skylake("0"), rates, "groups: {preset: flops}");

	ck_assert_double_eq(rig_value(rig, "pmcd_cpu_fp_operations_total{cpu=\"0\"}"),
			    3 * 1608040201.0);
	rig_free(rig);
}
END_TEST

/* perf's cache-misses is 0x0964 there, which is the level 2 cache. */
START_TEST(zen_4_counts_what_came_from_outside_its_complex_as_last_level_misses)
{
	static const struct rate rates[] = {{0x0964, 7e6}, {0xde44, 5e6}, {0xdc44, 1e6},
					    {0x1f71, 2e6}, {0x1f72, 3e6}, {0}};
	struct rig *rig = run(sim_new_zen("0"), rates, "groups: {preset: cache}");

	ck_assert_double_eq(rig_value(rig, "pmcd_cpu_llc_misses_total{cpu=\"0\"}"), 3 * 4e6);
	ck_assert_double_eq_tol(rig_value(rig, "pmcd_cpu_llc_miss_ratio{cpu=\"0\"}"), 0.4, 1e-9);
	ck_assert_double_eq_tol(rig_value(rig, "pmcd_cpu_llc_mpki{cpu=\"0\"}"), 2, 1e-9);
	rig_free(rig);
}
END_TEST

START_TEST(zen_2_to_4_give_the_last_levels_miss_ratio_beside_the_watchdog)
{
	static const unsigned models[][2] = {{23, 0x31}, {25, 0x01}, {25, 0x11}};
	static const struct rate defaults[] = {{0}};
	struct sim *sim = sim_new_zen("0");

	sim_set_model(sim, "AuthenticAMD", models[_i][0], models[_i][1]);
	sim_write(sim, "1\n", "proc/sys/kernel/nmi_watchdog");
	sim->group_limit = 5;

	struct rig *rig = run(sim, defaults, "groups: {preset: cache}");
	ck_assert_uint_eq(rig_count(rig, "pmcd_cpu_llc_miss_ratio"), 1);
	ck_assert_uint_eq(rig_count(rig, "pmcd_cpu_llc_mpki"), 1);
	rig_free(rig);
}
END_TEST

/* Intel's response bits: 0x104 is the near memory, 0x708 another cluster's, 0x730 another socket's.
 */
static double rate_of_dram(UNUSED struct sim *sim, const struct sim_event *event)
{
	const uint64_t response = event->attr.config1 >> 24;

	return 6e6 * !!(response & 0x4) + 1e6 * !!(response & 0x8) + 3e6 * !!(response & 0x30);
}

START_TEST(another_cluster_of_the_same_socket_is_remote_memory)
{
	struct sim *sim = new_ice_lake();

	sim->rate = rate_of_dram;

	struct rig *rig = rig_new(sim, "groups: {preset: numa}");
	rig_run(rig, 3);
	rig_scrape(rig);
	ck_assert_double_eq(rig_value(rig, "pmcd_cpu_remote_dram_fills_total{cpu=\"0\"}"), 3 * 4e6);
	ck_assert_double_eq_tol(rig_value(rig, "pmcd_cpu_remote_dram_ratio{cpu=\"0\"}"), 0.4, 1e-9);
	rig_free(rig);
}
END_TEST

static double half_the_time(UNUSED struct sim *sim, UNUSED const struct sim_event *leader)
{
	return 0.5;
}

START_TEST(milan_adds_up_eight_channels_on_four_counters_and_guesses_no_direction)
{
	static const struct rate defaults[] = {{0}};
	struct sim *sim = sim_new_zen("0");

	sim_set_model(sim, "AuthenticAMD", 25, 0x01);
	sim_add_pmu(sim, "amd_df", 20, "cpumask", "0\n");
	sim_write(sim, "config:0-7,32-35,59-60\n", PMUS "/amd_df/format/event");
	sim->group_limit = 4;
	sim->share = half_the_time;

	struct rig *rig = run(sim, defaults, "groups: {preset: memory}");
	ck_assert_double_eq(
		rig_value(rig,
			  "pmcd_uncore_memory_traffic_bytes_total{pmu=\"amd_df\",socket=\"0\"}"),
		3 * 8 * 64 * 1000);
	ck_assert_uint_eq(rig_count(rig, "pmcd_uncore_memory_read_bytes_total"), 0);
	rig_free(rig);
}
END_TEST

START_TEST(a_wide_umask_is_absent_on_a_kernel_that_would_cut_it_short)
{
	static const struct rate defaults[] = {{0}};
	struct sim *sim = sim_new_skylake("0");

	sim_set_model(sim, "GenuineIntel", 6, 0xdd);
	sim_set_counters(sim, 6, 8, 3);
	if (_i == 1)
		sim_write(sim, "config:8-15,40-47\n", PMUS "/cpu/format/umask");

	struct rig *rig = run(sim, defaults, "groups: {preset: cache}");
	ck_assert_uint_eq(rig_count(rig, "pmcd_cpu_l2_misses_total"), (size_t)_i);
	rig_free(rig);
}
END_TEST

static void add_scaled_event(struct sim *sim, const char *pmu, const char *name, const char *terms,
			     const char *scale, const char *unit)
{
	sim_write(sim, terms, PMUS "/%s/events/%s", pmu, name);
	sim_write(sim, scale, PMUS "/%s/events/%s.scale", pmu, name);
	sim_write(sim, unit, PMUS "/%s/events/%s.unit", pmu, name);
}

START_TEST(memory_comes_in_bytes_and_energy_in_joules)
{
	static const struct rate rates[] = {{0x0304, 1e6}, {0x02, 50 * 4294967296.0}, {0}};
	static const char *const channels[] = {"uncore_imc_0", "uncore_imc_1"};
	struct sim *sim = sim_new_skylake("0-1");

	for (uint32_t i = 0; i < ARRAY_SIZE(channels); i++) {
		sim_add_pmu(sim, channels[i], 20 + i, "cpumask", "0\n");
		add_scaled_event(sim, channels[i], "cas_count_read", "event=0x04,umask=0x03\n",
				 "6.103515625e-5\n", "MiB\n");
	}
	sim_add_pmu(sim, "power", 30, "cpumask", "0\n");
	add_scaled_event(sim, "power", "energy-pkg", "event=0x02\n",
			 "2.3283064365386962890625e-10\n", "Joules\n");

	struct rig *rig = run(sim, rates, "groups: [{preset: memory}, {preset: power}]");
	ck_assert_double_eq(
		rig_value(rig,
			  "pmcd_uncore_memory_read_bytes_total{pmu=\"uncore_imc\",socket=\"0\"}"),
		3 * 2 * 64e6);
	ck_assert_double_eq_tol(
		rig_value(rig,
			  "pmcd_uncore_package_energy_joules_total{pmu=\"power\",socket=\"0\"}"),
		150, 1e-6);
	ck_assert_uint_eq(rig_count(rig, "pmcd_uncore_dram_energy_joules_total"), 0);
	rig_free(rig);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("presets");
	TCase *tests = tcase_create("presets");

	tcase_add_test(tests, topdown_shares_add_up_to_one_on_skylake);
	tcase_add_test(tests, topdown_fits_four_counters_beside_the_watchdog);
	tcase_add_test(tests, topdown_shares_add_up_to_one_on_ice_lake);
	tcase_add_loop_test(
		tests, topdown_events_in_any_order_are_grouped_under_slots_and_add_up_to_one, 0, 3);
	tcase_add_test(tests, topdown_shares_add_up_to_one_on_zen4_beside_a_busy_sibling);
	tcase_add_test(tests,
		       skylake_with_smt_gives_topdown_shares_for_the_system_and_not_for_a_cpu);
	tcase_add_test(tests, topdown_events_in_any_order_without_slots_get_a_slots_leader);
	tcase_add_test(tests, flops_weigh_each_vector_by_its_lanes_across_parts);
	tcase_add_test(tests, zen_4_counts_what_came_from_outside_its_complex_as_last_level_misses);
	tcase_add_loop_test(tests, zen_2_to_4_give_the_last_levels_miss_ratio_beside_the_watchdog,
			    0, 3);
	tcase_add_test(tests, another_cluster_of_the_same_socket_is_remote_memory);
	tcase_add_test(tests,
		       milan_adds_up_eight_channels_on_four_counters_and_guesses_no_direction);
	tcase_add_loop_test(tests, a_wide_umask_is_absent_on_a_kernel_that_would_cut_it_short, 0,
			    2);
	tcase_add_test(tests, memory_comes_in_bytes_and_energy_in_joules);
	suite_add_tcase(suite, tests);
	return suite;
}
