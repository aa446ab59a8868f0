/* Formulas and vendor metrics, from the config to the series, with event files made up here. */
#include <errno.h>
#include <math.h>
#include <stdio.h>

#include "daemon/collect/collector.h"
#include "daemon/plan/vendor-units.h"
#include "tests/unit/support/rig.h"
#include "tests/unit/support/suite.h"

#define EVENT(name, code) "{\"EventName\": \"" name "\", \"EventCode\": \"" #code "\"},"
#define METRIC(name, formula, more) \
	"{\"MetricName\": \"" name "\", \"MetricExpr\": \"" formula "\"" more "},"
#define FIELD(key, value) ", \"" key "\": \"" value "\""
#define PERCENT FIELD("ScaleUnit", "100%")
#define SYSTEM(keys) "groups: [{name: g, scope: system, " keys "}]"

/* clang-format off */
static const char events[] = "["
	EVENT("E.A", 1) EVENT("E.B", 2) EVENT("E.C", 3) EVENT("E.D", 4) EVENT("E.E", 5) EVENT("E.F", 6)
	"{\"EventName\": \"E.BOTH\", \"EventCode\": \"7\", \"AnyThread\": \"1\"},"
	"{\"EventName\": \"E.SLOW\", \"EventCode\": \"8\", \"RetirementLatencyMean\": 2.5},"
	"{\"EventName\": \"UNC_M.READS\", \"EventCode\": \"9\", \"Unit\": \"iMC\", \"ScaleUnit\": \"64Bytes\"}]";

static const char metrics[] = "["
	METRIC("Top", "d_ratio(E.A, slots)", PERCENT FIELD("MetricGroup", "TopdownL1")
	       FIELD("MetricThreshold", "top > 0.1"))
	METRIC("child", "top * E.B / E.D", PERCENT FIELD("MetricGroup", "TopdownL2;top_group")
	       FIELD("MetricThreshold", "child > 0.01 & top > 0.1"))
	METRIC("slots", "4 * (E.BOTH / 2 if #SMT_on else E.B)", "")
	METRIC("wide", "(E.A + E.B + E.C + E.D + E.E) / E.F", "")
	METRIC("apart", "E.E / E.F", FIELD("MetricConstraint", "NO_GROUP_EVENTS"))
	METRIC("edges", "cpu@E.A\\\\,cmask\\\\=1@k / E.A", "")
	METRIC("bandwidth", "UNC_M.READS * 64 / 1e6 / duration_time", FIELD("ScaleUnit", "1MB/s"))
	METRIC("reads_per_a", "UNC_M.READS / E.A", "")
	METRIC("per_unit", "UNC_M.READS / (source_count(UNC_M.READS) * #num_packages)", "")
	METRIC("latency", "E.SLOW:R * E.A / E.B", "")
	METRIC("no_latency", "cpu@E.A@R * E.B", "")
	METRIC("optional", "(E.NONE / E.A if has_event(E.NONE) else 0)", "")
	METRIC("lacking", "E.NONE / E.A", "")
	METRIC("hen", "egg + E.A", "") METRIC("egg", "hen / 2", "")
	METRIC("broken", "E.A + * 2", "") METRIC("on_broken", "1 - broken", "")
	METRIC("tma_info_memory_load_l3_miss_latency", "cpu@E.C\\\\,umask\\\\=0x0@ / E.A", "")
	METRIC("tma_info_memory_latency_load_l3_miss_latency", "E.D / E.A", "")
	METRIC("ipc", "E.B / E.A", "")
	METRIC("tma_info_system_core_frequency", "TSC / 1e9 / duration_time", "")
	"{}]";

static const char hybrid_metrics[] = "["
	METRIC("share", "cpu_core@event\\\\=1@ / cpu_core@event\\\\=2@", FIELD("Unit", "cpu_core"))
	METRIC("share", "cpu_atom@event\\\\=1@ / cpu_atom@event\\\\=4@", FIELD("Unit", "cpu_atom"))
	"{}]";
/* clang-format on */

static double activity = 1;

/* An event counts a thousand times its code a second, and twice that with a counter mask. */
static double rate(UNUSED struct sim *sim, const struct sim_event *event)
{
	const uint64_t config = event->attr.config;

	if (event->attr.type == PERF_TYPE_SOFTWARE)
		return sim_default_rate(event);
	return activity * 1000 * (double)(config & 0xff) * (config >> 24 & 0xff ? 2 : 1);
}

