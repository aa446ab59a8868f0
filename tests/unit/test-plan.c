/* Fitting, names and conflicts. */
#include <errno.h>

#include "daemon/collect/scopes/all.h"
#include "daemon/collect/status.h"
#include "daemon/config/load.h"
#include "daemon/plan/build.h"
#include "lib/host/detect.h"
#include "tests/unit/support/rig.h"
#include "tests/unit/support/suite.h"

static const struct plan_group *first_group(const struct rig *rig)
{
	return &collector_plan(rig->collector)->groups[0];
}

START_TEST(the_default_config_takes_only_fixed_counters)
{
	struct sim *sim = sim_new_skylake("0");
	struct config *config;
	struct host *host;
	struct plan *plan;
	struct error error;

	ck_assert_int_eq(config_from_flags(&all_scopes, &(struct config_flags){0}, &config, &error),
			 0);
	ck_assert_int_eq(host_new(&sim->kernel, NULL, NULL, &host, &error), 0);
	ck_assert_int_eq(plan_build(config, host, &(struct plan_options){0}, &plan, &error), 0);

	size_t hardware = 0;
	for (const struct plan_group *group = plan->groups; group < plan->groups + plan->n_groups;
	     group++) {
		for (size_t i = 0; i < group->n_counts; i++) {
			const struct plan_use *use = group->counts[i].uses;

			if (group->parts[use->part].class != EVENT_CORE)
				continue;
			ck_assert_int_eq(use->encoding->via, VIA_FIXED);
			ck_assert_uint_eq(use->part, 0);
			hardware++;
		}
	}
	ck_assert_uint_eq(hardware, 2);
	plan_release(plan);
	sim_free(sim);
}
END_TEST

START_TEST(exactly_the_configured_events_are_opened_on_each_cpu)
{
	struct rig *rig = rig_new(sim_new_skylake("0-3"),
				  "groups: [{name: g, events: [branches, branch-misses]}]");

	ck_assert_uint_eq(rig->sim->n_open, 8);
	for (int cpu = 0; cpu < 4; cpu++) {
		ck_assert_ptr_nonnull(sim_find(rig->sim, PERF_TYPE_RAW, 0xc4, cpu));
		ck_assert_ptr_nonnull(sim_find(rig->sim, PERF_TYPE_RAW, 0xc5, cpu));
	}
	rig_free(rig);
}
END_TEST

START_TEST(the_watchdog_costs_a_counter_in_the_fit)
{
	struct sim *sim = sim_new_skylake("0");

	sim_write(sim, _i ? "1\n" : "0\n", "proc/sys/kernel/nmi_watchdog");

	struct rig *rig =
		rig_new(sim, "groups: [{name: g, events: [cycles, r01a1, r02a1, r04a1, r08a1]}]");
	ck_assert_uint_eq(first_group(rig)->n_parts, 1 + _i);
	rig_free(rig);
}
END_TEST

START_TEST(a_kernel_with_fewer_counters_than_the_tables_splits_the_group)
{
	struct sim *sim = sim_new_zen("0");

	sim->group_limit = 2;

	struct rig *rig = rig_new(sim, "groups: [{name: g, events: [r1, r2, r3, r4, r5]}]");
	rig_run(rig, 1);
	ck_assert_uint_eq(first_group(rig)->n_parts, 3);
	ck_assert_double_eq(rig_value(rig, "pmcd_cpu_r5_total{cpu=\"0\"}"), 1000);
	rig_free(rig);
}
END_TEST

START_TEST(a_term_is_copied_into_each_part_whose_formula_needs_it)
{
	struct rig *rig = rig_new(sim_new_skylake("0"),
				  "groups: [{name: g, events: [r1, r2, r3, r4, r5, r6, r7],"
				  " metrics: {x: (r2 + r3 + r4) / r1, y: (r5 + r6 + r7) / r1}}]");

	rig_run(rig, 1);
	ck_assert_uint_eq(rig->sim->n_open, 8);
	ck_assert_double_eq(rig_value(rig, "pmcd_cpu_y{cpu=\"0\"}"), 3);
	ck_assert_double_eq(rig_value(rig, "pmcd_cpu_r1_total{cpu=\"0\"}"), 1000);
	rig_free(rig);
}
END_TEST

START_TEST(what_must_count_together_and_cannot_is_absent_with_the_reason)
{
	struct rig *rig = rig_new(
		sim_new_skylake("0"),
		"groups: [{name: g, events: [r1, r2, r3, r4, r5],"
		" counters: {sum: r1 + r2 + r3 + r4 + 2 * r5, rest: r1 + r2 + r3 + r4 - r5},"
		" metrics: {x: (r2 + r3 + r4 + r5) / r1}}]");

	rig_run(rig, 1);
	ck_assert_double_eq(rig_value(rig, "pmcd_cpu_sum_total{cpu=\"0\"}"), 6000);
	ck_assert_double_eq(
		rig_value(rig, "pmcd_event_available{group=\"g\",event=\"rest\",reason=\"limit\"}"),
		0);
	ck_assert_double_eq(
		rig_value(rig, "pmcd_metric_available{group=\"g\",metric=\"x\",reason=\"limit\"}"),
		0);
	ck_assert_uint_eq(rig_count(rig, "pmcd_cpu_x") + rig_count(rig, "pmcd_cpu_rest_total"), 0);
	rig_free(rig);
}
END_TEST

