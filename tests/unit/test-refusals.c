/* What the daemon does and says when the kernel will not count something. */
#include <errno.h>

#include "daemon/collect/status.h"
#include "tests/unit/support/rig.h"
#include "tests/unit/support/suite.h"

static const char ipc_and_faults[] =
	"groups: [{name: g, events: [cycles, instructions, page-faults]}]";

static int given_code;

static int refuse_all(UNUSED struct sim *sim, UNUSED const struct sim_event *event)
{
	return given_code;
}

static const struct {
	int code;
	enum reason reason;
	const char *remedy;
} refusals[] = {
	{-EACCES, REASON_PERMISSION, "grant CAP_PERFMON"},
	{-EPERM, REASON_PERMISSION, "SystemCallFilter"},
	{-ENOENT, REASON_UNSUPPORTED, "pmcd list"},
	{-ENOSYS, REASON_NO_PMU, "CONFIG_PERF_EVENTS"},
	{-EMFILE, REASON_LIMIT, "LimitNOFILE"},
	{-EINVAL, REASON_UNSUPPORTED, "pmcd encode"},
	{-EOPNOTSUPP, REASON_UNSUPPORTED, "drop the modifier"},
	{-EBUSY, REASON_LIMIT, "exclusively"},
};

START_TEST(each_errno_has_its_own_message_with_event_cpu_and_remedy)
{
	struct sim *sim = sim_new_skylake("3");

	sim->capabilities = 0;
	sim->refuse = refuse_all;
	given_code = refusals[_i].code;

	struct rig *rig = rig_new(sim, "groups: [{name: g, events: [instructions]}]");
	const struct availability status = collector_count_status(rig->collector, 0, 0);
	ck_assert_int_eq(status.reason, refusals[_i].reason);
	ck_assert_contains(status.detail, "instructions on CPU 3");
	ck_assert_contains(status.detail, refusals[_i].remedy);
	rig_run(rig, 2);
	ck_assert_uint_eq(rig_count(rig, "pmcd_cpu_instructions_total"), 0);
	rig_free(rig);
}
END_TEST

static int refuse_one_mode_alone(UNUSED struct sim *sim, const struct sim_event *event)
{
	return event->attr.exclude_kernel || sim_is_cycles(event) ? -EINVAL : 0;
}

START_TEST(a_refused_mode_is_named_as_the_cause_and_never_dropped)
{
	struct sim *sim = sim_new_skylake("0");

	sim->refuse = refuse_one_mode_alone;

	struct rig *rig = rig_new(sim, "groups: {name: g, events: [instructions:u, cycles:u]}");
	ck_assert_contains(collector_count_status(rig->collector, 0, 0).detail,
			   "drop the modifier");
	ck_assert_contains(collector_count_status(rig->collector, 0, 1).detail, "rejects its code");
	ck_assert_uint_eq(sim->n_open, 0);
	rig_free(rig);
}
END_TEST

START_TEST(a_paranoid_level_that_ignores_the_capability_names_the_patch)
{
	struct sim *sim = sim_new("0");

	sim_write(sim, "4\n", "proc/sys/kernel/perf_event_paranoid");
	sim->capabilities = UINT64_C(1) << 38;
	sim->refuse = refuse_all;
	given_code = -EACCES;

	struct rig *rig = rig_new(sim, "groups: [{name: g, events: [page-faults]}]");
	const char *detail = collector_count_status(rig->collector, 0, 0).detail;
	ck_assert_contains(detail, "perf_event_paranoid is 4, and pmcd holds CAP_PERFMON");
	ck_assert_contains(detail, "kernel patch of Debian and Ubuntu");
	rig_free(rig);
}
END_TEST

START_TEST(without_a_pmu_software_events_flow_and_ipc_is_absent)
{
	rig_capture_log();

	struct rig *rig = rig_new(sim_new("0-1"), ipc_and_faults);
	rig_run(rig, 2);
	ck_assert_double_eq(rig_value(rig, "pmcd_cpu_page_faults_total{cpu=\"1\"}"), 2000);
	ck_assert_uint_eq(rig_count(rig, "pmcd_cpu_ipc") + rig_count(rig, "pmcd_cpu_cycles_total"),
			  0);
	ck_assert_double_eq(
		rig_value(rig,
			  "pmcd_event_available{group=\"g\",event=\"cycles\",reason=\"no_pmu\"}"),
		0);
	ck_assert_double_eq(
		rig_value(rig,
			  "pmcd_metric_available{group=\"g\",metric=\"ipc\",reason=\"no_pmu\"}"),
		0);
	ck_assert_uint_eq(rig_count_logged("cycles is unavailable (no_pmu)"), 1);
	rig_free(rig);
}
END_TEST

