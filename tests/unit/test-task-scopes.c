#include "daemon/collect/status.h"
#include "tests/unit/support/task-rig.h"

#define DB "match: [{comm: db}]"
#define DB_BY_PID "match: [{name: db, pid: 10}]"

#define assert_thread(tid, name, seconds)                                                        \
	assert_value(rig, seconds,                                                               \
		     THREAD_SECONDS "{process=\"db\",pid=\"10\",tid=\"%d\",thread=\"%s\"}", tid, \
		     name)
#define assert_pool(name, seconds) \
	assert_value(rig, seconds, POOL_SECONDS "{process=\"db\",pool=\"%s\"}", name)

static struct sim *sim;
static struct sim_tasks *tasks;
static struct rig *rig;
static pid_t next_tid;

static void start(struct sim *machine)
{
	sim = machine;
	tasks = sim_start_tasks(sim);
	rig = rig_new(sim, NULL);
	SPAWN(sim, 10, "db");
	next_tid = 100;
}

static void set_up(void)
{
	start(sim_new_skylake("0-1"));
}

static void tear_down(void)
{
	rig_free(rig);
}

static void load(const char *yaml)
{
	ck_assert_msg(rig_load(rig, yaml) == 0, "%s", rig->error.text);
}

static int refuse_cpu_wide(UNUSED struct sim *unused, const struct sim_event *event)
{
	return event->cpu >= 0 ? -EACCES : 0;
}

START_TEST(an_idle_leader_three_busy_threads_and_a_later_one_are_each_counted_once)
{
	sim_set_busy(sim, 10, 0);
	for (pid_t tid = 11; tid <= 13; tid++)
		sim_spawn_thread(sim, 10, tid, "worker");
	load("groups:\n"
	     "- {name: p, scope: process, events: [task-clock], " DB "}\n"
	     "- {name: t, scope: thread, events: [task-clock], " DB "}\n");
	rig_run(rig, 2);
	sim_spawn_thread(sim, 12, 14, "late");
	rig_run(rig, 3);
	assert_process(rig, "db", 3 * 5 + 3);
	assert_thread(10, "db", 0);
	assert_thread(12, "worker", 5);
	assert_thread(14, "late", 2);
}
END_TEST

START_TEST(all_members_of_a_group_are_opened_on_one_task_with_the_same_flags)
{
	size_t members = 0;

	load("groups: [{name: g, scope: process, events: [cycles, instructions], " DB "}]");
	for (size_t fd = 0; fd < sim->n_events; fd++) {
		const struct sim_event *event = sim->events[fd];

		if (!event || event->attr.comm)
			continue;
		members++;
		ck_assert(event->pid == 10 && event->cpu == -1);
		ck_assert(event->attr.inherit && attr_flags(&event->attr).remove_on_exec);
	}
	ck_assert_uint_eq(members, 2);
	rig_run(rig, 2);
	assert_value(rig, 2, "pmcd_process_ipc{process=\"db\"}");
	assert_value(rig, 2, "pmcd_process_ipc_average{process=\"db\"}");
}
END_TEST

START_TEST(a_thread_keeps_its_last_counts_until_linger_ends)
{
	sim_spawn_thread(sim, 10, 11, "worker");
	load("linger: 10s\n" CLOCK_GROUP("thread", DB));

	const size_t descriptors = sim->n_open;
	rig_run(rig, 1.5);
	sim_end_thread(sim, 11);
	rig_run(rig, 5);
	assert_thread(11, "worker", 1.5);
	ck_assert_uint_eq(sim->n_open, descriptors - 1);
	rig_run(rig, 10);
	ck_assert_uint_eq(rig_count(rig, THREAD_SECONDS), 1);
}
END_TEST

START_TEST(a_reused_thread_id_starts_a_fresh_baseline)
{
	sim_spawn_thread(sim, 10, 11, "worker");
	load("groups:\n"
	     "- {name: p, scope: process, events: [task-clock], " DB "}\n"
	     "- {name: t, scope: thread, events: [task-clock], " DB "}\n");
	rig_run(rig, 2.5);
	sim_end_thread(sim, 11);
	sim_spawn_thread(sim, 10, 11, "worker");
	rig_run(rig, 2.5);
	assert_thread(11, "worker", 2.5 + 2);
	assert_process(rig, "db", 10);
}
END_TEST

