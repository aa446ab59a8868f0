/* The uncore scope, on sysfs trees of the simulated kernel. */
#include <errno.h>

#include "daemon/collect/status.h"
#include "tests/unit/support/rig.h"
#include "tests/unit/support/suite.h"

#define EVENT "sys/bus/event_source/devices/%s/events/%s%s"
#define READ "pmcd_uncore_imc_cas_count_read_bytes_total"
#define IMC(socket) "{pmu=\"uncore_imc\",socket=\"" #socket "\"}"

static const char reads[] =
	"groups: [{name: g, scope: uncore, events: [uncore_imc/cas_count_read/]}]";

static void add_event(struct sim *sim, const char *pmu, const char *name, const char *terms,
		      const char *scale, const char *unit)
{
	sim_write(sim, terms, EVENT, pmu, name, "");
	if (scale)
		sim_write(sim, scale, EVENT, pmu, name, ".scale");
	if (unit)
		sim_write(sim, unit, EVENT, pmu, name, ".unit");
}

/* As the real drivers do. */
static int refuse_exclude_bits(UNUSED struct sim *sim, const struct sim_event *event)
{
	const struct perf_event_attr *attr = &event->attr;
	const bool excludes = attr->exclude_user || attr->exclude_kernel || attr->exclude_hv ||
			      attr->exclude_idle || attr->exclude_host || attr->exclude_guest;

	return excludes || event->pid != -1 ? -EINVAL : 0;
}

static void add_power(struct sim *sim, const char *cpumask)
{
	sim_add_pmu(sim, "power", 30, "cpumask", cpumask);
	add_event(sim, "power", "energy-pkg", "event=0x02\n", "2.3283064365386962890625e-10\n",
		  "Joules\n");
}

static struct sim *two_socket_skylake(void)
{
	struct sim *sim = sim_new_skylake("0-55");

	for (int cpu = 28; cpu < 56; cpu++)
		sim_place_cpu(sim, cpu, 1);
	for (unsigned i = 0; i < 2; i++) {
		const char *name = i == 0 ? "uncore_imc_0" : "uncore_imc_1";

		sim_add_pmu(sim, name, 20 + i, "cpumask", "0,28\n");
		add_event(sim, name, "cas_count_read", "event=0x04,umask=0x03\n",
			  "6.103515625e-5\n", "MiB\n");
		add_event(sim, name, "cas_count_write", "event=0x04,umask=0x0c\n",
			  "6.103515625e-5\n", "MiB\n");
	}
	add_power(sim, "0,28\n");
	sim->refuse = refuse_exclude_bits;
	return sim;
}

START_TEST(units_are_opened_on_their_cpumask_and_summed_by_socket_in_bytes)
{
	struct rig *rig = rig_new(two_socket_skylake(), reads);

	rig_run(rig, 1);
	ck_assert_uint_eq(rig->sim->n_open, 4);
	ck_assert_ptr_nonnull(sim_find(rig->sim, 21, 0x0304, 28));
	ck_assert_double_eq(rig_value(rig, READ IMC(0)), 2 * 1000 * 64);
	ck_assert_double_eq(rig_value(rig, READ IMC(1)), 2 * 1000 * 64);
	rig_free(rig);
}
END_TEST

START_TEST(the_memory_and_power_presets_give_bytes_and_joules)
{
	struct rig *rig =
		rig_new(two_socket_skylake(), "groups: [{preset: memory}, {preset: power}]");

	rig_run(rig, 1);
	ck_assert_double_eq(rig_value(rig, "pmcd_uncore_memory_write_bytes_total" IMC(1)), 128000);
	ck_assert_double_eq(
		rig_value(rig,
			  "pmcd_uncore_package_energy_joules_total{pmu=\"power\",socket=\"1\"}"),
		1000 * 0x1p-32);
	ck_assert_uint_eq(rig_count(rig, "pmcd_uncore_dram_energy_joules_total"), 0);
	rig_free(rig);
}
END_TEST