static const struct {
	const char *events;
	const char *ipc;
} ipc_spellings[] = {
	{"CPU-CYCLES, Instructions", "ipc"},
	{"unhalted_core_cycles, inst_retired.any", "ipc"},
	{"r003c, r00c0", "ipc"},
	{"'cpu/event=0x3c,name=ticks/', {event: instructions, as: work}", "ipc"},
	{"cycles:u, instructions:u", "ipc_user"},
	{"cycles:k, instructions:k, instructions", "ipc_kernel"},
	{"cycles:u, instructions", NULL},
	{"ref-cycles, instructions", NULL},
	{"{event: branches, as: cycles}, instructions", NULL},
	{"{event: cycles, cmask: 2, as: busy}, instructions", NULL},
};

START_TEST(ipc_comes_by_itself_from_cycles_and_instructions_in_one_mode)
{
	CLEANUP(buffer_release) struct buffer yaml = {0};

	buffer_printf(&yaml, "groups: [{name: g, events: [%s]}]", ipc_spellings[_i].events);

	struct rig *rig = rig_new(sim_new_skylake("0"), buffer_text(&yaml));
	rig_run(rig, 1);
	ck_assert_uint_eq(first_group(rig)->n_metrics, ipc_spellings[_i].ipc != NULL);
	if (ipc_spellings[_i].ipc)
		ck_assert_double_eq(rig_value(rig, "pmcd_cpu_%s{cpu=\"0\"}", ipc_spellings[_i].ipc),
				    2);
	rig_free(rig);
}
END_TEST

START_TEST(a_list_takes_the_first_event_that_this_cpu_has_and_when_rules_out)
{
	struct rig *rig = rig_new(sim_new_zen("0"),
				  "groups: [{name: g, required: true, events: [\n"
				  " {event: [llc_misses, ex_ret_brn_misp, cycles], as: first},\n"
				  " {event: r01c4, as: taken, when: 'GenuineIntel-6-55*'},\n"
				  " {event: r00c4, as: taken, when: 'AuthenticAMD-*'},\n"
				  " {event: r01c5, as: other, when: 'GenuineIntel-*'}]}]");

	rig_run(rig, 1);
	ck_assert_uint_eq(rig->sim->n_open, 2);
	ck_assert_ptr_nonnull(sim_find(rig->sim, PERF_TYPE_RAW, 0xc3, 0));
	ck_assert_double_eq(rig_value(rig, "pmcd_cpu_taken_total{cpu=\"0\"}"), 1000);
	ck_assert_uint_eq(rig_count(rig, "pmcd_event_available"), 3);
	ck_assert_contains(collector_count_status(rig->collector, 0, 3).detail, "`when`");
	rig_free(rig);
}
END_TEST

static const struct {
	const char *groups;
	const char *message;
} wrong_configs[] = {
	{"{name: a, events: [cycels]}",
	 "test.yaml:1:29: unknown event \"cycels\"; did you mean \"cycles\""},
	{"{name: a, events: [faults], metrics: {x: page_fault}}", "did you mean \"page_faults\""},
	{"{name: a, events: [cycles:u], metrics: {x: cycles}}", "did you mean \"cycles_user\""},
	{"{name: a, events: [cs], histograms: {ipc: [1]}}", "has no formula \"ipc\""},
	{"{name: a, events: [cs:u]}", "test.yaml:1:29: cs:u"},
	{"{name: a, events: [{event: cs, as: x}, {event: faults, as: x}]}", "already names"},
	{"{name: a, events: [{event: cycles, as: x}]}, {name: b, events: [{event: branches, as: "
	 "x}]}",
	 "pmcd_cpu_x already means something else"},
	{"{name: a, events: [{event: cs, as: x}], metrics: {x_total: x}}", "only by a suffix"},
	{"{name: a, events: [{event: cs, as: x}], metrics: {x: 2 * x}}", "something else"},
	{"{name: a, events: [cs], metrics: {x: context_switches, x_average: 2 * context_switches}}",
	 "something else"},
	{"{name: a, events: [{event: cpu-clock, as: enabled}]}", "pmcd's own"},
	{"{name: a, events: [{event: cs, as: info}]}", "pmcd's own"},
	{"{name: a, scope: system, events: [cs]}, {name: b, scope: system, cpus: 0, events: [cs]}",
	 "from different CPUs"},
	{"{name: a, scope: cgroup, cgroups: '/a/*', events: [cs]},"
	 " {name: b, scope: cgroup, cgroups: /a/b, cpus: 0, events: [cs]}",
	 "from different CPUs"},
	{"{name: a, scope: cgroup, cgroups: [/z, /m/n, /b], events: [cs]},"
	 " {name: b, scope: cgroup, cgroups: [/y, /m/a, '/m*', /m, /c], cpus: 0, events: [cs]}",
	 "from different CPUs"},
	{"{name: a, scope: process, match: [{name: db, comm: x}], events: [cs]},"
	 " {name: b, scope: process, match: [{name: db, comm: y}], events: [cs]}",
	 "from different processes"},
};