START_TEST(a_reused_process_id_is_judged_afresh)
{
	load(CLOCK_GROUP("process", DB));
	rig_run(rig, 1);
	sim_end_process(sim, 10);
	SPAWN(sim, 10, "db");
	rig_run(rig, 2);
	assert_process(rig, "db", 2);
	sim_end_process(sim, 10);
	SPAWN(sim, 10, "stranger");
	rig_run(rig, 2);
	assert_process(rig, "db", 2);
}
END_TEST

START_TEST(a_process_counts_threads_that_no_scan_sees)
{
	load(CLOCK_GROUP("process", DB));
	rig_run(rig, 0.25);
	sim_spawn_thread(sim, 10, 11, "brief");
	rig_run(rig, 0.25);
	sim_end_thread(sim, 11);
	rig_run(rig, 0.5);
	assert_process(rig, "db", 1.25);
}
END_TEST

START_TEST(a_child_is_counted_only_if_it_matches_and_then_once)
{
	load(CLOCK_GROUP("process", DB));
	SPAWN(sim, 11, "db", .parent = 10);
	SPAWN(sim, 12, "sh", .parent = 10);
	rig_run(rig, 3);
	assert_process(rig, "db", 3 + 2);
}
END_TEST

START_TEST(a_process_total_goes_on_across_a_restart)
{
	load(CLOCK_GROUP("process", DB));
	rig_run(rig, 2.5);
	sim_end_process(sim, 10);
	rig_run(rig, 2.25);
	assert_process(rig, "db", 2.5);
	SPAWN(sim, 20, "db");
	rig_run(rig, 2.25);
	assert_process(rig, "db", 4.5);
}
END_TEST

/* One new thread inherits a counter, and the other's maker has none yet. */
static void spawn_two_once(UNUSED struct sim *unused, UNUSED pid_t tid)
{
	tasks->after_open = NULL;
	sim_spawn_thread(sim, 10, 20, "heir");
	sim_spawn_thread(sim, 11, 21, "orphan");
}

START_TEST(threads_made_during_the_attach_are_each_counted_once)
{
	sim_spawn_thread(sim, 10, 11, "maker");
	tasks->after_open = spawn_two_once;
	load(CLOCK_GROUP("process", DB));
	rig_run(rig, 2);
	assert_process(rig, "db", 4 * 2);
}
END_TEST

static void spawn_at_each_attempt(UNUSED struct sim *unused, pid_t tid)
{
	if (tid != 10)
		return;
	sim_spawn_thread(sim, 10, next_tid++, "heir");
	sim_spawn_thread(sim, 11, next_tid++, "orphan");
}

START_TEST(an_attach_that_threads_keep_outrunning_is_made_good_later)
{
	sim_spawn_thread(sim, 10, 11, "maker");
	tasks->after_open = spawn_at_each_attempt;
	load(CLOCK_GROUP("process", DB));
	tasks->after_open = NULL;
	for (pid_t tid = 100; tid < next_tid; tid++)
		ck_assert_uint_le(sim_counters_on(sim, tid), 1);
	rig_run(rig, 1);
	for (pid_t tid = 100; tid < next_tid; tid++)
		ck_assert_uint_eq(sim_counters_on(sim, tid), 1);
}
END_TEST

static void end_thread_11(UNUSED struct sim *unused, pid_t tid)
{
	if (tid == 11)
		sim_end_thread(sim, 11);
}

static void give_id_11_away(UNUSED struct sim *unused, pid_t tid)
{
	if (tid != 11)
		return;
	sim_end_thread(sim, 11);
	SPAWN(sim, 11, "stranger");
}

START_TEST(a_thread_that_ends_during_the_open_leaves_no_trace)
{
	sim_spawn_thread(sim, 10, 11, "worker");
	if (_i == 0)
		tasks->after_open = end_thread_11;
	else
		tasks->before_open = _i == 1 ? end_thread_11 : give_id_11_away;
	load(CLOCK_GROUP("thread", DB));
	rig_run(rig, 1);
	ck_assert_uint_eq(rig_count(rig, THREAD_SECONDS), 1);
	ck_assert_int_eq(collector_count_status(rig->collector, 0, 0).reason, REASON_NONE);
}
END_TEST

START_TEST(before_linux_5_13_each_thread_is_attached_and_the_gap_is_named)
{
	tasks->before_5_13 = true;
	load(CLOCK_GROUP("process", DB));
	sim_spawn_thread(sim, 10, 11, "worker");
	SPAWN(sim, 12, "sh", .parent = 10);
	rig_run(rig, 3);
	assert_process(rig, "db", 3 + 2);
	ck_assert_contains(collector_group_note(rig->collector, 0), "5.13");
}
END_TEST

