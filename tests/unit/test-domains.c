/* The scopes core, l3, node and socket, on sysfs trees of the simulated kernel. */
#include <stdio.h>

#include "daemon/collect/status.h"
#include "daemon/plan/needs.h"
#include "tests/unit/support/rig.h"
#include "tests/unit/support/suite.h"

#define CPU "sys/devices/system/cpu/cpu%d/"
#define GROUP(keys) "groups: [{name: g, " keys "}]"
#define ANY_THREAD 0x200000

enum {
	N_CORES = 16,
	N_CPUS = 2 * N_CORES,
};

static void write_number(struct sim *sim, int cpu, const char *file, int number)
{
	char text[16];

	snprintf(text, sizeof(text), "%d\n", number);
	sim_write(sim, text, CPU "%s", cpu, file);
}

static void write_cache(struct sim *sim, int cpu)
{
	const int first = cpu % N_CORES / 2 * 2;
	char text[32];

	snprintf(text, sizeof(text), "%d-%d,%d-%d\n", first, first + 1, first + N_CORES,
		 first + N_CORES + 1);
	sim_write(sim, text, CPU "cache/index3/shared_cpu_list", cpu);
	write_number(sim, cpu, "cache/index3/level", 3);
	write_number(sim, cpu, "cache/index3/id", first * 4);
}

/* A counter on CPU n counts n + 1 thousand a second, so a sum shows which CPUs are in it. */
static double rate_by_cpu(UNUSED struct sim *sim, const struct sim_event *event)
{
	return 1000.0 * (event->cpu + 1);
}

/*
 * Two sockets, each of two nodes, each of two caches, each of two cores. As on x86, the second
 * threads come after all the first, core ids start again in each socket, and cache ids have gaps.
 */
static struct sim *seat(struct sim *sim)
{
	char text[32];

	for (int cpu = 0; cpu < N_CPUS; cpu++) {
		const int core = cpu % N_CORES;

		write_number(sim, cpu, "topology/physical_package_id", core / 8);
		write_number(sim, cpu, "topology/core_id", core % 8);
		snprintf(text, sizeof(text), "%d,%d\n", core, core + N_CORES);
		sim_write(sim, text, CPU "topology/thread_siblings_list", cpu);
		sim_write(sim, "", CPU "node%d", cpu, core / 4);
		write_cache(sim, cpu);
	}
	sim_write(sim, "1\n", "sys/devices/system/cpu/smt/active");
	sim->rate = rate_by_cpu;
	return sim;
}

static void add_pmu(struct sim *sim, const char *name, uint32_t type, const char *cpumask)
{
	sim_add_pmu(sim, name, type, "cpumask", cpumask);
	sim_write(sim, "event=0x04\n", "sys/bus/event_source/devices/%s/events/things", name);
}

static struct sim *epyc(void)
{
	struct sim *sim = seat(sim_new_zen("0-31"));

	add_pmu(sim, "amd_l3", 12, "0,2,4,6,8,10,12,14\n");
	add_pmu(sim, "amd_df", 13, "0,8\n");
	add_pmu(sim, "power_core", 14, "0-15\n");
	return sim;
}

static struct rig *run(struct sim *sim, const char *yaml)
{
	rig_capture_log();

	struct rig *rig = rig_new(sim, yaml);
	rig->replans = true;
	rig_run(rig, 1);
	return rig;
}

/* What the threads of some cores count in a second. */
static double sum_of_cores(int first, int n)
{
	double sum = 0;

	for (int core = first; core < first + n; core++)
		sum += 1000.0 * (core + 1) + 1000.0 * (core + N_CORES + 1);
	return sum;
}

static const char *why_no_count(struct rig *rig)
{
	return collector_count_status(rig->collector, 0, 0).detail;
}

static const char *why_no_metric(struct rig *rig)
{
	return collector_metric_status(rig->collector, 0, 0).detail;
}

static const struct {
	const char *scope;
	const char *last_labels;
	int n_cores;
} scopes[] = {
	{"core", "socket=\"1\",core=\"7\"", 1},
	{"l3", "l3=\"56\"", 2},
	{"node", "node=\"3\"", 4},
	{"socket", "socket=\"1\"", 8},
};

