#include <stdio.h>
#include <sys/stat.h>

#include "daemon/collect/status.h"
#include "tests/unit/support/task-rig.h"

enum {
	CROWD = 1000, /* enough for the slowest rotation */
	CROWD_FIRST = 1000,
};

static struct sim *sim;
static struct rig *rig;

static void set_up(void)
{
	sim = sim_new("0-1");
	sim_start_tasks(sim);
	rig = rig_new(sim, NULL);
}

static void tear_down(void)
{
	rig_free(rig);
}

static void load(const char *yaml)
{
	ck_assert_msg(rig_load(rig, yaml) == 0, "%s", rig->error.text);
}

static void load_pidfile_group(void)
{
	char yaml[256];

	snprintf(yaml, sizeof(yaml), CLOCK_GROUP("process", "match: [{pidfile: %s/db.pid}]"),
		 sim->root);
	load(yaml);
}

static bool counted(pid_t tid)
{
	ck_assert_uint_le(sim_counters_on(sim, tid), 1);
	return sim_counters_on(sim, tid) == 1;
}

static void spawn_crowd(void)
{
	for (pid_t pid = CROWD_FIRST; pid < CROWD_FIRST + CROWD; pid++)
		SPAWN(sim, pid, "other");
}

static int refuse_cpu_wide(UNUSED struct sim *unused, const struct sim_event *event)
{
	return event->cpu >= 0 ? -EACCES : 0;
}

/* Simulated counters are read from memory, so these are all reads of files. */
static unsigned long read_calls(void)
{
	FILE *file = fopen("/proc/self/io", "re");
	char line[64];
	unsigned long calls = 0;

	if (!file)
		test_skip("the kernel does not count read calls");
	while (fgets(line, sizeof(line), file))
		if (strncmp(line, "syscr:", 6) == 0)
			calls = strtoul(line + 6, NULL, 10);
	fclose(file);
	return calls;
}

START_TEST(each_key_selects_its_process_and_no_other)
{
	static const char *const configs[] = {
		CLOCK_GROUP("process", "match: [{pid: 10}]"),
		CLOCK_GROUP("process", "match: [{comm: 'post*s'}]"),
		CLOCK_GROUP("process", "match: [{cmdline: '-D /data/(a|b)$'}]"),
		CLOCK_GROUP("process", "match: [{unit: db}]"),
		CLOCK_GROUP("process", "match: [{unit: db.service}]"),
		CLOCK_GROUP("process", "match: [{cgroup: /system.slice/db.service}]"),
		CLOCK_GROUP("process", "match: [{cgroup: '/*/d?.service'}]"),
	};

	SPAWN(sim, 10, "postgres", .cmdline = "postgres -D /data/a",
	      .cgroup = "/system.slice/db.service/main");
	SPAWN(sim, 11, "postfix", .cmdline = "postfix -D /data/ab",
	      .cgroup = "/system.slice/db.service2");
	for (size_t i = 0; i < ARRAY_SIZE(configs); i++) {
		load(configs[i]);
		rig_run(rig, 1);
		ck_assert_msg(counted(10) && !counted(11) && !counted(1), "%s", configs[i]);
	}
}
END_TEST

START_TEST(every_key_of_an_entry_must_hold_and_the_first_entry_names)
{
	SPAWN(sim, 10, "java", .cmdline = "java Broker");
	SPAWN(sim, 11, "java", .cmdline = "java Other");
	SPAWN(sim, 12, "less", .cmdline = "less Broker");
	load(CLOCK_GROUP("process",
			 "match: [{name: kafka, comm: java, cmdline: Broker}, {comm: java}]"));
	rig_run(rig, 2);
	assert_process(rig, "kafka", 2);
	assert_process(rig, "java", 2);
	ck_assert_uint_eq(rig_count(rig, PROCESS_SECONDS), 2);
}
END_TEST

START_TEST(a_long_command_line_is_matched_to_its_end)
{
	char cmdline[1000];

	snprintf(cmdline, sizeof(cmdline), "java -cp %0900d Main", 0);
	SPAWN(sim, 10, "java", .cmdline = cmdline);
	load(CLOCK_GROUP("process", "match: [{cmdline: Other$}, {name: main, cmdline: Main$}]"));
	rig_run(rig, 2);
	assert_process(rig, "main", 2);
}
END_TEST

