#include <errno.h>
#include <math.h>

#include "lib/base/cpuset.h"
#include "lib/base/map.h"
#include "lib/base/text.h"
#include "tests/unit/support/suite.h"

START_TEST(cpu_lists_round_trip)
{
	static const char *const lists[] = {"", "0", "0-3,8", "0-11,16-27", "63-64,8191"};

	for (size_t i = 0; i < ARRAY_SIZE(lists); i++) {
		CLEANUP(buffer_release) struct buffer text = {0};
		struct cpuset set;

		ck_assert_int_eq(cpuset_parse(lists[i], &set), 0);
		cpuset_format(&set, &text);
		ck_assert_str_eq(buffer_text(&text), lists[i]);
	}
}
END_TEST

START_TEST(bad_cpu_lists_are_refused)
{
	static const char *const lists[] = {"3-1", "0,", ",0", "a", "0-", "-1", "0 1"};
	struct cpuset set;

	for (size_t i = 0; i < ARRAY_SIZE(lists); i++)
		ck_assert_int_eq(cpuset_parse(lists[i], &set), -EINVAL);
	ck_assert_int_eq(cpuset_parse("0-8192", &set), -ERANGE);
}
END_TEST

START_TEST(map_agrees_with_an_array_under_churn)
{
	static unsigned keys[500];
	bool held[ARRAY_SIZE(keys)] = {0};
	struct map map = {0};
	uint64_t seed = 1;

	for (int step = 0; step < 20000; step++) {
		const unsigned i = test_random(&seed) % ARRAY_SIZE(keys);
		unsigned *key = &keys[i];

		*key = i;
		ck_assert_ptr_eq(map_get(&map, key, sizeof(*key)), held[i] ? key : NULL);
		if (held[i])
			map_remove(&map, key, sizeof(*key));
		else
			map_put(&map, key, sizeof(*key), key);
		held[i] = !held[i];
	}
	ck_assert_uint_le(map.capacity, 1024);
	map_release(&map);
}
END_TEST

START_TEST(outside_text_cannot_drive_a_terminal)
{
	char out[64];

	ck_assert_str_eq(text_printable("a\033[2J\n\xc2\x9b\xff\xc3\xa9", out, sizeof(out)),
			 "a\\x1b[2J\\x0a\\xc2\\x9b\\xff\xc3\xa9");
}
END_TEST

START_TEST(nearest_name_is_offered_only_when_near)
{
	struct nearest swapped = {.wanted = "intreval"};
	struct nearest far = {.wanted = "colour"};

	nearest_offer(&swapped, "include");
	nearest_offer(&swapped, "interval");
	nearest_offer(&far, "groups");
	ck_assert_str_eq(swapped.name, "interval");
	ck_assert_str_eq(far.name, "");
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("base");
	TCase *tests = tcase_create("base");

	tcase_add_test(tests, cpu_lists_round_trip);
	tcase_add_test(tests, bad_cpu_lists_are_refused);
	tcase_add_test(tests, map_agrees_with_an_array_under_churn);
	tcase_add_test(tests, outside_text_cannot_drive_a_terminal);
	tcase_add_test(tests, nearest_name_is_offered_only_when_near);
	suite_add_tcase(suite, tests);
	return suite;
}
