#include "lib/base/macros.h"
#include "lib/cpu/cpuid.h"
#include "lib/cpu/features.h"
#include "lib/cpu/products.h"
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

START_TEST(each_name_finds_its_own_product_which_covers_its_own_model)
{
	char name[PRODUCT_WORD_SIZE];
	struct cpu_identity cpu;

	for (size_t i = 0; i < n_cpu_products; i++) {
		for (const char *names = cpu_products[i].names;
		     cpu_product_next_word(&names, name);) {
			ck_assert_msg(cpu_product_find(name) == &cpu_products[i], "%s", name);
			ck_assert_int_eq(cpu_describe(name, NULL, &cpu, NULL), 0);
			ck_assert_msg(cpu_matches(&cpu, name), "%s", name);
		}
	}
}
END_TEST

START_TEST(a_product_covers_its_own_cpus_and_not_their_neighbours)
{
	static const char *const rows[][3] = {
		{"Sapphire Rapids", "GenuineIntel-6-8F-8", "GenuineIntel-6-CF-2"},
		{"Skylake-SP", "GenuineIntel-6-55-4", "GenuineIntel-6-55-7"},
		{"cascade_lake", "GenuineIntel-6-55-7", "GenuineIntel-6-55-B"},
		{"icelake", "GenuineIntel-6-7E-5", "GenuineIntel-6-8C-1"},
		{"naples", "AuthenticAMD-23-1-2", "AuthenticAMD-23-11-0"},
		{"zen1", "AuthenticAMD-23-18-1", "AuthenticAMD-23-31-0"},
		{"milan", "AuthenticAMD-25-1-1", "AuthenticAMD-25-11-1"},
		{"GENOA", "AuthenticAMD-25-11-1", "AuthenticAMD-25-61-2"},
		{"turin", "AuthenticAMD-26-11-0", "AuthenticAMD-26-44-0"},
		{"zen6", "AuthenticAMD-26-D8-0", "AuthenticAMD-26-D7-0"},
		{"Graviton 3", "0x411fd401", "0x410fd4f1"},
	};
	struct cpu_identity inside, outside;

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		ck_assert_int_eq(cpu_describe(rows[i][1], NULL, &inside, NULL), 0);
		ck_assert_int_eq(cpu_describe(rows[i][2], NULL, &outside, NULL), 0);
		ck_assert_msg(cpu_matches(&inside, rows[i][0]) &&
				      !cpu_matches(&outside, rows[i][0]),
			      "%s", rows[i][0]);
	}
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("models");
	TCase *tests = tcase_create("models");

	tcase_add_test(tests, no_listed_model_is_hidden_by_an_earlier_row);
	tcase_add_test(tests, a_tag_is_matched_as_a_whole_word);
	tcase_add_test(tests, each_name_finds_its_own_product_which_covers_its_own_model);
	tcase_add_test(tests, a_product_covers_its_own_cpus_and_not_their_neighbours);
	suite_add_tcase(suite, tests);
	return suite;
}
