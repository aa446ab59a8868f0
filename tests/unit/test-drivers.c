/* Faults of drivers and CPUs that no guest of the lab has, and the plan's view of the counters. */
#include <errno.h>
#include <math.h>

#include "daemon/collect/providers/perf-source.h"
#include "daemon/collect/status.h"
#include "tests/unit/support/rig.h"
#include "tests/unit/support/sim-cgroups.h"
#include "tests/unit/support/sim-tasks.h"
#include "tests/unit/support/suite.h"

#define PMUS "sys/bus/event_source/devices"
#define NEOVERSE_N1 "0x00000000410fd0c0"
#define AMPERE_ONE "0x00000000c00fac30"

static const char ipc[] = "groups: [{name: g, scope: system, events: [cycles, instructions]}]";

static const struct plan_group *group_of(const struct rig *rig, size_t index)
{
	return &collector_plan(rig->collector)->groups[index];
}

static const char *warning_of(const struct rig *rig, size_t index)
{
	const struct string_list *warnings = &collector_plan(rig->collector)->warnings;

	ck_assert_uint_gt(warnings->count, index);
	return warnings->items[index];
}

static void add_arm_pmu(struct sim *sim, const char *name, uint32_t type, const char *cpus)
{
	static const char *const events[][2] = {
		{"inst_retired", "event=0x0008\n"},   {"cpu_cycles", "event=0x0011\n"},
		{"br_retired", "event=0x0021\n"},     {"br_mis_pred_retired", "event=0x0022\n"},
		{"stall_frontend", "event=0x0023\n"}, {"stall_backend", "event=0x0024\n"},
	};

	sim_add_pmu(sim, name, type, "cpus", cpus);
	for (size_t i = 0; i < ARRAY_SIZE(events); i++)
		sim_write(sim, events[i][1], PMUS "/%s/events/%s", name, events[i][0]);
}

static struct sim *new_arm(const char *midr)
{
	struct sim *sim = sim_new("0-1");

	sim->n_leaves = 0;
	sim_write(sim, midr, "sys/devices/system/cpu/cpu0/regs/identification/midr_el1");
	return sim;
}

static struct sim *new_arm_server(const char *midr)
{
	struct sim *sim = new_arm(midr);

	add_arm_pmu(sim, "armv8_pmuv3_0", 8, "0-1\n");
	return sim;
}

/* As Arm's driver does before Linux 6.6. */
static int refuse_generic_for_one_pmu(UNUSED struct sim *sim, const struct sim_event *event)
{
	return event->attr.type == PERF_TYPE_HARDWARE && event->attr.config >> 32 ? -ENOENT : 0;
}

START_TEST(big_little_has_ipc_where_generic_events_cannot_name_a_pmu)
{
	struct sim *sim = new_arm("0x00000000410fd050");

	add_arm_pmu(sim, "armv8_cortex_a55", 8, "0\n");
	add_arm_pmu(sim, "armv8_cortex_a76", 9, "1\n");
	sim->refuse = refuse_generic_for_one_pmu;

	struct rig *rig = rig_new(sim, ipc);
	rig_run(rig, 1);
	ck_assert_ptr_nonnull(sim_find(sim, 8, 0x11, 0));
	ck_assert_ptr_nonnull(sim_find(sim, 9, 0x08, 1));
	ck_assert(!isnan(rig_value(rig, "pmcd_system_ipc")));
	rig_free(rig);
}
END_TEST

START_TEST(arm_counts_retired_branches_and_not_linuxs_stand_ins)
{
	struct rig *rig = rig_new(new_arm_server(NEOVERSE_N1), "groups: [{preset: branch}]");

	ck_assert_ptr_nonnull(sim_find(rig->sim, 8, 0x21, 0));
	ck_assert_ptr_nonnull(sim_find(rig->sim, 8, 0x22, 0));
	ck_assert_ptr_null(
		sim_find(rig->sim, PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS, 0));
	rig_free(rig);
}
END_TEST