START_TEST(a_target_is_the_sum_of_its_cpus_and_check_foresees_the_series)
{
	const char *scope = scopes[_i].scope;
	const char *labels = scopes[_i].last_labels;
	const int n_cores = scopes[_i].n_cores;
	const size_t n_targets = N_CORES / (size_t)n_cores;
	struct plan_needs needs;
	char text[128];

	snprintf(text, sizeof(text), GROUP("scope: %s, preset: ipc"), scope);

	struct rig *rig = run(epyc(), text);
	ck_assert_double_eq(rig_value(rig, "pmcd_%s_cycles_total{%s}", scope, labels),
			    sum_of_cores(N_CORES - n_cores, n_cores));
	ck_assert_double_eq(rig_value(rig, "pmcd_%s_ipc{%s}", scope, labels), 1);
	snprintf(text, sizeof(text), "pmcd_%s_cycles_total", scope);
	ck_assert_uint_eq(rig_count(rig, text), n_targets);

	const struct plan *plan = collector_plan(rig->collector);
	ck_assert_int_eq(plan_estimate_needs(plan, plan->groups, &needs), 0);
	ck_assert_uint_eq(needs.series, 6 * n_targets);
	ck_assert_uint_eq(needs.descriptors, rig->sim->n_open);
	rig_free(rig);
}
END_TEST

START_TEST(cpus_and_max_targets_leave_whole_targets_out)
{
	struct rig *rig = run(epyc(), GROUP("scope: node, events: cycles, cpus: '4-15,20-31', "
					    "max_targets: 2"));

	ck_assert_uint_eq(rig_count(rig, "pmcd_node_cycles_total"), 2);
	ck_assert_double_eq(rig_value(rig, "pmcd_node_cycles_total{node=\"2\"}"),
			    sum_of_cores(8, 4));
	ck_assert_double_eq(rig_value(rig, "pmcd_targets_dropped{group=\"g\"}"), 1);
	rig_free(rig);
}
END_TEST

/* As on Arm with a device tree, where each cluster numbers its cores from 0. */
START_TEST(cores_that_share_an_id_and_caches_without_one_go_by_their_first_cpu)
{
	struct sim *sim = epyc();

	for (int cpu = 0; cpu < N_CPUS; cpu++) {
		write_number(sim, cpu, "topology/core_id", cpu % 4);
		sim_remove(sim, CPU "cache/index3/id", cpu);
	}

	struct rig *rig = run(sim, "groups: [{name: a, scope: core, events: cycles},"
				   "{name: b, scope: l3, events: cycles}]");
	ck_assert_uint_eq(rig_count(rig, "pmcd_core_cycles_total"), N_CORES);
	ck_assert_double_eq(rig_value(rig, "pmcd_core_cycles_total{socket=\"0\",core=\"cpu5\"}"),
			    sum_of_cores(5, 1));
	ck_assert_double_eq(rig_value(rig, "pmcd_l3_cycles_total{l3=\"cpu6\"}"),
			    sum_of_cores(6, 2));
	rig_free(rig);
}
END_TEST

START_TEST(without_an_l3_cache_the_scope_says_so_and_without_numa_there_is_node_0)
{
	struct rig *rig = run(sim_new_zen("0-3"), "groups: [{name: a, scope: l3, events: cycles},"
						  "{name: b, scope: node, events: cycles}]");

	ck_assert_uint_eq(rig_count(rig, "pmcd_l3_cycles_total"), 0);
	ck_assert_contains(why_no_count(rig), "no L3 cache");
	ck_assert_double_eq(rig_value(rig, "pmcd_node_cycles_total{node=\"0\"}"), 4e9);
	rig_free(rig);
}
END_TEST

START_TEST(a_cpu_whose_cache_shows_late_joins_its_target)
{
	struct rig *rig = run(epyc(), GROUP("scope: l3, events: cycles"));

	sim_set_online(rig->sim, 17, false);
	sim_remove(rig->sim, CPU "cache", 17);
	rig_run(rig, 2);
	sim_set_online(rig->sim, 17, true);
	rig_run(rig, 1);
	write_cache(rig->sim, 17);
	rig_run(rig, 2);

	const double before = rig_value(rig, "pmcd_l3_cycles_total{l3=\"0\"}");
	rig_run(rig, 1);
	ck_assert_double_eq(rig_value(rig, "pmcd_l3_cycles_total{l3=\"0\"}") - before,
			    sum_of_cores(0, 2));
	rig_free(rig);
}
END_TEST

