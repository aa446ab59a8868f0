/* The cgroup scope on a simulated kernel, where it is always on the kernel back end. */
#include <math.h>

#include "daemon/collect/status.h"
#include "tests/unit/support/rig.h"
#include "tests/unit/support/sim-cgroups.h"
#include "tests/unit/support/suite.h"

#define GROUP(keys)                                                                             \
	"linger: 5s\ngroups:\n- {name: c, scope: cgroup, events: [cycles, instructions], " keys \
	"}\n"
#define TOP_LEVEL GROUP("cgroups: ['/*']")

/* Where `activity` is follow_placement(), a cgroup runs only on the CPUs given here. */
static struct {
	ino_t cgroup;
	int first_cpu;
	int last_cpu;
} placements[8];
static size_t n_placements;

static void place(ino_t cgroup, int first_cpu, int last_cpu)
{
	placements[n_placements++] = (__typeof__(placements[0])){cgroup, first_cpu, last_cpu};
}

static double follow_placement(UNUSED struct sim *sim, const struct sim_event *leader)
{
	for (size_t i = 0; i < n_placements; i++)
		if (placements[i].cgroup == leader->cgroup)
			return leader->cpu >= placements[i].first_cpu &&
			       leader->cpu <= placements[i].last_cpu;
	return leader->cgroup == 0;
}

static struct sim *new_host(const char *online, enum sim_cgroup_layout layout)
{
	struct sim *sim = sim_new_skylake(online);

	sim_mount_cgroups(sim, layout);
	return sim;
}

static double cycles(struct rig *rig, const char *path)
{
	return rig_value(rig, "pmcd_cgroup_cycles_total{cgroup=\"%s\"}", path);
}

static double cycles_in_a_second(struct rig *rig, const char *path)
{
	const double before = cycles(rig, path);

	rig_run(rig, 1);
	return cycles(rig, path) - before;
}

START_TEST(cgroups_are_summed_over_cpus_in_every_layout)
{
	struct sim *sim = new_host("0-3", _i);

	sim_add_cgroup(sim, "/system.slice/web.service");
	sim_add_cgroup(sim, "/system.slice/getty@1.service");
	sim_add_cgroup(sim, "/system.slice/run.mount");

	struct rig *rig = rig_new(
		sim, GROUP("cgroups: ['/system.slice/*.service'], exclude: ['/**/getty*']"));
	rig_run(rig, 2);
	ck_assert_uint_eq(rig_count(rig, "pmcd_cgroup_cycles_total"), 1);
	ck_assert_double_eq(cycles(rig, "/system.slice/web.service"), 8e9);
	ck_assert_double_eq(rig_value(rig, "pmcd_cgroup_ipc{cgroup=\"/system.slice/web.service\"}"),
			    2);
	ck_assert_double_eq(
		rig_value(rig,
			  "pmcd_cgroup_info{cgroup=\"/system.slice/web.service\",kind=\"service\","
			  "unit=\"web.service\",pod_uid=\"\",container_id=\"\",vm=\"\"}"),
		1);
	rig_free(rig);
}
END_TEST

#define ID "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"
#define KIND_POD                                 \
	"/kubelet.slice/kubelet-kubepods.slice/" \
	"kubelet-kubepods-pod6f1c2a34_0b7d_4e59_9a10_52c8d3e7f601.slice"

static const char *const fleet[] = {
	"/system.slice/ssh.service",
	"/system.slice/system-postgresql.slice/postgresql@15-main.service",
	"/user.slice/user-1000.slice/user@1000.service",
	"/user.slice/user-1000.slice/user@1000.service/app.slice/sync.service",
	(KIND_POD),
	"/kubepods/burstable/pod6f1c2a34-0b7d-4e59-9a10-52c8d3e7f601",
	(KIND_POD "/cri-containerd-" ID ".scope"),
	("/docker/" ID),
	"/qemu.slice/100.scope",
	"/machine.slice/systemd-vmspawn@a.service",
	"/init.scope",
};

static const struct {
	const char *config;
	const char *selected; /* a mark for each of the fleet */
} selections[] = {
	{GROUP("kinds: service"), "xxxx......."},
	{GROUP("kinds: [pod]"), "....xx....."},
	{GROUP("kinds: [container]"), "......xx..."},
	{GROUP("kinds: [vm]"), "........xx."},
	{GROUP("kinds: [pod, vm]"), "....xx..xx."},
	{GROUP("kinds: [service], cgroups: '/system.slice/**'"), "xx........."},
	{GROUP("kinds: [service], exclude: ['/user.slice/**', '/**/ssh*']"), ".x........."},
};