START_TEST(ampere_one_has_no_front_end_stalls_by_any_name)
{
	struct rig *rig = rig_new(new_arm_server(AMPERE_ONE),
				  "groups: [{preset: stalls}, {name: g, events: "
				  "[stalled-cycles-frontend, stall_frontend, r23]}]");

	rig_run(rig, 1);
	ck_assert_uint_eq(rig_count(rig, "pmcd_cpu_frontend_stall_cycles_total"), 0);
	ck_assert_uint_eq(rig_count(rig, "pmcd_cpu_backend_stall_cycles_total"), 2);
	ck_assert_contains(group_of(rig, 1)->counts[0].detail, "AC03_CPU_29");
	ck_assert_contains(group_of(rig, 1)->counts[1].detail, "AC03_CPU_29");
	ck_assert_uint_eq(rig_count(rig, "pmcd_cpu_r23_total"), 2);
	rig_free(rig);
}
END_TEST

static int refuse_to_count_guests(UNUSED struct sim *sim, const struct sim_event *event)
{
	return event->attr.type != PERF_TYPE_SOFTWARE && !event->attr.exclude_guest ? -EOPNOTSUPP
										    : 0;
}

START_TEST(a_pmu_that_counts_only_for_the_host_is_used_and_that_is_said)
{
	struct sim *sim = sim_new_skylake("0");

	sim->refuse = refuse_to_count_guests;

	struct rig *rig = rig_new(sim, ipc);
	rig_run(rig, 1);
	ck_assert_double_eq(rig_value(rig, "pmcd_system_ipc"), 2);
	ck_assert_uint_eq(collector_plan(rig->collector)->warnings.count, 1);
	ck_assert_contains(warning_of(rig, 0), "without the work of virtual machines");
	rig_free(rig);
}
END_TEST

START_TEST(guests_are_counted_unless_the_config_leaves_them_out)
{
	struct rig *rig = rig_new(sim_new_skylake("0"), ipc);

	ck_assert(!sim_find(rig->sim, PERF_TYPE_RAW, 0xc0, 0)->attr.exclude_guest);
	ck_assert_int_eq(rig_load(rig, "{exclude_guest: true, groups: [{name: g, events: "
				       "[instructions, page-faults]}, {name: s, sample: {kind: "
				       "branches}}]}"),
			 0);
	ck_assert(sim_find(rig->sim, PERF_TYPE_RAW, 0xc0, 0)->attr.exclude_guest);
	ck_assert(sim_find(rig->sim, PERF_TYPE_RAW, 0xc4, 0)->attr.exclude_guest);
	ck_assert(!sim_find(rig->sim, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS, 0)
			   ->attr.exclude_guest);
	ck_assert_uint_eq(collector_plan(rig->collector)->warnings.count, 0);
	rig_free(rig);
}
END_TEST

static int refuse_others_threads(UNUSED struct sim *sim, const struct sim_event *event)
{
	return event->pid > 0 ? -EACCES : 0;
}

START_TEST(before_5_9_a_refused_thread_needs_ptrace)
{
	static const char *const answers[][2] = {
		{"5.4.0-216-generic\n", "CAP_SYS_PTRACE"},
		{"5.8.18\n", "CAP_SYS_PTRACE"},
		{"5.10.0-35-amd64\n", "security module"},
	};
	const int cap_sys_ptrace = 19;
	struct sim *sim = sim_new("0");

	sim->capabilities &= ~(UINT64_C(1) << cap_sys_ptrace);
	sim->refuse = refuse_others_threads;
	sim_write(sim, answers[_i][0], "proc/sys/kernel/osrelease");
	sim_start_tasks(sim);
	sim_spawn(sim, (struct sim_process){.pid = 100, .name = "db"});

	struct rig *rig = rig_new(
		sim, "groups: [{name: g, scope: thread, match: [{pid: 100}], events: [cs]}]");
	ck_assert_contains(collector_count_status(rig->collector, 0, 0).detail, answers[_i][1]);
	rig_free(rig);
}
END_TEST

static struct sim *new_zen4(const char *online)
{
	struct sim *sim = sim_new_zen(online);

	sim_set_model(sim, "AuthenticAMD", 25, 0x11);
	return sim;
}

/* A register that stops at 2^48, which it reaches in 20 readings. */
static double saturating_rate(UNUSED struct sim *sim, const struct sim_event *event)
{
	return fmin(0x1p48 / 20, 0x1p48 - (double)event->value);
}