/* Counters that pass to children end with an exec, and those for one process outlast it. */
START_TEST(an_exec_loses_no_more_than_the_time_to_the_next_scan)
{
	load(_i ? CLOCK_GROUP("process", DB) : CLOCK_GROUP("process", "match: [{pid: 10}]"));
	rig_run(rig, 1.5);
	sim_exec(sim, 10, "db", false);
	rig_run(rig, 2.5);
	assert_process(rig, "db", _i ? 3.5 : 4);
}
END_TEST

START_TEST(a_child_is_counted_once_until_it_stops_matching)
{
	load(CLOCK_GROUP("process", DB));
	rig_run(rig, 0.5);
	sim_fork(sim, 10, 20);
	rig_run(rig, 2.5);
	assert_process(rig, "db", 3 + 2.5);
	ck_assert_uint_eq(sim_counters_on(sim, 20), 1);

	/* A new name is seen only by the next scan. */
	sim_rename(sim, 20, "other");
	rig_run(rig, 3);
	assert_process(rig, "db", 6 + 3.5);
	ck_assert_uint_eq(sim_counters_on(sim, 20), 0);
}
END_TEST

START_TEST(a_child_that_outlives_its_parent_is_still_counted)
{
	load(CLOCK_GROUP("process", DB));
	rig_run(rig, 0.5);
	sim_fork(sim, 10, 20);
	rig_run(rig, 1);
	sim_end_process(sim, 10);
	rig_run(rig, 2.5);
	assert_process(rig, "db", 1.5 + 3.5);
}
END_TEST

START_TEST(an_exec_out_of_the_match_ends_the_counting)
{
	load(CLOCK_GROUP("process", DB));
	rig_run(rig, 1);
	sim_exec(sim, 10, "sh", false);
	rig_run(rig, 1);
	ck_assert_uint_eq(sim_counters_on(sim, 10), 0);
}
END_TEST

/* It is noticed by the layout alone, by the kernel's record alone, and by the name alone. */
START_TEST(counting_resumes_after_a_setuid_exec)
{
	tasks->hides_layout = _i % 3 != 0;
	sim->refuse = _i % 3 != 1 ? refuse_cpu_wide : NULL;
	sim_rename(sim, 10, "db");
	load(_i < 3 ? CLOCK_GROUP("process", DB_BY_PID) : CLOCK_GROUP("thread", DB_BY_PID));
	sim_exec(sim, 10, _i % 3 == 2 ? "su" : "db", true);
	ck_assert_uint_eq(sim_counters_on(sim, 10), 0);
	rig_run(rig, 1);
	ck_assert_uint_eq(sim_counters_on(sim, 10), 1);
}
END_TEST

START_TEST(a_thread_that_execs_goes_on_as_the_leader_even_if_nothing_reports_it)
{
	tasks->hides_layout = true;
	sim->refuse = refuse_cpu_wide;
	sim_spawn_thread(sim, 10, 11, "worker");
	load(CLOCK_GROUP("thread", DB));
	rig_run(rig, 1);
	sim_exec(sim, 11, "db", false);
	rig_run(rig, 3);
	assert_thread(10, "db", 1 + 2);
	assert_thread(11, "worker", 2);
}
END_TEST

START_TEST(a_zombie_leader_does_not_hide_its_live_threads)
{
	sim_spawn_thread(sim, 10, 11, "worker");
	sim_end_thread(sim, 10);
	load("groups:\n"
	     "- {name: p, scope: process, events: [task-clock], match: [{cmdline: ^db$}]}\n"
	     "- {name: t, scope: thread, events: [task-clock], " DB "}\n");
	rig_run(rig, 2);
	assert_process(rig, "db", 2);
	assert_thread(11, "worker", 2);
	ck_assert_uint_eq(rig_count(rig, THREAD_SECONDS), 1);
}
END_TEST

START_TEST(the_heirs_of_a_thread_are_counted_after_it_ends)
{
	load(CLOCK_GROUP("process", DB));
	sim_spawn_thread(sim, 10, 11, "worker");
	sim_end_thread(sim, 10);
	rig_run(rig, 3);
	assert_process(rig, "db", 3);
}
END_TEST