START_TEST(kinds_select_cgroups_wherever_they_lie)
{
	struct sim *sim = new_host("0", SIM_CGROUP_V2);
	char selected[ARRAY_SIZE(fleet) + 1] = "";
	size_t n_selected = 0;

	for (size_t i = 0; i < ARRAY_SIZE(fleet); i += 2)
		sim_add_cgroup(sim, "%s", fleet[i]);

	struct rig *rig = rig_new(sim, selections[_i].config);
	for (size_t i = 1; i < ARRAY_SIZE(fleet); i += 2)
		sim_add_cgroup(sim, "%s", fleet[i]);
	rig_run(rig, 2);
	for (size_t i = 0; i < ARRAY_SIZE(fleet); i++) {
		selected[i] = cycles(rig, fleet[i]) > 0 ? 'x' : '.';
		n_selected += selected[i] == 'x';
	}
	ck_assert_str_eq(selected, selections[_i].selected);
	ck_assert_uint_eq(rig_count(rig, "pmcd_cgroup_cycles_total"), n_selected);
	rig_free(rig);
}
END_TEST

START_TEST(groups_of_different_kinds_may_count_one_event_on_different_cpus)
{
	struct sim *sim = new_host("0-3", SIM_CGROUP_V2);

	sim_add_cgroup(sim, "/a.service");
	sim_add_cgroup(sim, "/qemu.slice/100.scope");

	struct rig *rig =
		rig_new(sim, GROUP("kinds: service, cpus: 0") "- {name: v, scope: cgroup, kinds: "
							      "vm, cpus: 1-3, events: cycles}\n");
	rig_run(rig, 1);
	ck_assert_double_eq(cycles_in_a_second(rig, "/a.service"), 1e9);
	ck_assert_double_eq(cycles_in_a_second(rig, "/qemu.slice/100.scope"), 3e9);
	rig_free(rig);
}
END_TEST

START_TEST(an_idle_cgroup_beside_a_busy_one_reads_zero_for_every_member)
{
	struct sim *sim = new_host("0-1", SIM_CGROUP_V2);

	sim->activity = follow_placement;
	place(sim_add_cgroup(sim, "/busy"), 0, 1);
	sim_add_cgroup(sim, "/idle");

	struct rig *rig = rig_new(sim, TOP_LEVEL);
	rig_run(rig, 3);
	ck_assert_uint_eq(sim_count_cgroup_events(sim, -1), 4 * 3); /* two events and the clock */
	for (size_t fd = 0; fd < sim->n_events; fd++) {
		const struct sim_event *event = sim->events[fd];

		if (event)
			ck_assert(event->cgroup == event->leader->cgroup &&
				  event->cpu == event->leader->cpu);
	}
	ck_assert_double_eq(cycles(rig, "/busy"), 6e9);
	ck_assert_double_eq(cycles(rig, "/idle"), 0);
	ck_assert_double_eq(rig_value(rig, "pmcd_cgroup_instructions_total{cgroup=\"/idle\"}"), 0);
	ck_assert(isnan(rig_value(rig, "pmcd_cgroup_ipc{cgroup=\"/idle\"}")));
	rig_free(rig);
}
END_TEST

START_TEST(busy_cgroups_on_separate_cpus_all_report_in_every_interval)
{
	static const char *const paths[] = {"/a", "/b", "/c", "/d"};
	struct sim *sim = new_host("0-7", SIM_CGROUP_V2);
	struct rig *rig = NULL;

	sim->activity = follow_placement;
	for (int i = 0; i < 4; i++) {
		if (i == 2)
			rig = rig_new(sim, TOP_LEVEL);
		place(sim_add_cgroup(sim, "%s", paths[i]), 2 * i, 2 * i + 1);
	}
	rig_run(rig, 1);
	for (int second = 1; second <= 4; second++) {
		rig_run(rig, 1);
		for (int i = 0; i < 4; i++) {
			ck_assert_double_eq(cycles(rig, paths[i]), 2e9 * (second + (i < 2)));
			ck_assert_double_eq(
				rig_value(rig, "pmcd_cgroup_ipc{cgroup=\"%s\"}", paths[i]), 2);
		}
		ck_assert_int_eq(collector_count_status(rig->collector, 0, 0).reason, REASON_NONE);
	}
	rig_free(rig);
}
END_TEST