static int refuse_one_unit(UNUSED struct sim *sim, const struct sim_event *event)
{
	return event->attr.type == 21 && event->cpu == 28 ? -EINVAL : 0;
}

START_TEST(a_socket_that_lacks_a_unit_is_absent)
{
	struct sim *sim = two_socket_skylake();

	sim->refuse = refuse_one_unit;

	struct rig *rig = rig_new(sim, reads);
	rig_run(rig, 3);
	ck_assert_double_eq(rig_value(rig, READ IMC(0)), 3 * 128000);
	ck_assert_double_nan(rig_value(rig, READ IMC(1)));
	rig_free(rig);
}
END_TEST

START_TEST(counting_follows_a_cpumask_that_hotplug_moves)
{
	struct rig *rig = rig_new(two_socket_skylake(), reads);

	rig_run(rig, 1);
	sim_set_online(rig->sim, 28, false);
	sim_write(rig->sim, "0,29\n", "sys/bus/event_source/devices/uncore_imc_0/cpumask");
	sim_write(rig->sim, "0,29\n", "sys/bus/event_source/devices/uncore_imc_1/cpumask");
	rig_run(rig, 3);
	ck_assert_uint_eq(rig->sim->n_open, 4);
	ck_assert_double_eq(rig_value(rig, READ IMC(1)), 3 * 128000);
	rig_free(rig);
}
END_TEST

START_TEST(a_mask_of_four_cpus_means_four_and_a_scale_multiplies)
{
	struct sim *sim = sim_new_zen("0-7");

	sim_add_pmu(sim, "amd_l3", 12, "cpumask", "0-3\n");
	add_event(sim, "amd_l3", "lookups", "event=0x04\n", "4\n", NULL);

	struct rig *rig =
		rig_new(sim, "groups: [{name: g, scope: uncore, events: [amd_l3/lookups/]}]");
	rig_run(rig, 1);
	ck_assert_uint_eq(sim->n_open, 4);
	ck_assert_double_eq(
		rig_value(rig, "pmcd_uncore_amd_l3_lookups_total{pmu=\"amd_l3\",socket=\"0\"}"),
		4 * 4000);
	rig_free(rig);
}
END_TEST

START_TEST(a_pmu_without_a_cpumask_counts_on_every_cpu_unless_per_package)
{
	struct sim *sim = two_socket_skylake();

	sim_add_pmu(sim, "msr", 9, NULL, NULL);
	add_event(sim, "msr", "tsc", "event=0x00\n", NULL, NULL);
	add_event(sim, "msr", "once", "event=0x01\n", NULL, NULL);
	sim_write(sim, "1\n", EVENT, "msr", "once", ".per-pkg");

	struct rig *rig =
		rig_new(sim, "groups: [{name: g, scope: uncore, events: [msr/tsc/, msr/once/]}]");
	rig_run(rig, 1);
	ck_assert_double_eq(rig_value(rig, "pmcd_uncore_msr_tsc_total{pmu=\"msr\",socket=\"1\"}"),
			    28000);
	ck_assert_double_eq(rig_value(rig, "pmcd_uncore_msr_once_total{pmu=\"msr\",socket=\"1\"}"),
			    1000);
	rig_free(rig);
}
END_TEST

static double stand_still(UNUSED struct sim *sim, UNUSED const struct sim_event *event)
{
	return 0;
}