START_TEST(amds_l3_counts_come_by_complex_and_meet_its_cores_in_a_formula)
{
	struct rig *rig = run(epyc(), GROUP("scope: l3, events: [amd_l3/things/, instructions], "
					    "metrics: {share: amd_l3_things / instructions}"));

	ck_assert_uint_eq(rig_count(rig, "pmcd_l3_amd_l3_things_total"), 8);
	ck_assert_double_eq(rig_value(rig, "pmcd_l3_amd_l3_things_total{l3=\"24\"}"), 7000);
	ck_assert_double_eq_tol(rig_value(rig, "pmcd_l3_share{l3=\"24\"}"),
				7000 / sum_of_cores(6, 2), 1e-12);
	rig_free(rig);
}
END_TEST

static const struct {
	const char *scope;
	const char *pmu;
	const char *labels;
	double value;
	const char *remedy;
} reaches[] = {
	{"cpu", "power_core", .remedy = "`scope: core`"},
	{"core", "power_core", "socket=\"1\",core=\"1\"", .value = 10000},
	{"core", "amd_l3", .remedy = "`scope: l3`"},
	{"l3", "power_core", "l3=\"8\"", .value = 3000 + 4000},
	{"l3", "amd_df", .remedy = "`scope: uncore`"},
	{"node", "amd_l3", "node=\"1\"", .value = 5000 + 7000},
	{"node", "amd_df", .remedy = "`scope: uncore`"},
	{"socket", "amd_df", "socket=\"1\"", .value = 9000},
};

START_TEST(an_uncore_event_is_counted_only_where_a_target_holds_all_that_it_counts_for)
{
	char yaml[128];

	snprintf(yaml, sizeof(yaml), GROUP("scope: %s, events: [{event: %s/things/, as: x}]"),
		 reaches[_i].scope, reaches[_i].pmu);

	struct rig *rig = run(epyc(), yaml);
	if (reaches[_i].remedy)
		ck_assert_contains(why_no_count(rig), reaches[_i].remedy);
	else
		ck_assert_double_eq(rig_value(rig, "pmcd_%s_x_total{%s}", reaches[_i].scope,
					      reaches[_i].labels),
				    reaches[_i].value);
	rig_free(rig);
}
END_TEST

#define PER_CYCLE "events: [cycles, amd_df/things/], metrics: {m: amd_df_things / cycles}"

START_TEST(a_formula_with_uncore_terms_needs_all_cpus_of_its_targets_but_not_all_targets)
{
	struct rig *rig = run(epyc(), GROUP("scope: socket, cpus: '8-15,24-31', " PER_CYCLE));

	ck_assert_uint_eq(rig_count(rig, "pmcd_socket_amd_df_things_total"), 1);
	ck_assert_double_eq_tol(rig_value(rig, "pmcd_socket_m{socket=\"1\"}"),
				9000 / sum_of_cores(8, 8), 1e-12);

	sim_write(rig->sim, "3\n", "sys/devices/system/cpu/isolated");
	ck_assert_int_eq(rig_load(rig, GROUP("scope: socket, " PER_CYCLE)), 0);
	rig_run(rig, 2);
	ck_assert_uint_eq(rig_count(rig, "pmcd_socket_m"), 0);
	ck_assert_contains(why_no_metric(rig), "leaves CPUs out");
	rig_free(rig);
}
END_TEST

#define FACT(scope, fact) \
	GROUP("scope: " scope ", events: cycles, metrics: {m: '" fact " * cycles / cycles'}")

START_TEST(a_number_of_things_is_what_one_target_has)
{
	struct rig *rig = run(epyc(), FACT("socket", "(#num_cores + #num_packages / 2)"));

	ck_assert_double_eq(rig_value(rig, "pmcd_socket_m{socket=\"1\"}"), 8.5);
	ck_assert_int_eq(rig_load(rig, FACT("l3", "#num_cpus_online")), 0);
	rig_run(rig, 1);
	ck_assert_double_eq(rig_value(rig, "pmcd_l3_m{l3=\"8\"}"), 4);
	ck_assert_int_eq(rig_load(rig, FACT("node", "#num_packages")), 0);
	ck_assert_contains(why_no_metric(rig), "only for a whole socket");
	sim_set_online(rig->sim, 31, false);
	ck_assert_int_eq(rig_load(rig, FACT("socket", "#num_cpus_online")), 0);
	ck_assert_contains(why_no_metric(rig), "differs from one socket to the next");
	rig_free(rig);
}
END_TEST