static struct rig *with_files(struct sim *sim, const char *metrics_file)
{
	static char directory[128];
	static const char *const directories[] = {directory};
	struct rig *rig = rig_new(sim, NULL);

	sim_write(sim, "GenuineIntel-6-.*,v1,mine,core\n", "files/mapfile.csv");
	sim_write(sim, "9.9\n", "files/version");
	sim_write(sim, events, "files/mine/events.json");
	sim_write(sim, metrics_file, "files/mine/metrics.json");
	snprintf(directory, sizeof(directory), "%s/files", sim->root);
	rig->options.event_dirs = (struct string_list){directories, 1};
	rig->options.refuse_typos = true;
	sim->rate = rate;
	activity = 1;
	return rig;
}

/* Two sockets of two CPUs and two memory controllers each, and four general counters. */
static struct rig *server(void)
{
	struct sim *sim = sim_new_skylake("0-3");

	sim_place_cpu(sim, 2, 1);
	sim_place_cpu(sim, 3, 1);
	sim_add_pmu(sim, "uncore_imc_0", 20, "cpumask", "0,2\n");
	sim_add_pmu(sim, "uncore_imc_1", 21, "cpumask", "0,2\n");
	sim_add_pmu(sim, "msr", 22, NULL, NULL);
	sim_write(sim, "event=200\n", "sys/bus/event_source/devices/msr/events/tsc");
	return with_files(sim, metrics);
}

static const struct plan_group *run(struct rig *rig, const char *yaml)
{
	ck_assert_msg(rig_load(rig, yaml) == 0, "%s", rig->error.text);
	rig_run(rig, 2);
	return collector_plan(rig->collector)->groups;
}

static void assert_value(struct rig *rig, const char *series, double expected)
{
	const double value = rig_value(rig, "%s", series);

	ck_assert_msg(fabs(value - expected) <= 1e-9 * fabs(expected), "%s is %g, not %g", series,
		      value, expected);
}

static void assert_absent(const struct plan_metric *metric, const char *why)
{
	ck_assert_msg(metric->reason != REASON_NONE, "%s is available", metric->name);
	ck_assert_contains(metric->detail, why);
}

START_TEST(metrics_are_exported_in_base_units_and_share_their_events)
{
	struct rig *rig = server();
	const struct plan_group *group = run(rig, SYSTEM("vendor_metrics: [topdown, edges, TOP]"));

	ck_assert_uint_eq(group->n_metrics, 3);
	assert_value(rig, "pmcd_system_top_ratio", 1.0 / 8);
	assert_value(rig, "pmcd_system_top_ratio_average", 1.0 / 8);
	assert_value(rig, "pmcd_system_child_ratio", 1.0 / 16);
	assert_value(rig, "pmcd_system_edges", 2);
	assert_value(rig, "pmcd_event_files_info{version=\"9.9\"}", 1);
	ck_assert_uint_eq(group->n_parts, 1);
	ck_assert_uint_eq(rig->sim->n_open, 16);
	ck_assert(sim_find(rig->sim, PERF_TYPE_RAW, 0x1000001, 0)->attr.exclude_user);
	ck_assert_uint_eq(group->n_counts, 0);
	rig_free(rig);
}
END_TEST

START_TEST(the_tree_and_its_thresholds_are_in_the_plan)
{
	struct rig *rig = server();
	const struct plan_group *group = run(rig, SYSTEM("vendor_metrics: Topdown"));

	ck_assert_uint_eq(group->metrics[1].vendor->level, 2);
	ck_assert_str_eq(group->metrics[1].vendor->parent, "Top");
	ck_assert(plan_over_threshold(group, 1, (const double[]){0.2, 0.02}));
	ck_assert(!plan_over_threshold(group, 1, (const double[]){0.05, 0.02}));
	ck_assert(!plan_over_threshold(group, 1, (const double[]){NAN, 0.02}));
	rig_free(rig);
}
END_TEST

START_TEST(an_idle_target_has_no_value)
{
	struct rig *rig = server();

	run(rig, SYSTEM("vendor_metrics: top"));
	activity = 0;
	rig_run(rig, 1);
	ck_assert_uint_eq(rig_count(rig, "pmcd_system_top_ratio"), 0);
	rig_free(rig);
}
END_TEST

static double take_turns(UNUSED struct sim *sim, const struct sim_event *leader)
{
	return leader->attr.config == 1 ? 0.5 : 0.25;
}