START_TEST(a_renamed_thread_goes_on_under_its_new_name)
{
	sim_spawn_thread(sim, 10, 11, "starting");
	load(CLOCK_GROUP("thread", DB));
	sim_rename(sim, 11, "a\"\\\n)\xe2\x82");
	rig_run(rig, 3);
	assert_thread(11, "starting", 1);
	assert_thread(11, "a\\\"\\\\\\n)\xef\xbf\xbd\xef\xbf\xbd", 2);
}
END_TEST

START_TEST(a_process_with_no_name_in_its_entry_follows_its_comm)
{
	load(CLOCK_GROUP("process", "match: [{pid: 10}]"));
	sim_rename(sim, 10, "db2");
	rig_run(rig, 3);
	assert_process(rig, "db", 1);
	assert_process(rig, "db2", 2);
}
END_TEST

START_TEST(pools_are_named_by_rule_or_without_their_number)
{
	static const char *const names[] = {"worker-1",  "worker-22",  "worker3",  "GC Thread#0",
					    "G1 Conc#1", "42",         "\xff-1",   "\xfe-2",
					    "CPU 0/KVM", "CPU 12/KVM", "CPU 1/TCG"};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		sim_spawn_thread(sim, 10, next_tid++, names[i]);
	load(CLOCK_GROUP("pool", DB ", thread_names: [{regex: '^G[C1] ', as: gc}, "
				    "{regex: '^G', as: other}]"));
	rig_run(rig, 1);
	sim_end_thread(sim, 100);
	rig_run(rig, 1);
	assert_pool("worker", 5);
	assert_pool("gc", 4);
	assert_pool("42", 2);
	assert_pool("\xef\xbf\xbd", 4);
	assert_pool("CPU/KVM", 4);
	assert_pool("CPU/TCG", 2);
	ck_assert_uint_eq(rig_count(rig, POOL_SECONDS), 7);
}
END_TEST

START_TEST(threads_past_max_targets_wait_for_room)
{
	while (next_tid < 105)
		sim_spawn_thread(sim, 10, next_tid++, "worker");
	load("linger: 1s\n" CLOCK_GROUP("thread", DB ", max_targets: 3"));
	rig_run(rig, 3);
	assert_value(rig, 3, "pmcd_targets{group=\"g\"}");
	assert_value(rig, 3, "pmcd_targets_dropped{group=\"g\"}");
	for (pid_t tid = 100; tid < 103; tid++)
		sim_end_thread(sim, tid);
	rig_run(rig, 5);
	assert_value(rig, 0, "pmcd_targets_dropped{group=\"g\"}");
	ck_assert_uint_eq(sim_counters_on(sim, 104), 1);
}
END_TEST

START_TEST(a_target_that_has_room_gets_all_its_tasks_while_others_are_dropped)
{
	SPAWN(sim, 11, "dbx");
	load(_i ? CLOCK_GROUP("pool", "max_targets: 1, match: [{comm: 'db*'}]")
		: CLOCK_GROUP("process", "max_targets: 1, match: [{comm: 'db*'}]"));
	SPAWN(sim, 12, "db");
	rig_run(rig, 2);
	ck_assert_uint_eq(sim_counters_on(sim, 11), 0);
	ck_assert_uint_eq(sim_counters_on(sim, 12), 1);
	assert_value(rig, 1, "pmcd_targets_dropped{group=\"g\"}");
}
END_TEST

START_TEST(max_series_stops_new_threads)
{
	while (next_tid < 200)
		sim_spawn_thread(sim, 10, next_tid++, "worker");
	load("max_series: 100\n" CLOCK_GROUP("thread", DB));
	rig_run(rig, 2);
	/* Each has its count and its two times. */
	ck_assert_uint_eq(rig_count(rig, THREAD_SECONDS), 33);
	assert_value(rig, 101 - 33, "pmcd_targets_dropped{group=\"g\"}");
}
END_TEST

static double half_the_time(UNUSED struct sim *unused, UNUSED const struct sim_event *leader)
{
	return 0.5;
}

START_TEST(time_on_the_other_kind_of_core_is_not_scaled_up)
{
	rig_free(rig);
	start(sim_new_hybrid());
	sim->share = half_the_time;
	load("groups: [{name: g, scope: thread, events: [cycles, instructions], " DB "}]");
	rig_run(rig, 2);
	assert_value(
		rig, 2e9,
		"pmcd_thread_cycles_total{process=\"db\",pid=\"10\",tid=\"10\",thread=\"db\"}");
}
END_TEST