START_TEST(series_grow_with_cgroups_and_not_with_cpus)
{
	static const char *const stems[] = {
		"cycles",         "instructions", "branches",     "branch_misses",
		"page_faults",    "minor_faults", "major_faults", "context_switches",
		"cpu_migrations", "cache_misses",
	};
	struct sim *sim = new_host("0-39", SIM_CGROUP_V2);
	size_t n_series = 0;

	for (int i = 0; i < 60; i++)
		sim_add_cgroup(sim, "/%d", i);

	struct rig *rig = rig_new(
		sim, "groups:\n- {name: c, scope: cgroup, cgroups: ['/*'], events: [cycles, "
		     "instructions, branches, branch-misses, page-faults, minor-faults, "
		     "major-faults, context-switches, cpu-migrations, cache-misses]}\n");
	rig_run(rig, 1);
	for (size_t i = 0; i < ARRAY_SIZE(stems); i++) {
		CLEANUP(buffer_release) struct buffer name = {0};

		buffer_printf(&name, "pmcd_cgroup_%s_total", stems[i]);
		n_series += rig_count(rig, buffer_text(&name));
	}
	ck_assert_uint_eq(n_series, 600);
	ck_assert_uint_eq(sim_count_cgroup_events(sim, -1), 60 * 40 * 11);
	rig_free(rig);
}
END_TEST

START_TEST(a_path_that_is_made_again_continues_its_total)
{
	struct sim *sim = new_host("0", SIM_CGROUP_V2);

	sim_add_cgroup(sim, "/a");

	struct rig *rig = rig_new(sim, TOP_LEVEL);
	rig_run(rig, 2.5);
	sim_remove_cgroup(sim, "/a");
	sim_add_cgroup(sim, "/a");
	rig_run(rig, 2.5);
	ck_assert_double_eq(cycles(rig, "/a"), 2.5e9 + 2e9);
	ck_assert_uint_eq(sim_count_cgroup_events(sim, -1), 3);
	rig_free(rig);
}
END_TEST

START_TEST(a_removed_cgroup_lingers_and_then_leaves_nothing)
{
	struct sim *sim = new_host("0-1", SIM_CGROUP_V2);
	struct rig *rig = rig_new(sim, TOP_LEVEL);

	rig_run(rig, 1);

	const size_t n_open = sim->n_open;
	const size_t n_series = rig->store.n_series;
	sim_add_cgroup(sim, "/a");
	rig_run(rig, 2);
	sim_remove_cgroup(sim, "/a");
	rig_run(rig, 2);
	ck_assert_double_eq(cycles(rig, "/a"), 2e9);
	ck_assert_uint_eq(sim->n_open, n_open);
	rig_run(rig, 6);
	ck_assert_uint_eq(rig->store.n_series, n_series);
	rig_free(rig);
}
END_TEST

START_TEST(totals_do_not_fall_when_a_cpu_goes_offline)
{
	struct sim *sim = new_host("0-3", SIM_CGROUP_V2);

	sim_add_cgroup(sim, "/a");

	struct rig *rig = rig_new(sim, TOP_LEVEL);
	rig_run(rig, 2);
	sim_set_online(sim, 3, false);
	for (int second = 0; second < 8; second++)
		ck_assert_double_eq(cycles_in_a_second(rig, "/a"), 3e9);
	ck_assert_uint_eq(sim_count_cgroup_events(sim, 3), 0);
	sim_set_online(sim, 3, true);
	rig_run(rig, 1);
	ck_assert_double_eq(cycles_in_a_second(rig, "/a"), 4e9);
	rig_free(rig);
}
END_TEST

/* With one member, nothing in the cgroup's own reading shows that its counter is dead. */
START_TEST(a_cpu_that_goes_off_and_on_between_samples_is_counted_again)
{
	struct sim *sim = new_host("0-1", SIM_CGROUP_V2);
	const ino_t cgroup = sim_add_cgroup(sim, "/a");

	sim->activity = follow_placement;

	struct rig *rig = rig_new(
		sim, "groups:\n- {name: c, scope: cgroup, cgroups: ['/*'], events: [cycles]}\n");
	rig_run(rig, 1.5);
	sim_set_online(sim, 1, false);
	sim_set_online(sim, 1, true);
	rig_run(rig, 0.5);
	place(cgroup, 1, 1);
	ck_assert_double_eq(cycles_in_a_second(rig, "/a"), 1e9);
	rig_free(rig);
}
END_TEST