START_TEST(events_that_do_not_fit_take_turns_and_the_coverage_shows)
{
	struct rig *rig = server();

	rig->sim->share = take_turns;

	const struct plan_group *group =
		run(rig, SYSTEM("vendor_metrics: [wide, ipc, apart], metrics: {"
				"strict: wide, lax: {formula: 2 * wide, take_turns: true}}"));
	assert_absent(&group->metrics[0], "take_turns: true");
	assert_value(rig, "pmcd_system_lax", 5);
	assert_value(rig, "pmcd_system_wide", 2.5);
	assert_value(rig, "pmcd_system_apart", 5.0 / 6);
	assert_value(rig, "pmcd_system_wide_coverage", 0.25);
	assert_value(rig, "pmcd_system_lax_coverage", 0.25);
	ck_assert_uint_eq(group->metrics[3].n_parts, 1);
	ck_assert_uint_eq(group->n_parts, 2);
	ck_assert_uint_eq(rig->sim->n_open, 24);
	rig_free(rig);
}
END_TEST

START_TEST(core_and_uncore_terms_meet_in_scope_system)
{
	struct rig *rig = server();

	run(rig, SYSTEM("vendor_metrics: [bandwidth, reads_per_a, per_unit], "
			"metrics: {bytes_per_b: UNC_M.READS / E.B}"));
	assert_value(rig, "pmcd_system_bandwidth_bytes_per_second", 4 * 9000 * 64);
	assert_value(rig, "pmcd_system_reads_per_a", 9);
	assert_value(rig, "pmcd_system_per_unit", 9000);
	assert_value(rig, "pmcd_system_bytes_per_b", 9.0 * 64 / 2);
	ck_assert_ptr_null(sim_find(rig->sim, 20, 9, 1));

	const struct plan_group *group = run(
		rig, "groups: [{name: g, scope: uncore, vendor_metrics: [reads_per_a, per_unit]}]");
	assert_absent(&group->metrics[0], "no uncore event");
	assert_value(rig, "pmcd_uncore_per_unit{pmu=\"uncore_imc\",socket=\"1\"}", 9000);
	rig_free(rig);
}
END_TEST

START_TEST(a_metric_of_a_whole_core_or_socket_is_absent_in_narrower_scopes)
{
	struct rig *rig = server();

	sim_write(rig->sim, "1\n", "sys/devices/system/cpu/smt/active");
	sim_write(rig->sim, "0\n", "sys/devices/system/cpu/cpu1/topology/core_id");

	const struct plan_group *groups =
		run(rig, "groups: [{name: a, scope: cpu, vendor_metrics: &both [top, bandwidth]},"
			 "{name: b, scope: system, cpus: 1-3, vendor_metrics: *both}]");
	assert_absent(&groups[0].metrics[0], "only for whole cores");
	assert_absent(&groups[0].metrics[1], "whole socket");
	assert_absent(&groups[1].metrics[0], "only for whole cores");
	assert_absent(&groups[1].metrics[1], "leaves CPUs out");
	ck_assert_uint_eq(rig->sim->n_open, 0);
	run(rig, SYSTEM("cpus: 0-1, vendor_metrics: top"));
	assert_value(rig, "pmcd_system_top_ratio", 1.0 / 14);
	ck_assert_ptr_null(sim_find(rig->sim, PERF_TYPE_RAW, 2, 0));
	rig_free(rig);
}
END_TEST

START_TEST(a_metric_of_a_whole_core_or_socket_holds_in_that_scope)
{
	struct rig *rig = server();

	sim_write(rig->sim, "1\n", "sys/devices/system/cpu/smt/active");
	sim_write(rig->sim, "0\n", "sys/devices/system/cpu/cpu1/topology/core_id");
	sim_write(rig->sim, "2\n", "sys/devices/system/cpu/cpu3/topology/core_id");

	const struct plan_group *group =
		run(rig, "groups: [{name: g, scope: core, vendor_metrics: [top, bandwidth]}]");
	assert_value(rig, "pmcd_core_top_ratio{socket=\"1\",core=\"2\"}", 1.0 / 14);
	assert_absent(&group->metrics[1], "whole socket");

	run(rig, "groups: [{name: g, scope: socket, vendor_metrics: [reads_per_a, per_unit, "
		 "tma_info_system_core_frequency]}]");
	assert_value(rig, "pmcd_socket_reads_per_a{socket=\"1\"}", 9);
	assert_value(rig, "pmcd_socket_per_unit{socket=\"1\"}", 9000);
	assert_value(rig, "pmcd_socket_tma_info_system_core_frequency{socket=\"1\"}", 200000 / 1e9);
	rig_free(rig);
}
END_TEST

