#include "lib/base/macros.h"
#include "lib/cpu/cpuid.h"
#include "lib/cpu/features.h"
#include "tests/unit/support/suite.h"

static struct cpu_identity first_of(const struct cpu_model *row, size_t number)
{
	return (struct cpu_identity){.vendor = row->vendor,
				     .family = row->families.first,
				     .model = row->numbers[number] ?: row->range.first,
				     .stepping = row->first_stepping};
}

START_TEST(no_listed_model_is_hidden_by_an_earlier_row)
{
	for (const struct cpu_model *row = cpu_models; row < cpu_models + n_cpu_models; row++) {
		for (size_t i = 0; i < ARRAY_SIZE(row->numbers) && row->numbers[i]; i++) {
			const struct cpu_identity cpu = first_of(row, i);

			ck_assert_msg(cpu_model(&cpu) == row, "model %X", cpu.model);
		}
	}
}
END_TEST

START_TEST(a_tag_is_matched_as_a_whole_word)
{
	struct cpu_identity katmai, pentium_pro;

	ck_assert_int_eq(cpu_describe("GenuineIntel-6-7", NULL, &katmai, NULL), 0);
	ck_assert_int_eq(cpu_describe("GenuineIntel-6-1", NULL, &pentium_pro, NULL), 0);
	ck_assert(cpu_matches(&katmai, "tag:p6") && !cpu_matches(&katmai, "tag:p6_before_sse"));
	ck_assert(cpu_matches(&pentium_pro, "tag:p6_before_sse"));
	ck_assert(!cpu_matches(&katmai, "tag:p") && !cpu_matches(&katmai, "tag:") &&
		  !cpu_matches(&katmai, "p6"));
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("models");
	TCase *tests = tcase_create("models");

	tcase_add_test(tests, no_listed_model_is_hidden_by_an_earlier_row);
	tcase_add_test(tests, a_tag_is_matched_as_a_whole_word);
	suite_add_tcase(suite, tests);
	return suite;
}