START_TEST(a_memory_controllers_counter_is_reopened_before_it_sticks)
{
	struct sim *sim = new_zen4("0");

	sim_add_pmu(sim, "amd_umc_0", 20, "cpumask", "0\n");
	sim->rate = saturating_rate;

	struct rig *rig = rig_new(sim, "groups: [{name: g, scope: uncore, events: "
				       "[{event: amd_umc/event=0x0a/, as: lines}]}]");
	rig_run(rig, 60);
	ck_assert_double_eq_tol(
		rig_value(rig, "pmcd_uncore_lines_total{pmu=\"amd_umc\",socket=\"0\"}") / 0x1p48, 3,
		1e-6);
	rig_free(rig);
}
END_TEST

START_TEST(amds_package_energy_is_counted_once_though_each_die_is_listed)
{
	struct sim *sim = new_zen4("0-3");

	sim_add_pmu(sim, "power", 30, "cpumask", "0-3\n");
	sim_write(sim, "event=0x02\n", PMUS "/power/events/energy-pkg");
	sim_write(sim, "Joules\n", PMUS "/power/events/energy-pkg.unit");
	for (int cpu = 0; cpu < 4; cpu++) {
		sim_place_cpu(sim, cpu, cpu / 2);
		sim_write(sim, cpu % 2 ? "1\n" : "0\n",
			  "sys/devices/system/cpu/cpu%d/topology/die_id", cpu);
	}

	struct rig *rig = rig_new(sim, "groups: [{preset: power}]");
	rig_run(rig, 1);
	for (int socket = 0; socket < 2; socket++)
		ck_assert_double_eq(
			rig_value(rig,
				  "pmcd_uncore_package_energy_joules_total{pmu=\"power\","
				  "socket=\"%d\"}",
				  socket),
			1000);
	rig_free(rig);
}
END_TEST

START_TEST(a_list_of_cpus_that_is_none_is_named)
{
	struct sim *sim = sim_new_hybrid();

	sim_write(sim, "8-x\n", PMUS "/cpu_atom/cpus");

	struct rig *rig = rig_new(sim, NULL);
	ck_assert_int_eq(rig_load(rig, ipc), -EIO);
	ck_assert_contains(rig->error.text, "cpu_atom/cpus: it is no list of CPUs");
	rig_free(rig);
}
END_TEST

START_TEST(a_kind_of_core_joins_a_total_that_never_falls)
{
	struct sim *sim = sim_new_hybrid();

	for (int cpu = 8; cpu < 16; cpu++)
		sim_set_online(sim, cpu, false);
	sim_write(sim, "\n", PMUS "/cpu_atom/cpus");

	struct rig *rig = rig_new(sim, ipc);
	rig->replans = true;
	rig_run(rig, 1);
	ck_assert_uint_eq(group_of(rig, 0)->n_parts, 1);

	sim_set_online(sim, 8, true);
	sim_write(sim, "8\n", PMUS "/cpu_atom/cpus");
	rig_run(rig, 2);
	ck_assert_uint_eq(group_of(rig, 0)->n_parts, 2);
	ck_assert_double_eq(rig_value(rig, "pmcd_system_cycles_total"), (8 + 8 + 9) * 1e9);
	rig_free(rig);
}
END_TEST

/* A driver that takes any group, and never runs one of more than two events. */
static size_t count_members(const struct sim_event *leader)
{
	size_t n = 0;

	for (; leader; leader = leader->next_member)
		n++;
	return n;
}

static double share_if_small(UNUSED struct sim *sim, const struct sim_event *leader)
{
	return count_members(leader) <= 2;
}

static int fail_large_pinned(UNUSED struct sim *sim, const struct sim_event *event)
{
	if (event->leader->attr.pinned && event->leader != event &&
	    count_members(event->leader) >= 2)
		event->leader->reads_empty = true;
	return 0;
}