START_TEST(a_pid_file_is_followed_across_a_restart)
{
	SPAWN(sim, 10, "db");
	load_pidfile_group();
	ck_assert(!counted(10));
	sim_write(sim, "10\n/var/lib/db\n", "db.pid");
	rig_run(rig, 1);
	ck_assert(counted(10));

	SPAWN(sim, 11, "db");
	sim_write(sim, "11\n", "db.pid");
	rig_run(rig, 1);
	ck_assert(counted(11) && !counted(10));
}
END_TEST

START_TEST(a_stale_pid_file_does_not_name_the_next_holder_of_the_id)
{
	SPAWN(sim, 10, "db");
	sim_write(sim, "10\n", "db.pid");
	load_pidfile_group();
	sim_end_process(sim, 10);
	SPAWN(sim, 10, "stranger");
	rig_run(rig, 2);
	ck_assert(!counted(10));
}
END_TEST

START_TEST(a_pid_file_that_is_none_is_reported)
{
	char path[128];

	snprintf(path, sizeof(path), "%s/db.pid", sim->root);
	ck_assert_int_eq(mkfifo(path, 0600), 0);
	load_pidfile_group();
	ck_assert_contains(collector_group_note(rig->collector, 0), "db.pid: it does not begin");
	sim_remove(sim, "db.pid");
	rig_run(rig, 1);
	ck_assert_ptr_null(strstr(collector_group_note(rig->collector, 0), "db.pid"));
}
END_TEST

START_TEST(a_new_process_is_found_within_an_interval_among_many)
{
	spawn_crowd();
	sim->refuse = refuse_cpu_wide;
	load(CLOCK_GROUP("process", "match: [{comm: db}]"));
	rig_run(rig, 1);
	SPAWN(sim, 10, "db");
	sim_end_process(sim, CROWD_FIRST);
	SPAWN(sim, CROWD_FIRST, "db");
	SPAWN(sim, 11, "launcher");
	rig_run(rig, 1);
	ck_assert(counted(10) && counted(CROWD_FIRST) && !counted(11));

	/* Its fork was seen before its exec. */
	sim_exec(sim, 11, "db", false);
	rig_run(rig, 1);
	ck_assert(counted(11));
}
END_TEST

START_TEST(an_old_process_that_execs_or_is_renamed_is_found_within_an_interval)
{
	spawn_crowd();
	load(CLOCK_GROUP("process", "match: [{comm: db}]"));
	/* The records go several times round the ring. */
	for (int round = 0; round < 8; round++) {
		for (int i = 0; i < 250; i++)
			sim_rename(sim, 1, "init");
		sim_exec(sim, CROWD_FIRST + round, "db", false);
		sim_rename(sim, CROWD_FIRST + 100 + round, "db");
		rig_run(rig, 1);
		ck_assert(counted(CROWD_FIRST + round) && counted(CROWD_FIRST + 100 + round));
	}
}
END_TEST

START_TEST(the_newest_ids_are_tried_in_place_of_a_listing)
{
	const pid_t next = CROWD_FIRST + CROWD;

	spawn_crowd();
	sim->refuse = refuse_cpu_wide;
	load(CLOCK_GROUP("process", "match: [{comm: db}]"));
	rig_run(rig, 2);
	/* Only a listing finds the first. The last has its id, and does not show yet. */
	SPAWN(sim, 10, "db");
	SPAWN(sim, next, "db");
	sim_write(sim, "0.00 0.00 0.00 1/1 2001\n", "proc/loadavg");
	rig_run(rig, 1);
	ck_assert(counted(next) && !counted(10));
	SPAWN(sim, next + 1, "db");
	rig_run(rig, 1);
	ck_assert(counted(next + 1));
	rig_run(rig, 30);
	ck_assert(counted(10));
}
END_TEST

START_TEST(names_are_not_polled_until_the_kernel_loses_a_report)
{
	spawn_crowd();
	load(CLOCK_GROUP("process", "match: [{comm: db}]"));

	const unsigned long before = read_calls();
	rig_run(rig, 60);
	ck_assert_uint_lt(read_calls() - before, CROWD / 2);
	for (int i = 0; i < 1000; i++)
		sim_rename(sim, 1, "init");
	sim_rename(sim, CROWD_FIRST, "db");
	rig_run(rig, 31);
	ck_assert(counted(CROWD_FIRST));
}
END_TEST