/* Each core has 4e9 slots a second, and each of its threads retires a quarter of them. */
static double rate_of_a_shared_core(UNUSED struct sim *sim, const struct sim_event *event)
{
	if (event->attr.config == (ANY_THREAD | 0x3c) || event->attr.config == 0x02c2)
		return 1e9;
	return sim_default_rate(event);
}

static struct sim *skylake(void)
{
	struct sim *sim = seat(sim_new_skylake("0-31"));

	sim->rate = rate_of_a_shared_core;
	return sim;
}

#define RETIRING "pmcd_core_topdown_retiring_ratio"

START_TEST(with_smt_an_old_core_has_top_down_only_if_both_its_threads_are_counted)
{
	struct rig *rig = run(skylake(), GROUP("scope: core, preset: topdown, cpus: '3,19'"));

	ck_assert_double_eq(rig_value(rig, RETIRING "{socket=\"0\",core=\"3\"}"), 0.5);
	ck_assert_double_eq(
		rig_value(rig, "pmcd_core_topdown_slots_total{socket=\"0\",core=\"3\"}"), 4e9);

	ck_assert_int_eq(rig_load(rig, GROUP("scope: core, preset: topdown, cpus: 0-15")), 0);
	rig_run(rig, 2);
	ck_assert_uint_eq(rig_count(rig, RETIRING), 0);
	ck_assert_contains(why_no_count(rig), "only for whole cores");

	ck_assert_int_eq(rig_load(rig, GROUP("scope: core, preset: topdown")), 0);
	sim_set_online(rig->sim, 19, false);
	rig_run(rig, 2);
	ck_assert_uint_eq(rig_count(rig, RETIRING), 0);
	ck_assert_contains(why_no_count(rig), "only for whole cores");
	sim_set_online(rig->sim, 19, true);
	rig_run(rig, 3);
	ck_assert_double_eq(rig_value(rig, RETIRING "{socket=\"0\",core=\"3\"}"), 0.5);
	rig_free(rig);
}
END_TEST

START_TEST(an_event_of_one_kind_of_core_is_counted_on_those_cores_but_gives_no_sum)
{
	struct sim *sim = sim_new_hybrid();

	sim_write(sim, "event=0x04\n", "sys/bus/event_source/devices/cpu_core/events/things");

	struct rig *rig = run(sim, "groups: [{name: a, scope: socket, events: things},"
				   "{name: b, scope: core, events: things}]");
	ck_assert_contains(why_no_count(rig), "would be too low");
	ck_assert_uint_eq(rig_count(rig, "pmcd_core_things_total"), 8);
	rig_free(rig);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("domains");
	TCase *tests = tcase_create("domains");

	tcase_set_timeout(tests, 60);
	tcase_add_loop_test(tests, a_target_is_the_sum_of_its_cpus_and_check_foresees_the_series, 0,
			    ARRAY_SIZE(scopes));
	tcase_add_test(tests, cpus_and_max_targets_leave_whole_targets_out);
	tcase_add_test(tests, cores_that_share_an_id_and_caches_without_one_go_by_their_first_cpu);
	tcase_add_test(tests,
		       without_an_l3_cache_the_scope_says_so_and_without_numa_there_is_node_0);
	tcase_add_test(tests, a_cpu_whose_cache_shows_late_joins_its_target);
	tcase_add_test(tests, amds_l3_counts_come_by_complex_and_meet_its_cores_in_a_formula);
	tcase_add_loop_test(
		tests, an_uncore_event_is_counted_only_where_a_target_holds_all_that_it_counts_for,
		0, ARRAY_SIZE(reaches));
	tcase_add_test(
		tests,
		a_formula_with_uncore_terms_needs_all_cpus_of_its_targets_but_not_all_targets);
	tcase_add_test(tests, a_number_of_things_is_what_one_target_has);
	tcase_add_test(tests,
		       with_smt_an_old_core_has_top_down_only_if_both_its_threads_are_counted);
	tcase_add_test(tests,
		       an_event_of_one_kind_of_core_is_counted_on_those_cores_but_gives_no_sum);
	suite_add_tcase(suite, tests);
	return suite;
}