START_TEST(a_part_that_the_driver_takes_but_never_runs_is_split)
{
	struct sim *sim = sim_new_skylake("0");

	sim->share = share_if_small;
	sim->refuse = fail_large_pinned;

	struct rig *rig =
		rig_new(sim, "groups: [{name: g, events: [branches, branch-misses, cache-misses], "
			     "metrics: {all: branches + branch_misses + cache_misses}}]");
	rig_run(rig, 2);
	ck_assert_double_eq(rig_value(rig, "pmcd_cpu_branches_total{cpu=\"0\"}"), 2000);
	ck_assert_double_eq(rig_value(rig, "pmcd_cpu_cache_misses_total{cpu=\"0\"}"), 2000);
	ck_assert_int_eq(collector_metric_status(rig->collector, 0, 0).reason, REASON_STARVED);
	ck_assert_contains(warning_of(rig, 0), "group g will starve");
	rig_free(rig);
}
END_TEST

#define FULL(name)                                                                        \
	"{name: " #name ", counters: {" #name ": {sum: {branches: 1, branch-misses: -1, " \
	"cache-misses: 1, cache-references: 1}}}"
#define DB "scope: process, match: [{comm: db}]"

static const struct {
	const char *groups;
	double first;
	double second;
} contests[] = {
	{FULL(a) "}, " FULL(b) "}", 0.5, 0.5},
	{FULL(a) "}, {name: b, events: [instructions]}", 1, 1},
	{FULL(a) ", cpus: '0'}, " FULL(b) ", cpus: '1'}", 1, 1},
	{FULL(a) "}, " FULL(b) ", cpus: '1'}", 0.5, 0.5},
	{FULL(a) "}, " FULL(b) ", pinned: true}", 0, 1},
	{FULL(a) ", pinned: true}, " FULL(b) ", pinned: true}", 1, 0},
	{FULL(a) ", " DB "}, " FULL(b) "}", 0, 1},
	{FULL(a) ", " DB ", pinned: true}, " FULL(b) "}", 1, 0},
	{FULL(a) ", " DB "}, " FULL(b) ", " DB "}", 0.5, 0.5},
	{FULL(a) ", " DB "}, " FULL(b) ", scope: process, match: [{comm: web}]}", 1, 1},
	{FULL(a) "}, " FULL(b) ", scope: cgroup, cgroups: [/]}", 0.5, 0.5},
};

/* The lab holds the prediction to Linux itself; these are the rules for who meets whom. */
START_TEST(coverage_is_foretold_for_the_whole_config)
{
	CLEANUP(buffer_release) struct buffer yaml = {0};

	buffer_printf(&yaml, "groups: [%s]", contests[_i].groups);

	struct rig *rig = rig_new(sim_new_skylake("0-1"), buffer_text(&yaml));
	ck_assert_double_eq(group_of(rig, 0)->parts[0].coverage, contests[_i].first);
	ck_assert_double_eq(group_of(rig, 1)->parts[0].coverage, contests[_i].second);
	ck_assert_uint_eq(collector_plan(rig->collector)->warnings.count,
			  (contests[_i].first < 1) + (contests[_i].second < 1));
	rig_free(rig);
}
END_TEST

static double hardware_never_runs(UNUSED struct sim *sim, const struct sim_event *leader)
{
	return leader->attr.type == PERF_TYPE_SOFTWARE;
}

static double activity;

static double given_activity(UNUSED struct sim *sim, const struct sim_event *leader)
{
	return leader->pid == -1 && !leader->cgroup ? 1 : activity;
}

START_TEST(a_sleepy_target_that_starves_never_shows_a_zero)
{
	static const char *const scopes[][2] = {
		{"thread, match: [{pid: 100}]", "pmcd_thread_cycles_total"},
		{"pool, match: [{pid: 100}]", "pmcd_pool_cycles_total"},
		{"process, match: [{pid: 100}]", "pmcd_process_cycles_total"},
		{"cgroup, cgroups: [/a]", "pmcd_cgroup_cycles_total"},
	};
	CLEANUP(buffer_release) struct buffer yaml = {0};
	struct sim *sim = sim_new_skylake("0");

	sim_start_tasks(sim);
	sim_spawn(sim, (struct sim_process){.pid = 100, .name = "db"});
	sim_mount_cgroups(sim, SIM_CGROUP_V2);
	sim_add_cgroup(sim, "/a");
	sim->share = hardware_never_runs;
	sim->activity = given_activity;
	buffer_printf(&yaml, "groups: [{name: g, scope: %s, events: [cycles]}]", scopes[_i][0]);

	activity = 0;
	struct rig *rig = rig_new(sim, buffer_text(&yaml));
	rig_run(rig, 1);
	activity = 0.02;
	for (int second = 0; second < 3; second++) {
		rig_run(rig, 1);
		ck_assert_uint_eq(rig_count(rig, scopes[_i][1]), 0);
	}
	ck_assert_int_eq(collector_count_status(rig->collector, 0, 0).reason, REASON_STARVED);
	rig_free(rig);
}
END_TEST