START_TEST(reports_resume_after_cpu_hotplug)
{
	spawn_crowd();
	load(CLOCK_GROUP("process", "match: [{comm: db}]"));
	rig_run(rig, 5);
	for (int cpu = 0; cpu < 2; cpu++) {
		sim_set_online(sim, cpu, false);
		sim_set_online(sim, cpu, true);
	}
	sim_rename(sim, CROWD_FIRST, "db");
	rig_run(rig, 56);
	ck_assert(counted(CROWD_FIRST));
	sim_rename(sim, CROWD_FIRST + 1, "db");
	rig_run(rig, 1);
	ck_assert(counted(CROWD_FIRST + 1));
}
END_TEST

START_TEST(a_change_that_is_not_reported_is_found_by_the_rotation)
{
	spawn_crowd();
	sim->refuse = refuse_cpu_wide;
	load(CLOCK_GROUP("process", "match: [{comm: db}, {cmdline: title}, {unit: 'db*'}]"));
	rig_run(rig, 1);
	sim_exec(sim, CROWD_FIRST, "db", false);
	sim_set_cmdline(sim, CROWD_FIRST + 1, "new title");
	sim_set_cgroup(sim, CROWD_FIRST + 2, "/system.slice/db.service");
	rig_run(rig, 30);
	ck_assert(counted(CROWD_FIRST) && counted(CROWD_FIRST + 1) && counted(CROWD_FIRST + 2));
}
END_TEST

START_TEST(a_move_into_a_named_cgroup_or_out_of_it_shows_within_an_interval)
{
	spawn_crowd();
	load(CLOCK_GROUP("process", "match: [{unit: db}, {cgroup: /batch}]"));
	sim_set_cgroup(sim, 1000, "/system.slice/db.service");
	sim_write(sim, "1000\n", "sys/fs/cgroup/system.slice/db.service/cgroup.procs");
	sim_set_cgroup(sim, 1001, "/batch");
	sim_write(sim, "0\n1001\n", "sys/fs/cgroup/unified/batch/cgroup.procs");
	rig_run(rig, 1);
	ck_assert(counted(1000) && counted(1001));
	sim_set_cgroup(sim, 1001, "/");
	rig_run(rig, 1);
	ck_assert(!counted(1001));
}
END_TEST

START_TEST(a_move_below_a_match_or_into_a_wildcard_shows_within_an_interval)
{
	static const char *const homes[] = {
		"/system.slice/system-db.slice/db@main.service",
		"/system.slice/db2.service/workers",
		"/machine.slice/vm-1.scope",
		"/batch/night/job",
		"/pods/a/b/web-1/main",
	};

	spawn_crowd();
	load(CLOCK_GROUP("process", "match: [{unit: 'db*'}, {unit: 'vm-*.scope'}, "
				    "{cgroup: /batch}, {cgroup: '/po*/**/web-?'}]"));
	for (size_t i = 0; i < ARRAY_SIZE(homes); i++) {
		const pid_t pid = CROWD_FIRST + (pid_t)i;
		char list[16];

		snprintf(list, sizeof(list), "%d\n", pid);
		sim_set_cgroup(sim, pid, homes[i]);
		sim_write(sim, list, "sys/fs/cgroup%s/cgroup.procs", homes[i]);
		rig_run(rig, 1);
		ck_assert_msg(counted(pid), "%s", homes[i]);
	}
}
END_TEST

START_TEST(unrelated_processes_are_read_seldom_however_many_groups_ask)
{
	CLEANUP(buffer_release) struct buffer yaml = {0};

	spawn_crowd();
	buffer_puts(&yaml, "groups:\n");
	for (int i = 0; i < 20; i++)
		buffer_printf(&yaml,
			      "- {name: g%d, scope: process, events: [task-clock], "
			      "match: [{name: p%d, cmdline: 'db%d$'}]}\n",
			      i, i, i);

	const unsigned long at_start = read_calls();
	load(buffer_text(&yaml));

	const unsigned long when_loaded = read_calls();
	rig_run(rig, 30);
	/* One look at a process is three reads. */
	ck_assert_uint_lt(when_loaded - at_start, 5UL * CROWD);
	ck_assert_uint_lt(read_calls() - when_loaded, 9UL * CROWD);
}
END_TEST