START_TEST(with_no_hardware_event_in_the_config_none_is_opened)
{
	struct rig *rig =
		rig_new(sim_new_skylake("0-1"), "groups: [{name: g, events: [cs, faults]}]");

	rig_run(rig, 2);
	ck_assert_uint_eq(rig->sim->n_hardware_opens, 0);
	rig_free(rig);
}
END_TEST

static int refuse_major_faults(UNUSED struct sim *sim, const struct sim_event *event)
{
	return event->attr.config == PERF_COUNT_SW_PAGE_FAULTS_MAJ ? -ENOENT : 0;
}

START_TEST(one_unsupported_event_among_five_is_named_once_and_four_are_served)
{
	struct sim *sim = sim_new("0-3");

	sim->refuse = refuse_major_faults;
	rig_capture_log();

	struct rig *rig = rig_new(
		sim,
		"groups: [{name: g, events: [cs, faults, major-faults, migrations, cpu-clock]}]");
	rig_run(rig, 100);
	ck_assert_uint_eq(rig->sim->n_open, 4 * 4);
	ck_assert_uint_eq(rig_count(rig, "pmcd_cpu_cpu_migrations_total"), 4);
	ck_assert_uint_eq(rig_count_logged("major-faults is unavailable"), 1);
	ck_assert_double_eq(rig_value(rig,
				      "pmcd_event_available{group=\"g\",event=\"major-faults\","
				      "reason=\"unsupported\"}"),
			    0);
	rig_free(rig);
}
END_TEST

static int refuse_as_a_member(struct sim *sim, const struct sim_event *event)
{
	return event->leader != event ? refuse_major_faults(sim, event) : 0;
}

START_TEST(a_half_built_group_is_closed_and_its_neighbours_count)
{
	struct sim *sim = sim_new("0");

	sim->refuse = refuse_as_a_member;

	struct rig *rig = rig_new(sim, "groups: [{name: a, events: [cs]},"
				       " {name: b, events: [minor-faults, major-faults]},"
				       " {name: c, events: [faults]}]");
	rig_run(rig, 3);
	ck_assert_uint_eq(rig->sim->n_open, 2);
	ck_assert_double_eq(rig_value(rig, "pmcd_cpu_context_switches_total{cpu=\"0\"}"), 3000);
	ck_assert_double_eq(rig_value(rig, "pmcd_cpu_page_faults_total{cpu=\"0\"}"), 3000);
	ck_assert_uint_eq(rig_count(rig, "pmcd_cpu_minor_faults_total"), 0);
	ck_assert_contains(collector_count_status(rig->collector, 1, 0).detail, "major-faults");
	rig_free(rig);
}
END_TEST

static int refuse_raw_codes(UNUSED struct sim *sim, const struct sim_event *event)
{
	return event->attr.type == PERF_TYPE_RAW ? -EINVAL : 0;
}

START_TEST(the_fallback_steps_down_when_the_kernel_refuses_an_encoding)
{
	struct sim *sim = sim_new_skylake("0");

	sim->refuse = refuse_raw_codes;

	struct rig *rig = rig_new(sim, ipc_and_faults);
	rig_run(rig, 1);
	ck_assert_double_eq(rig_value(rig, "pmcd_cpu_ipc{cpu=\"0\"}"), 2);
	ck_assert_double_eq(rig_value(rig,
				      "pmcd_event_info{group=\"g\",event=\"cycles\",part=\"0\","
				      "via=\"generic\",pmu=\"cpu\",config=\"0x0\"}"),
			    1);
	rig_free(rig);
}
END_TEST

static int amd_without_bus_cycles(UNUSED struct sim *sim, const struct sim_event *event)
{
	const uint64_t config = event->attr.config;

	if (event->attr.type == PERF_TYPE_RAW)
		ck_assert_msg(config == 0x76 || config == 0xc0, "Intel code %#llx",
			      event->attr.config);
	return event->attr.type == PERF_TYPE_HARDWARE && config > PERF_COUNT_HW_INSTRUCTIONS
		       ? -ENOENT
		       : 0;
}

START_TEST(amd_serves_what_it_takes_and_never_gets_an_intel_code)
{
	struct sim *sim = sim_new_zen("0");

	sim->refuse = amd_without_bus_cycles;

	struct rig *rig = rig_new(
		sim, "groups: [{name: g, events: [cycles, instructions, bus-cycles, ref-cycles]}]");
	rig_run(rig, 1);
	ck_assert_double_eq(rig_value(rig, "pmcd_cpu_ipc{cpu=\"0\"}"), 2);
	ck_assert_uint_eq(rig->sim->n_open, 2);
	rig_free(rig);
}
END_TEST