START_TEST(a_faulty_metric_says_why_and_harms_no_other)
{
	struct rig *rig = server();
	const struct plan_group *group = run(
		rig,
		SYSTEM("vendor_metrics: [hen, on_broken, optional, lacking, no_latency, latency]"));

	assert_absent(&group->metrics[0],
		      "metrics.json: hen: the formulas form a cycle: hen -> egg -> hen");
	assert_absent(&group->metrics[1],
		      "metrics.json: the formula of broken is broken at character 7");
	assert_absent(&group->metrics[2], "uses no event");
	assert_absent(&group->metrics[3], "E.NONE");
	assert_absent(&group->metrics[4], "retire latency of E.A");
	assert_value(rig, "pmcd_system_latency", 1.25);
	assert_value(rig,
		     "pmcd_metric_available{group=\"g\",metric=\"hen\",reason=\"unsupported\"}", 0);
	rig_free(rig);
}
END_TEST

START_TEST(a_name_of_another_cpu_is_unavailable_and_a_typo_is_an_error)
{
	struct rig *rig = server();

	sim_write(rig->sim, "GenuineIntel-6-.*,v1,mine,core\nOther,v1,other,core\n",
		  "files/mapfile.csv");
	sim_write(rig->sim, hybrid_metrics, "files/other/metrics.json");

	const struct plan_group *group =
		run(rig, SYSTEM("vendor_metrics: share, metrics: {twice: 2 * share}"));
	assert_absent(&group->metrics[0], "no metric share");
	assert_absent(&group->metrics[1], "(version 9.9) have no metric or group share");
	ck_assert_int_eq(rig_load(rig, SYSTEM("vendor_metrics: share, required: true")), -ENODEV);
	ck_assert_int_eq(rig_load(rig, SYSTEM("vendor_metrics: bandwith")), -EINVAL);
	ck_assert_contains(rig->error.text, "did you mean \"bandwidth\"?");
	rig_free(rig);
}
END_TEST

START_TEST(the_users_directory_wins_and_a_reload_takes_its_changes)
{
	struct rig *rig = server();
	char yaml[256];

	snprintf(yaml, sizeof(yaml), "event_dirs: %s\n" SYSTEM("vendor_metrics: [top, edges]"),
		 rig->options.event_dirs.items[0]);
	run(rig, yaml);
	sim_write(rig->sim, "GenuineIntel-6-.*,v1,.,core\n", "own/mapfile.csv");
	sim_write(rig->sim, "[" METRIC("slots", "5 * E.B", "") "{}]", "own/metrics.json");

	char own[128];
	snprintf(own, sizeof(own), "%s/own", rig->sim->root);
	rig->options.event_dirs.items = (const char *const[]){own};
	run(rig, yaml);
	assert_value(rig, "pmcd_system_top_ratio", 0.1);
	assert_value(rig, "pmcd_system_edges", 2);
	rig_free(rig);
}
END_TEST

START_TEST(a_vendors_name_yields_to_the_configs)
{
	struct rig *rig = server();
	const struct plan_group *groups = run(
		rig,
		"groups: [{name: a, scope: system, vendor_metrics: ipc, metrics: {theirs: ipc}},"
		"{name: b, scope: system, events: [cycles, instructions]}]");

	assert_absent(&groups[0].metrics[1], "pmcd_system_ipc is taken by group b");
	assert_value(rig, "pmcd_system_theirs", 2);
	assert_value(rig, "pmcd_system_ipc", 192.0 / 60);
	rig_free(rig);
}
END_TEST

START_TEST(a_frequency_is_not_multiplied_by_the_cpus)
{
	struct rig *rig = server();

	run(rig, SYSTEM("vendor_metrics: tma_info_system_core_frequency"));
	assert_value(rig, "pmcd_system_tma_info_system_core_frequency", 200e3 / 1e9);
	rig_free(rig);
}
END_TEST

START_TEST(a_formula_that_lost_its_umask_gives_way_to_its_twin)
{
	struct rig *rig = server();

	run(rig, SYSTEM("vendor_metrics: tma_info_memory_load_l3_miss_latency"));
	assert_value(rig, "pmcd_system_tma_info_memory_load_l3_miss_latency", 4);
	rig_free(rig);
}
END_TEST