START_TEST(a_steady_process_causes_no_opens)
{
	sim_spawn_thread(sim, 10, 11, "worker");
	load(_i ? CLOCK_GROUP("thread", DB) : CLOCK_GROUP("process", DB));

	const unsigned long opens = sim->n_opens;
	rig_run(rig, 70);
	ck_assert_uint_eq(sim->n_opens, opens);
}
END_TEST

START_TEST(random_lives_of_threads_add_up_to_the_process_total)
{
	bool alive[16] = {true};
	uint64_t seed = 1 + (uint64_t)_i;
	double truth = 0;

	load(CLOCK_GROUP("process", "match: [{pid: 10}]"));
	for (int step = 0; step < 200; step++) {
		const pid_t slot = (pid_t)(test_random(&seed) % ARRAY_SIZE(alive));
		const pid_t maker = (pid_t)(test_random(&seed) % ARRAY_SIZE(alive));

		if (alive[slot] && test_random(&seed) % 8 == 0) {
			sim_exec(sim, 10 + slot, "db", false);
			memset(alive + 1, 0, sizeof(alive) - sizeof(*alive));
		} else if (slot > 0) {
			if (alive[slot])
				sim_end_thread(sim, 10 + slot);
			else
				sim_spawn_thread(sim, alive[maker] ? 10 + maker : 10, 10 + slot,
						 "t");
			alive[slot] = !alive[slot];
		}
		rig_run(rig, 0.25);
		for (size_t i = 0; i < ARRAY_SIZE(alive); i++)
			truth += alive[i] * 0.25;
		rig_scrape(rig);
		assert_process(rig, "db", truth);
	}
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("task-scopes");
	TCase *tests = tcase_create("scopes");

	tcase_add_checked_fixture(tests, set_up, tear_down);
	tcase_set_timeout(tests, 120);
	tcase_add_test(tests,
		       an_idle_leader_three_busy_threads_and_a_later_one_are_each_counted_once);
	tcase_add_test(tests, all_members_of_a_group_are_opened_on_one_task_with_the_same_flags);
	tcase_add_test(tests, a_thread_keeps_its_last_counts_until_linger_ends);
	tcase_add_test(tests, a_reused_thread_id_starts_a_fresh_baseline);
	tcase_add_test(tests, a_reused_process_id_is_judged_afresh);
	tcase_add_test(tests, a_process_counts_threads_that_no_scan_sees);
	tcase_add_test(tests, a_child_is_counted_only_if_it_matches_and_then_once);
	tcase_add_test(tests, a_process_total_goes_on_across_a_restart);
	tcase_add_test(tests, threads_made_during_the_attach_are_each_counted_once);
	tcase_add_test(tests, an_attach_that_threads_keep_outrunning_is_made_good_later);
	tcase_add_loop_test(tests, a_thread_that_ends_during_the_open_leaves_no_trace, 0, 3);
	tcase_add_test(tests, before_linux_5_13_each_thread_is_attached_and_the_gap_is_named);
	tcase_add_loop_test(tests, an_exec_loses_no_more_than_the_time_to_the_next_scan, 0, 2);
	tcase_add_test(tests, a_child_is_counted_once_until_it_stops_matching);
	tcase_add_test(tests, a_child_that_outlives_its_parent_is_still_counted);
	tcase_add_test(tests, an_exec_out_of_the_match_ends_the_counting);
	tcase_add_loop_test(tests, counting_resumes_after_a_setuid_exec, 0, 6);
	tcase_add_test(tests, a_thread_that_execs_goes_on_as_the_leader_even_if_nothing_reports_it);
	tcase_add_test(tests, a_zombie_leader_does_not_hide_its_live_threads);
	tcase_add_test(tests, the_heirs_of_a_thread_are_counted_after_it_ends);
	tcase_add_test(tests, a_renamed_thread_goes_on_under_its_new_name);
	tcase_add_test(tests, a_process_with_no_name_in_its_entry_follows_its_comm);
	tcase_add_test(tests, pools_are_named_by_rule_or_without_their_number);
	tcase_add_test(tests, threads_past_max_targets_wait_for_room);
	tcase_add_loop_test(
		tests, a_target_that_has_room_gets_all_its_tasks_while_others_are_dropped, 0, 2);
	tcase_add_test(tests, max_series_stops_new_threads);
	tcase_add_test(tests, time_on_the_other_kind_of_core_is_not_scaled_up);
	tcase_add_loop_test(tests, a_steady_process_causes_no_opens, 0, 2);
	tcase_add_loop_test(tests, random_lives_of_threads_add_up_to_the_process_total, 0, 3);
	suite_add_tcase(suite, tests);
	return suite;
}