START_TEST(a_group_that_names_its_processes_reads_no_other)
{
	spawn_crowd();

	const unsigned long before = read_calls();
	load(CLOCK_GROUP("process", "match: [{pid: 1000}]"));
	rig_run(rig, 5);
	ck_assert(counted(1000));
	ck_assert_uint_lt(read_calls() - before, CROWD / 2);
}
END_TEST

START_TEST(dropped_processes_are_not_read_in_every_interval)
{
	spawn_crowd();
	load(CLOCK_GROUP("thread", "max_targets: 2, match: [{comm: other}]"));

	const unsigned long before = read_calls();
	rig_run(rig, 10);
	ck_assert_uint_lt(read_calls() - before, CROWD);
	assert_value(rig, CROWD - 2, "pmcd_targets_dropped{group=\"g\"}");
}
END_TEST

START_TEST(a_procfs_of_another_pid_namespace_is_refused)
{
	SPAWN(sim, 10, "db");
	if (_i == 0)
		sim_write(sim, "Name:\tpmcd\nNSpid:\t4711\t1\nNSpgid:\t1\n", "proc/self/status");
	else
		sim_remove(sim, "proc/self/status");
	load(CLOCK_GROUP("thread", "match: [{comm: db}]"));
	rig_run(rig, 1);

	const struct availability status = collector_count_status(rig->collector, 0, 0);
	ck_assert_int_eq(status.reason, REASON_UNSUPPORTED);
	ck_assert_contains(status.detail, "another pid namespace");
	ck_assert(!counted(10));
}
END_TEST

START_TEST(cgroup_paths_are_not_matched_from_inside_a_cgroup_namespace)
{
	sim_set_cgroup(sim, 1, "/../../init.scope");
	SPAWN(sim, 10, "db", .cgroup = "/../../system.slice/db.service");
	load(CLOCK_GROUP("process", "match: [{cgroup: /system.slice}]"));
	ck_assert_contains(collector_count_status(rig->collector, 0, 0).detail, "cgroup namespace");
	load(CLOCK_GROUP("process", "match: [{unit: db}]"));
	ck_assert(counted(10));
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("task-match");
	TCase *tests = tcase_create("match");

	tcase_add_checked_fixture(tests, set_up, tear_down);
	tcase_set_timeout(tests, 120);
	tcase_add_test(tests, each_key_selects_its_process_and_no_other);
	tcase_add_test(tests, every_key_of_an_entry_must_hold_and_the_first_entry_names);
	tcase_add_test(tests, a_long_command_line_is_matched_to_its_end);
	tcase_add_test(tests, a_pid_file_is_followed_across_a_restart);
	tcase_add_test(tests, a_stale_pid_file_does_not_name_the_next_holder_of_the_id);
	tcase_add_test(tests, a_pid_file_that_is_none_is_reported);
	tcase_add_test(tests, a_new_process_is_found_within_an_interval_among_many);
	tcase_add_test(tests, an_old_process_that_execs_or_is_renamed_is_found_within_an_interval);
	tcase_add_test(tests, the_newest_ids_are_tried_in_place_of_a_listing);
	tcase_add_test(tests, names_are_not_polled_until_the_kernel_loses_a_report);
	tcase_add_test(tests, reports_resume_after_cpu_hotplug);
	tcase_add_test(tests, a_change_that_is_not_reported_is_found_by_the_rotation);
	tcase_add_test(tests, a_move_into_a_named_cgroup_or_out_of_it_shows_within_an_interval);
	tcase_add_test(tests, a_move_below_a_match_or_into_a_wildcard_shows_within_an_interval);
	tcase_add_test(tests, unrelated_processes_are_read_seldom_however_many_groups_ask);
	tcase_add_test(tests, a_group_that_names_its_processes_reads_no_other);
	tcase_add_test(tests, dropped_processes_are_not_read_in_every_interval);
	tcase_add_loop_test(tests, a_procfs_of_another_pid_namespace_is_refused, 0, 2);
	tcase_add_test(tests, cgroup_paths_are_not_matched_from_inside_a_cgroup_namespace);
	suite_add_tcase(suite, tests);
	return suite;
}