START_TEST(each_kind_of_core_has_its_own_formula)
{
	struct rig *rig = with_files(sim_new_hybrid(), hybrid_metrics);

	run(rig, "groups: [{name: a, scope: system, vendor_metrics: share}, {name: b, "
		 "vendor_metrics: share}]");
	assert_value(rig, "pmcd_system_share{pmu=\"cpu_core\"}", 0.5);
	assert_value(rig, "pmcd_system_share{pmu=\"cpu_atom\"}", 0.25);
	assert_value(rig, "pmcd_cpu_share{cpu=\"8\",pmu=\"cpu_atom\"}", 0.25);
	ck_assert_uint_eq(rig_count(rig, "pmcd_cpu_share"), 16);
	rig_free(rig);
}
END_TEST

START_TEST(a_users_formula_opens_only_the_branch_that_holds)
{
	struct rig *rig = server();

	run(rig,
	    SYSTEM("metrics: {a: 'b + 1', b: '(E.C if #smt_on else E.A) / #num_cpus_online'}"));
	assert_value(rig, "pmcd_system_a", 1001);
	ck_assert_uint_eq(rig->sim->n_open, 4);
	ck_assert_int_eq(rig_load(rig, SYSTEM("metrics: {a: E.A * b, b: a}")), -EINVAL);
	ck_assert_contains(rig->error.text,
			   "test.yaml:1:48: a: the formulas form a cycle: a -> b -> a");
	ck_assert_int_eq(rig_load(rig, SYSTEM("metrics: {a: 'typo if #smt_on else E.A'}")),
			 -EINVAL);
	ck_assert_contains(rig->error.text, "no event with the stem \"typo\"");
	rig_free(rig);
}
END_TEST

static const char shares[] = SYSTEM("counters: {all: {event: E.D}, part: {formula: all * a / b, "
				    "events: {a: E.A, b: E.B, unused: E.F}},"
				    "rest: all - part}, metrics: {share: part / all}");

/* E.A stops, so that its share falls from a half to none. */
static double without_a(struct sim *sim, const struct sim_event *event)
{
	return event->attr.config == 1 ? 0 : 3 * rate(sim, event);
}

START_TEST(a_counters_formula_is_added_up_reading_by_reading)
{
	struct rig *rig = server();

	run(rig, shares);
	ck_assert_uint_eq(rig->sim->n_open, 12);
	ck_assert_uint_eq(collector_plan(rig->collector)->warnings.count, 0);
	assert_value(rig, "pmcd_system_share", 0.5);
	rig_run(rig, 0.5);
	rig_scrape(rig);
	assert_value(rig, "pmcd_system_part_total", 2.5 * 16000 / 2);
	rig->sim->rate = without_a;
	rig_run(rig, 1.5);
	assert_value(rig, "pmcd_system_part_total", 2.5 * 16000 / 2);
	assert_value(rig, "pmcd_system_rest_total", 2.5 * 16000 / 2 + 1.5 * 48000);
	assert_value(rig, "pmcd_system_share", 0);
	activity = 0;
	rig_run(rig, 1);
	assert_value(rig, "pmcd_system_part_total", 2.5 * 16000 / 2);
	ck_assert_uint_eq(rig_count(rig, "pmcd_system_share"), 0);
	rig_free(rig);
}
END_TEST

static double starve_second_part(UNUSED struct sim *sim, const struct sim_event *leader)
{
	return leader->attr.config == 1 ? 1 : 0;
}

START_TEST(a_counter_that_takes_turns_is_absent_while_a_part_starves)
{
	struct rig *rig = server();

	run(rig, SYSTEM("counters: {c: {formula: 'E.A * wide', take_turns: true}}, metrics: {m: c "
			"/ seconds}"));
	assert_value(rig, "pmcd_system_c_total", 2 * 4000 * 2.5);
	assert_value(rig, "pmcd_system_m", 4000 * 2.5);
	rig->sim->share = starve_second_part;
	rig_run(rig, 3);
	ck_assert_uint_eq(rig_count(rig, "pmcd_system_c_total") + rig_count(rig, "pmcd_system_m"),
			  0);
	assert_value(rig, "pmcd_event_available{group=\"g\",event=\"c\",reason=\"starved\"}", 0);
	rig->sim->share = NULL;
	rig_run(rig, 3);
	assert_value(rig, "pmcd_system_m", 4000 * 2.5);

	const struct plan_group *group =
		run(rig, SYSTEM("counters: {c: E.A * wide}, metrics: {m: c}"));
	ck_assert_int_eq(group->counts[0].reason, REASON_LIMIT);
	assert_absent(&group->metrics[0], "needs more counters");
	ck_assert_uint_eq(rig->sim->n_open, 0);
	rig_free(rig);
}
END_TEST