START_TEST(nothing_is_opened_on_cpus_outside_the_group)
{
	struct sim *sim = new_host("0-3", SIM_CGROUP_V2);

	sim_add_cgroup(sim, "/a");
	if (_i == 1)
		sim_write(sim, "2-3\n", "sys/devices/system/cpu/isolated");

	struct rig *rig = rig_new(sim, _i == 1 ? TOP_LEVEL : GROUP("cgroups: ['/*'], cpus: 0-1"));
	rig_run(rig, 1);
	ck_assert_double_eq(cycles(rig, "/a"), 2e9);
	for (size_t fd = 0; fd < sim->n_events; fd++)
		ck_assert(!sim->events[fd] || sim->events[fd]->cpu < 2);
	rig_free(rig);
}
END_TEST

START_TEST(a_cgroup_confined_to_other_cpus_is_absent)
{
	struct sim *sim = new_host("0-3", _i);

	sim_add_cgroup(sim, "/away/child");
	sim_add_cgroup(sim, "/partly");
	sim_confine_cgroup(sim, "/away", "2-3\n");
	sim_confine_cgroup(sim, "/partly", "1-2\n");
	if (_i != SIM_CGROUP_V2)
		sim_confine_cgroup(sim, "/away/child", "3\n");

	struct rig *rig = rig_new(sim, GROUP("cgroups: ['/*', '/*/*'], cpus: 0-1"));
	rig_run(rig, 1);
	ck_assert_uint_eq(rig_count(rig, "pmcd_cgroup_cycles_total"), 1);
	ck_assert_double_gt(cycles(rig, "/partly"), 0);

	sim_confine_cgroup(sim, "/away", "0-3\n");
	sim_confine_cgroup(sim, "/partly", "3\n");
	rig_run(rig, 8);
	ck_assert_double_gt(cycles(rig, "/away"), 0);
	ck_assert(isnan(cycles(rig, "/partly")));
	rig_free(rig);
}
END_TEST

START_TEST(both_kinds_of_core_add_up)
{
	struct sim *sim = sim_new_hybrid();

	sim_mount_cgroups(sim, SIM_CGROUP_V2);
	sim->activity = follow_placement;
	place(sim_add_cgroup(sim, "/a"), 7, 8);

	struct rig *rig = rig_new(sim, TOP_LEVEL);
	rig_run(rig, 1);
	ck_assert_double_eq(cycles(rig, "/a"), 2e9);
	ck_assert_uint_eq(sim_count_cgroup_events(sim, -1), 16 * 3);
	rig_free(rig);
}
END_TEST

START_TEST(a_steady_host_needs_no_opens)
{
	struct sim *sim = new_host("0-1", SIM_CGROUP_V2);

	sim_add_cgroup(sim, "/a");
	sim_add_cgroup(sim, "/b");

	struct rig *rig = rig_new(sim, GROUP("cgroups: ['/*'], max_targets: 1"));
	rig_run(rig, 1);

	const unsigned long n_opens = sim->n_opens;
	rig_run(rig, 20);
	ck_assert_uint_eq(sim->n_opens, n_opens);
	rig_free(rig);
}
END_TEST

START_TEST(a_cgroup_past_max_targets_waits_for_room)
{
	struct sim *sim = new_host("0-1", SIM_CGROUP_V2);

	sim_add_cgroup(sim, "/a");
	sim_add_cgroup(sim, "/b");

	struct rig *rig = rig_new(sim, GROUP("cgroups: ['/*'], max_targets: 1"));
	rig_run(rig, 3);
	ck_assert(isnan(cycles(rig, "/b")));
	ck_assert_double_eq(rig_value(rig, "pmcd_targets_dropped{group=\"c\"}"), 1);
	sim_remove_cgroup(sim, "/a");
	rig_run(rig, 8);
	ck_assert_double_eq(cycles_in_a_second(rig, "/b"), 2e9);
	rig_free(rig);
}
END_TEST

static double half_the_time(UNUSED struct sim *sim, UNUSED const struct sim_event *leader)
{
	return 0.5;
}