START_TEST(perf_metrics_are_refused_where_they_would_lag)
{
	struct sim *sim = sim_new_skylake("0");

	sim_set_model(sim, "GenuineIntel", 6, 0x6a);
	sim_set_counters(sim, 5, 8, 4);
	sim_write(sim, "event=0x00,umask=0x4\n", PMUS "/cpu/events/slots");
	sim_write(sim, "event=0x00,umask=0x80\n", PMUS "/cpu/events/topdown-retiring");
	sim_mount_cgroups(sim, SIM_CGROUP_V2);

	struct rig *rig = rig_new(
		sim,
		"groups: [{name: t, scope: thread, match: [{pid: 1}], events: [topdown-retiring]},"
		"{name: c, scope: cgroup, cgroups: [/], events: [topdown-retiring]},"
		"{name: s, scope: system, events: [topdown-retiring]}]");
	ck_assert_contains(collector_count_status(rig->collector, 0, 0).detail, "topdown preset");
	ck_assert_contains(collector_count_status(rig->collector, 1, 0).detail, "topdown preset");
	ck_assert_int_eq(collector_count_status(rig->collector, 2, 0).reason, REASON_NONE);
	rig_free(rig);
}
END_TEST

/* A task ran 1,000 ns on the big core, then 1,000 ns on the small one, a quarter of it counted. */
START_TEST(time_that_stale_timers_missed_goes_to_the_core_type_that_ran)
{
	struct core_timer timers[] = {{.enabled = 1000}, {.enabled = 1000, .on_type = 1000}};
	struct reading baselines[] = {{0}, {.enabled = 1000, .running = 1000}};
	struct reading readings[] = {{.enabled = 2000, .running = 250},
				     {.enabled = 2000, .running = 1000}};
	struct counter counters[] = {{.baseline = &baselines[0]}, {.baseline = &baselines[1]}};

	perf_divide_time(&(struct perf_source){.timers = timers, .n_timers = 2}, counters, readings,
			 2);
	ck_assert_uint_eq(readings[0].enabled, 1000);
	ck_assert_uint_eq(readings[1].enabled, 1000);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("drivers");
	TCase *tests = tcase_create("drivers");

	tcase_add_test(tests, big_little_has_ipc_where_generic_events_cannot_name_a_pmu);
	tcase_add_test(tests, arm_counts_retired_branches_and_not_linuxs_stand_ins);
	tcase_add_test(tests, ampere_one_has_no_front_end_stalls_by_any_name);
	tcase_add_test(tests, a_pmu_that_counts_only_for_the_host_is_used_and_that_is_said);
	tcase_add_test(tests, guests_are_counted_unless_the_config_leaves_them_out);
	tcase_add_loop_test(tests, before_5_9_a_refused_thread_needs_ptrace, 0, 3);
	tcase_add_test(tests, a_memory_controllers_counter_is_reopened_before_it_sticks);
	tcase_add_test(tests, amds_package_energy_is_counted_once_though_each_die_is_listed);
	tcase_add_test(tests, a_list_of_cpus_that_is_none_is_named);
	tcase_add_test(tests, a_kind_of_core_joins_a_total_that_never_falls);
	tcase_add_test(tests, a_part_that_the_driver_takes_but_never_runs_is_split);
	tcase_add_loop_test(tests, coverage_is_foretold_for_the_whole_config, 0,
			    ARRAY_SIZE(contests));
	tcase_add_loop_test(tests, a_sleepy_target_that_starves_never_shows_a_zero, 0, 4);
	tcase_add_test(tests, perf_metrics_are_refused_where_they_would_lag);
	tcase_add_test(tests, time_that_stale_timers_missed_goes_to_the_core_type_that_ran);
	suite_add_tcase(suite, tests);
	return suite;
}