START_TEST(the_descriptor_limit_is_stated_with_the_need_and_leaves_room_for_http)
{
	CLEANUP(buffer_release) struct buffer yaml = {0};
	struct sim *sim = sim_new_skylake("0-63");

	buffer_puts(&yaml, "groups: [{name: g, events: [");
	for (int i = 1; i <= 24; i++)
		buffer_printf(&yaml, "r%02xa1, ", i);
	buffer_puts(&yaml, "]}]");
	sim->kernel.descriptor_limit = 1024;

	struct rig *rig = rig_new(sim, buffer_text(&yaml));
	rig_run(rig, 10);
	ck_assert_uint_le(sim->n_open, 1024 - 320);
	ck_assert_int_eq(collector_count_status(rig->collector, 0, 0).reason, REASON_LIMIT);
	ck_assert_contains(collector_count_status(rig->collector, 0, 0).detail,
			   "needs 1888 descriptors");
	ck_assert_double_eq(rig_value(rig, "pmcd_cpu_r01a1_total{cpu=\"0\"}"), 10000);

	sim->kernel.descriptor_limit = 4096;
	rig_run(rig, 32);
	ck_assert_uint_eq(rig_count(rig, "pmcd_cpu_r18a1_total"), 64);
	ck_assert_int_eq(collector_count_status(rig->collector, 0, 0).reason, REASON_NONE);
	rig_free(rig);
}
END_TEST

START_TEST(a_required_group_that_cannot_count_is_an_error)
{
	struct rig *rig = rig_new(sim_new("0-7"), NULL);

	ck_assert_int_eq(rig_load(rig, "groups: [{name: g, required: true, events: [cycles]}]"),
			 -ENODEV);
	ck_assert_contains(rig->error.text, "no_pmu");
	rig->sim->kernel.descriptor_limit = 9;
	ck_assert_int_eq(rig_load(rig, "groups: [{name: g, required: true, events: [cs]}]"),
			 -ENODEV);
	ck_assert_contains(rig->error.text, "descriptors");
	rig_free(rig);
}
END_TEST

START_TEST(targets_past_a_limit_are_dropped_counted_and_logged_once)
{
	static const char *const configs[] = {
		"groups: [{name: g, max_targets: 3, events: [cs]}]",
		"max_series: 10\ngroups: [{name: g, events: [cs]}]",
	};

	rig_capture_log();

	struct rig *rig = rig_new(sim_new("0-7"), configs[_i]);
	rig_run(rig, 100);
	ck_assert_uint_eq(rig_count(rig, "pmcd_cpu_context_switches_total"), 3);
	ck_assert_double_eq(rig_value(rig, "pmcd_targets_dropped{group=\"g\"}"), 5);
	ck_assert_uint_eq(rig_count_logged(_i == 0 ? "max_targets of 3" : "max_series of 10"), 1);
	rig_free(rig);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("refusals");
	TCase *tests = tcase_create("refusals");

	tcase_add_loop_test(tests, each_errno_has_its_own_message_with_event_cpu_and_remedy, 0,
			    ARRAY_SIZE(refusals));
	tcase_add_test(tests, a_refused_mode_is_named_as_the_cause_and_never_dropped);
	tcase_add_test(tests, a_paranoid_level_that_ignores_the_capability_names_the_patch);
	tcase_add_test(tests, without_a_pmu_software_events_flow_and_ipc_is_absent);
	tcase_add_test(tests, with_no_hardware_event_in_the_config_none_is_opened);
	tcase_add_test(tests, one_unsupported_event_among_five_is_named_once_and_four_are_served);
	tcase_add_test(tests, a_half_built_group_is_closed_and_its_neighbours_count);
	tcase_add_test(tests, the_fallback_steps_down_when_the_kernel_refuses_an_encoding);
	tcase_add_test(tests, amd_serves_what_it_takes_and_never_gets_an_intel_code);
	tcase_add_test(tests,
		       the_descriptor_limit_is_stated_with_the_need_and_leaves_room_for_http);
	tcase_add_test(tests, a_required_group_that_cannot_count_is_an_error);
	tcase_add_loop_test(tests, targets_past_a_limit_are_dropped_counted_and_logged_once, 0, 2);
	suite_add_tcase(suite, tests);
	return suite;
}