START_TEST(a_wrong_config_names_its_cause_with_or_without_a_pmu)
{
	CLEANUP(buffer_release) struct buffer yaml = {0};

	buffer_printf(&yaml, "groups: [%s]", wrong_configs[_i].groups);
	for (int pmu = 0; pmu < 2; pmu++) {
		struct rig *rig = rig_new(pmu ? sim_new_skylake("0-1") : sim_new("0-1"), NULL);

		rig->options.refuse_typos = true;
		ck_assert_int_eq(rig_load(rig, buffer_text(&yaml)), -EINVAL);
		ck_assert_contains(rig->error.text, wrong_configs[_i].message);
		rig_free(rig);
	}
}
END_TEST

static const char *const sound_configs[] = {
	("{name: a, scope: cgroup, cgroups: [/z, '/m/n*', /b], events: [cs]},"
	 " {name: b, scope: cgroup, cgroups: [/m/o, /m, '/b/*', /zz], cpus: 0, events: [cs]}"),
	"{name: a, events: [cycles, cpu-cycles]}, {name: b, events: [unhalted_core_cycles]}",
	"{name: a, events: [ex_ret_brn_misp]}",
	"{name: a, events: [{event: no_such_event, as: x, when: 'AuthenticAMD-*'}]}",
	"{name: a, events: [{event: [no_such_event, cycles], as: x}]}",
	"{name: a, cpus: 0, events: [cs]}, {name: b, cpus: 1, events: [cs]}",
	"{preset: ipc, metrics: {ipc: instructions/cycles}}, {preset: ipc, name: b}",
	"{name: a, events: [branch-misses, instructions]}, {preset: branch}, {preset: cache}",
};

START_TEST(a_config_for_a_mixed_fleet_loads_with_or_without_a_pmu)
{
	CLEANUP(buffer_release) struct buffer yaml = {0};

	buffer_printf(&yaml, "groups: [%s]", sound_configs[_i]);
	for (int pmu = 0; pmu < 2; pmu++) {
		struct rig *rig = rig_new(pmu ? sim_new_skylake("0-1") : sim_new("0-1"), NULL);

		rig->options.refuse_typos = true;
		ck_assert_msg(rig_load(rig, buffer_text(&yaml)) == 0, "%s", rig->error.text);
		rig_free(rig);
	}
}
END_TEST

START_TEST(the_daemon_serves_the_rest_past_a_typo_and_warns_of_it_and_of_raw_codes)
{
	struct rig *rig =
		rig_new(sim_new_skylake("0"), "groups: [{name: g, events: [cycels, r01c4]}]");
	const struct string_list *warnings = &collector_plan(rig->collector)->warnings;

	ck_assert_int_eq(collector_count_status(rig->collector, 0, 0).reason, REASON_UNKNOWN);
	ck_assert_uint_eq(rig->sim->n_open, 1);
	ck_assert_uint_eq(warnings->count, 2);
	ck_assert_contains(warnings->items[0], "did you mean \"cycles\"");
	ck_assert_contains(warnings->items[1], "add `when`");
	rig_free(rig);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("plan");
	TCase *tests = tcase_create("plan");

	tcase_add_test(tests, the_default_config_takes_only_fixed_counters);
	tcase_add_test(tests, exactly_the_configured_events_are_opened_on_each_cpu);
	tcase_add_loop_test(tests, the_watchdog_costs_a_counter_in_the_fit, 0, 2);
	tcase_add_test(tests, a_kernel_with_fewer_counters_than_the_tables_splits_the_group);
	tcase_add_test(tests, a_term_is_copied_into_each_part_whose_formula_needs_it);
	tcase_add_test(tests, what_must_count_together_and_cannot_is_absent_with_the_reason);
	tcase_add_loop_test(tests, ipc_comes_by_itself_from_cycles_and_instructions_in_one_mode, 0,
			    ARRAY_SIZE(ipc_spellings));
	tcase_add_test(tests, a_list_takes_the_first_event_that_this_cpu_has_and_when_rules_out);
	tcase_add_loop_test(tests, a_wrong_config_names_its_cause_with_or_without_a_pmu, 0,
			    ARRAY_SIZE(wrong_configs));
	tcase_add_loop_test(tests, a_config_for_a_mixed_fleet_loads_with_or_without_a_pmu, 0,
			    ARRAY_SIZE(sound_configs));
	tcase_add_test(tests,
		       the_daemon_serves_the_rest_past_a_typo_and_warns_of_it_and_of_raw_codes);
	suite_add_tcase(suite, tests);
	return suite;
}