START_TEST(a_counter_adds_the_formulas_of_both_kinds_of_core)
{
	struct rig *rig = with_files(sim_new_hybrid(), "[]");

	run(rig, SYSTEM("when: '*', counters: {c: [{pmu: cpu_core, formula: 'max(a, b)', events: "
			"&e {a: r01, b: r02}},"
			"{formula: 'min(a, b)', events: *e}]}, metrics: {m: c / seconds}"));
	assert_value(rig, "pmcd_system_c_total", 2 * 8 * (2000 + 1000));
	assert_value(rig, "pmcd_system_m", 8 * (2000 + 1000));
	rig_free(rig);
}
END_TEST

START_TEST(a_counter_that_is_a_ratio_gets_a_warning)
{
	struct rig *rig = server();

	run(rig, SYSTEM("counters: {c: E.A / E.B}"));
	ck_assert_uint_eq(collector_plan(rig->collector)->warnings.count, 1);
	ck_assert_contains(collector_plan(rig->collector)->warnings.items[0],
			   "how often it is read");
	rig_free(rig);
}
END_TEST

/* The texts are those of Linux's files. */
START_TEST(units_become_base_units)
{
	static const struct {
		const char *scale_unit;
		const char *unit;
		double scale;
	} cases[] = {
		{"100%", "ratio", 1},
		{"1percent of slots", "ratio", 0.01},
		{"100%slots", "ratio", 1},
		{"1GHz", "hertz", 1e9},
		{"1ns", "seconds", 1e-9},
		{"1MB/s", "bytes_per_second", 1e6},
		{"6.1e-5MiB", "bytes", 64},
		{"3e-5MiB", "bytes", 32},
		{"9.765625e-4KB", "bytes", 1},
		{"1e3per_1k_instr", NULL, 1000},
		{"1MPKI", NULL, 1},
		{"", NULL, 1},
	};
	struct vendor_export export;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		vendor_export("tma_info_serialization _%_Tpause.x", cases[i].scale_unit, &export);
		ck_assert_pstr_eq(export.unit, cases[i].unit);
		ck_assert_double_eq(export.scale, cases[i].scale);
		ck_assert_str_eq(export.stem, "tma_info_serialization_percent_tpause_x");
	}
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("vendor-metrics");
	TCase *tests = tcase_create("vendor-metrics");

	tcase_add_test(tests, metrics_are_exported_in_base_units_and_share_their_events);
	tcase_add_test(tests, the_tree_and_its_thresholds_are_in_the_plan);
	tcase_add_test(tests, an_idle_target_has_no_value);
	tcase_add_test(tests, events_that_do_not_fit_take_turns_and_the_coverage_shows);
	tcase_add_test(tests, core_and_uncore_terms_meet_in_scope_system);
	tcase_add_test(tests, a_metric_of_a_whole_core_or_socket_is_absent_in_narrower_scopes);
	tcase_add_test(tests, a_metric_of_a_whole_core_or_socket_holds_in_that_scope);
	tcase_add_test(tests, a_faulty_metric_says_why_and_harms_no_other);
	tcase_add_test(tests, a_name_of_another_cpu_is_unavailable_and_a_typo_is_an_error);
	tcase_add_test(tests, the_users_directory_wins_and_a_reload_takes_its_changes);
	tcase_add_test(tests, a_vendors_name_yields_to_the_configs);
	tcase_add_test(tests, a_frequency_is_not_multiplied_by_the_cpus);
	tcase_add_test(tests, a_formula_that_lost_its_umask_gives_way_to_its_twin);
	tcase_add_test(tests, each_kind_of_core_has_its_own_formula);
	tcase_add_test(tests, a_users_formula_opens_only_the_branch_that_holds);
	tcase_add_test(tests, a_counters_formula_is_added_up_reading_by_reading);
	tcase_add_test(tests, a_counter_that_takes_turns_is_absent_while_a_part_starves);
	tcase_add_test(tests, a_counter_adds_the_formulas_of_both_kinds_of_core);
	tcase_add_test(tests, a_counter_that_is_a_ratio_gets_a_warning);
	tcase_add_test(tests, units_become_base_units);
	suite_add_tcase(suite, tests);
	return suite;
}
