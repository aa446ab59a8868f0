#include <stdio.h>

#include "daemon/collect/scopes/task-cgroups.h"
#include "lib/tasks/parse.h"
#include "tests/unit/support/suite.h"

#define AFTER_NAME(state, flags, size, stack)                                                   \
	" " state " 1 7 7 0 -1 " flags " 90 0 0 0 3 1 0 0 20 -5 4 0 987654321012 " size " 200 " \
	"18446744073709551615 4096 8192 " stack " 0 0 0 0 0 0 0 0 17 1\n"

static uint64_t image_of(const char *text)
{
	struct task_stat stat;

	ck_assert_int_eq(task_parse_stat(text, &stat), 0);
	return stat.image;
}

START_TEST(a_name_cannot_forge_the_fields_after_it)
{
	static const char *const names[] = {"",   "a b",  ") Z 1 2 3 (", "((",
					    "))", "x\ny", "\xff\xfe"};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		struct task_stat stat;
		char text[256];

		snprintf(text, sizeof(text), "7 (%s)" AFTER_NAME("S", "0", "1", "1"), names[i]);
		ck_assert_int_eq(task_parse_stat(text, &stat), 0);
		ck_assert_str_eq(stat.name, names[i]);
		ck_assert_uint_eq(stat.start, 987654321012);
		ck_assert_uint_eq(stat.n_threads, 4);
		ck_assert(!stat.ended && !stat.exiting);
	}
}
END_TEST

START_TEST(a_stat_file_that_is_cut_short_is_refused)
{
	static const char whole[] = "7 (a)" AFTER_NAME("S", "0", "1", "5");
	const size_t needed = (size_t)(strstr(whole, " 5 0") - whole) + 2;

	for (size_t length = 0; length < sizeof(whole); length++) {
		CLEANUP(freep) char *text = strndup(whole, length);
		struct task_stat stat;

		ck_assert_int_eq(task_parse_stat(text, &stat), length < needed ? -EINVAL : 0);
	}
}
END_TEST

START_TEST(exiting_is_told_from_ended)
{
	struct task_stat stat;

	ck_assert_int_eq(task_parse_stat("7 (a)" AFTER_NAME("R", "4", "1", "1"), &stat), 0);
	ck_assert(stat.exiting && !stat.ended);
	ck_assert_int_eq(task_parse_stat("7 (a)" AFTER_NAME("Z", "4", "0", "0"), &stat), 0);
	ck_assert(stat.ended && stat.image == 0);
}
END_TEST

START_TEST(the_name_hints_at_an_exec_only_where_the_layout_is_hidden)
{
	const uint64_t seen = image_of("7 (a)" AFTER_NAME("S", "0", "1", "5"));
	const uint64_t hidden = image_of("7 (a)" AFTER_NAME("S", "0", "1", "0"));

	ck_assert_uint_eq(image_of("7 (b)" AFTER_NAME("S", "0", "9", "5")), seen);
	ck_assert_uint_ne(image_of("7 (a)" AFTER_NAME("S", "0", "1", "6")), seen);
	ck_assert_uint_ne(image_of("7 (b)" AFTER_NAME("S", "0", "1", "0")), hidden);
	ck_assert_uint_ne(image_of("7 (a)" AFTER_NAME("S", "64", "1", "0")), hidden);
}
END_TEST

START_TEST(arguments_are_joined_by_spaces_without_padding)
{
	CLEANUP(buffer_release) struct buffer bytes = {0};

	buffer_append(&bytes, "java\0-jar\0\0a b\0\0\0", 17);
	task_parse_cmdline(&bytes);
	ck_assert_str_eq(buffer_text(&bytes), "java -jar  a b");
}
END_TEST

START_TEST(only_the_hierarchies_that_name_a_workload_are_kept)
{
	CLEANUP(buffer_release) struct buffer paths = {0};

	task_parse_cgroups("9:name=systemd:/a.service\n8:cpu,perf_event:/docker/x:y\n"
			   "7:memory:/other\n6:name=systemd2:/other\nnonsense\n0::/a.service",
			   &paths);
	ck_assert_str_eq(buffer_text(&paths), "/a.service\n/docker/x:y\n");
}
END_TEST

START_TEST(pid_files_are_read_as_programs_write_them)
{
	static const char *const good[] = {"42",         "42\n",           "42\r\n",
					   "      42\n", "42\n/var/lib\n", "\357\273\27742"};
	static const char *const bad[] = {"", "0", "-1", "42x", "x", "\n42", "4294967338"};
	pid_t pid;

	for (size_t i = 0; i < ARRAY_SIZE(good); i++) {
		ck_assert_int_eq(task_parse_pidfile(good[i], &pid), 0);
		ck_assert_int_eq(pid, 42);
	}
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		ck_assert_int_eq(task_parse_pidfile(bad[i], &pid), -EINVAL);
}
END_TEST

START_TEST(a_unit_is_the_one_that_the_system_manager_knows)
{
	static const struct {
		const char *glob;
		const char *path;
		bool matches;
	} rows[] = {
		{"db", "/system.slice/db.service", true},
		{"db.service", "/system.slice/db.service/workers", true},
		{"db", "/system.slice/db2.service", false},
		{"db", "/system.slice/db.scope", false},
		{"db@*", "/system.slice/system-db.slice/db@15-main.service", true},
		{"db@a\\x2db", "/system.slice/db@a\\x2db.service", true},
		{"session-*.scope", "/user.slice/user-0.slice/session-4.scope", true},
		{"user.slice", "/user.slice/user-0.slice/session-4.scope", true},
		{"sys*", "/system.slice/db.service", false},
		{"db", "/user.slice/user-7.slice/user@7.service/app.slice/db.service", false},
		{"db", "/../../system.slice/db.service", true},
		{"cpu", "/system.slice/_cpu.service", true},
		{"*", "/", false},
	};

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++)
		ck_assert_msg(unit_matches(rows[i].glob, rows[i].path) == rows[i].matches,
			      "%s in %s", rows[i].glob, rows[i].path);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("task-files");
	TCase *tests = tcase_create("files");

	tcase_add_test(tests, a_name_cannot_forge_the_fields_after_it);
	tcase_add_test(tests, a_stat_file_that_is_cut_short_is_refused);
	tcase_add_test(tests, exiting_is_told_from_ended);
	tcase_add_test(tests, the_name_hints_at_an_exec_only_where_the_layout_is_hidden);
	tcase_add_test(tests, arguments_are_joined_by_spaces_without_padding);
	tcase_add_test(tests, only_the_hierarchies_that_name_a_workload_are_kept);
	tcase_add_test(tests, pid_files_are_read_as_programs_write_them);
	tcase_add_test(tests, a_unit_is_the_one_that_the_system_manager_knows);
	suite_add_tcase(suite, tests);
	return suite;
}