START_TEST(an_enabled_time_that_arrives_late_is_not_scaled_twice)
{
	const uint64_t late = 900 * NSEC_PER_MSEC;
	struct sim *sim = new_host("0", SIM_CGROUP_V2);

	sim_add_cgroup(sim, "/a");
	sim->share = half_the_time;

	struct rig *rig = rig_new(sim, TOP_LEVEL);
	struct sim_event *leader = NULL;
	for (size_t fd = 0; fd < sim->n_events; fd++)
		if (sim->events[fd] && sim->events[fd]->cgroup)
			leader = sim->events[fd]->leader;
	ck_assert_ptr_nonnull(leader);
	rig_run(rig, 1.95);
	leader->enabled -= late;
	rig_run(rig, 0.1);
	leader->enabled += late;
	rig_run(rig, 0.95);
	ck_assert_double_eq_tol(cycles(rig, "/a"), 3e9, 1e3);
	rig_free(rig);
}
END_TEST

START_TEST(auto_says_why_it_took_the_kernel_back_end)
{
	struct rig *rig = rig_new(new_host("0", SIM_CGROUP_V2), TOP_LEVEL);

	ck_assert_contains(collector_group_note(rig->collector, 0), "back end kernel");
	ck_assert_contains(collector_group_note(rig->collector, 0), "as bpf cannot be used");
	rig_free(rig);
}
END_TEST

START_TEST(a_group_that_insists_on_bpf_is_unavailable_without_it)
{
	struct sim *sim = new_host("0", SIM_CGROUP_V2);

	sim_add_cgroup(sim, "/a");

	struct rig *rig = rig_new(sim, GROUP("cgroups: ['/*'], backend: bpf"));
	rig_run(rig, 1);
	ck_assert(isnan(cycles(rig, "/a")));
	ck_assert_int_eq(collector_count_status(rig->collector, 0, 0).reason, REASON_UNSUPPORTED);
	ck_assert_contains(collector_count_status(rig->collector, 0, 0).detail, "backend: auto");
	rig_free(rig);
}
END_TEST

START_TEST(a_host_without_cgroups_says_so)
{
	struct rig *rig = rig_new(sim_new_skylake("0"), TOP_LEVEL);

	ck_assert_int_eq(collector_count_status(rig->collector, 0, 0).reason, REASON_UNSUPPORTED);
	ck_assert_contains(collector_count_status(rig->collector, 0, 0).detail, "cgroup2");
	rig_free(rig);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("cgroup scope");
	TCase *tests = tcase_create("cgroup scope");

	tcase_add_loop_test(tests, cgroups_are_summed_over_cpus_in_every_layout, 0, 3);
	tcase_add_loop_test(tests, kinds_select_cgroups_wherever_they_lie, 0,
			    ARRAY_SIZE(selections));
	tcase_add_test(tests, groups_of_different_kinds_may_count_one_event_on_different_cpus);
	tcase_add_test(tests, an_idle_cgroup_beside_a_busy_one_reads_zero_for_every_member);
	tcase_add_test(tests, busy_cgroups_on_separate_cpus_all_report_in_every_interval);
	tcase_add_test(tests, series_grow_with_cgroups_and_not_with_cpus);
	tcase_add_test(tests, a_path_that_is_made_again_continues_its_total);
	tcase_add_test(tests, a_removed_cgroup_lingers_and_then_leaves_nothing);
	tcase_add_test(tests, totals_do_not_fall_when_a_cpu_goes_offline);
	tcase_add_test(tests, a_cpu_that_goes_off_and_on_between_samples_is_counted_again);
	tcase_add_loop_test(tests, nothing_is_opened_on_cpus_outside_the_group, 0, 2);
	tcase_add_loop_test(tests, a_cgroup_confined_to_other_cpus_is_absent, 0, 3);
	tcase_add_test(tests, both_kinds_of_core_add_up);
	tcase_add_test(tests, a_steady_host_needs_no_opens);
	tcase_add_test(tests, a_cgroup_past_max_targets_waits_for_room);
	tcase_add_test(tests, an_enabled_time_that_arrives_late_is_not_scaled_twice);
	tcase_add_test(tests, auto_says_why_it_took_the_kernel_back_end);
	tcase_add_test(tests, a_group_that_insists_on_bpf_is_unavailable_without_it);
	tcase_add_test(tests, a_host_without_cgroups_says_so);
	suite_add_tcase(suite, tests);
	return suite;
}