START_TEST(a_snapshot_is_a_gauge_that_may_fall)
{
	struct sim *sim = two_socket_skylake();

	for (int i = 0; i < 2; i++) {
		const char *name = i == 0 ? "uncore_imc_0" : "uncore_imc_1";

		add_event(sim, name, "depth", "event=0x80\n", "2\n", NULL);
		sim_write(sim, "1\n", EVENT, name, "depth", ".snapshot");
	}
	sim->rate = stand_still;

	struct rig *rig =
		rig_new(sim, "groups: [{name: g, scope: uncore, events: [uncore_imc/depth/]}]");
	sim_find(sim, 20, 0x80, 0)->value = 50;
	sim_find(sim, 21, 0x80, 0)->value = 7;
	rig_run(rig, 1);
	ck_assert_double_eq(rig_value(rig, "pmcd_uncore_imc_depth" IMC(0)), 114);
	sim_find(sim, 20, 0x80, 0)->value = 3;
	rig_run(rig, 1);
	ck_assert_double_eq(rig_value(rig, "pmcd_uncore_imc_depth" IMC(0)), 20);
	rig_free(rig);
}
END_TEST

START_TEST(nehalem_fits_eight_uncore_events_and_its_clock_in_one_part)
{
	struct sim *sim = sim_new_skylake("0-3");

	sim_set_model(sim, "GenuineIntel", 6, 0x1a);
	sim_set_counters(sim, 3, 4, 3);
	sim_add_pmu(sim, "uncore", 8, "cpumask", "0\n");
	sim->refuse = refuse_exclude_bits;

	struct rig *rig =
		rig_new(sim, "groups: [{name: g, scope: uncore, events: [unc_clk_unhalted,"
			     " unc_llc_hits.read, unc_llc_hits.write, unc_llc_hits.probe,"
			     " unc_llc_hits.any, unc_llc_miss.read, unc_llc_miss.write,"
			     " unc_llc_miss.probe, unc_llc_miss.any, unc_llc_lines_in.any]}]");
	const struct plan_group *group = &collector_plan(rig->collector)->groups[0];
	rig_run(rig, 1);
	ck_assert_uint_eq(group->n_parts, 2);
	ck_assert_uint_eq(group->parts[0].n_members, 9);
	ck_assert_ptr_nonnull(sim_find(sim, 8, 0xff, 0));
	ck_assert_double_eq(
		rig_value(rig, "pmcd_uncore_unc_llc_miss_any_total{pmu=\"uncore\",socket=\"0\"}"),
		1000);
	rig_free(rig);
}
END_TEST

START_TEST(an_event_in_the_wrong_scope_says_where_it_belongs)
{
	struct sim *sim = sim_new_hybrid();

	add_power(sim, "0\n");

	struct rig *rig =
		rig_new(sim, "groups: [{name: a, events: [power/energy-pkg/]},"
			     " {name: b, scope: uncore, events: [cycles, power/energy-pkg/]}]");
	rig_run(rig, 1);
	ck_assert_contains(collector_count_status(rig->collector, 0, 0).detail, "scope: uncore");
	ck_assert_contains(collector_count_status(rig->collector, 1, 0).detail, "no uncore event");
	ck_assert_uint_eq(sim->n_open, 1);
	ck_assert_uint_eq(rig_count(rig, "pmcd_uncore_power_energy_pkg_joules_total"), 1);
	rig_free(rig);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("uncore");
	TCase *tests = tcase_create("uncore");

	tcase_add_test(tests, units_are_opened_on_their_cpumask_and_summed_by_socket_in_bytes);
	tcase_add_test(tests, the_memory_and_power_presets_give_bytes_and_joules);
	tcase_add_test(tests, a_socket_that_lacks_a_unit_is_absent);
	tcase_add_test(tests, counting_follows_a_cpumask_that_hotplug_moves);
	tcase_add_test(tests, a_mask_of_four_cpus_means_four_and_a_scale_multiplies);
	tcase_add_test(tests, a_pmu_without_a_cpumask_counts_on_every_cpu_unless_per_package);
	tcase_add_test(tests, a_snapshot_is_a_gauge_that_may_fall);
	tcase_add_test(tests, nehalem_fits_eight_uncore_events_and_its_clock_in_one_part);
	tcase_add_test(tests, an_event_in_the_wrong_scope_says_where_it_belongs);
	suite_add_tcase(suite, tests);
	return suite;
}
