#include "tests/unit/support/models.h"
#include "tests/unit/support/sim.h"
#include "tests/unit/support/suite.h"

#define HYPERVISOR_BIT (1U << 31)
#define CORE2_SIGNATURE 0x6f4

static struct sim *sim;

static void set_up(void)
{
	sim = sim_new("2-3");
}

static void tear_down(void)
{
	sim_free(sim);
}

static struct cpu_identity identify(void)
{
	struct cpu_identity cpu;

	cpu_identify(&sim->kernel, &cpu);
	return cpu;
}

static void set_hypervisor(const char signature[12])
{
	struct cpuid_leaf leaf = {0};

	memcpy(&leaf.ebx, signature, 4);
	memcpy(&leaf.ecx, signature + 4, 4);
	memcpy(&leaf.edx, signature + 8, 4);
	sim_set_cpuid(sim, 0x40000000, leaf);
	sim_set_cpuid(sim, 1, (struct cpuid_leaf){.eax = CORE2_SIGNATURE, .ecx = HYPERVISOR_BIT});
}

START_TEST(leaf_0a_is_read_in_full)
{
	sim_set_cpuid(sim, 0xa, (struct cpuid_leaf){0x06300805, 0x04, 0x77, 0x8603});

	const struct cpu_identity cpu = identify();
	ck_assert_str_eq(cpu.name, "GenuineIntel-6-55-4");
	ck_assert_uint_eq(cpu.counters.version, 5);
	ck_assert_uint_eq(cpu.counters.general, 8);
	ck_assert_uint_eq(cpu.counters.general_width, 48);
	ck_assert_uint_eq(cpu.counters.fixed, 3);
	ck_assert_uint_eq(cpu.counters.fixed_width, 48);
	ck_assert_uint_eq(cpu.counters.fixed_extra, 0x70);
	ck_assert_uint_eq(cpu.counters.architectural, 0x3b);
	ck_assert(cpu.counters.any_deprecated);
}
END_TEST

START_TEST(a_leaf_past_the_last_one_is_not_believed)
{
	struct cpuid_leaf first;

	sim_set_model(sim, "GenuineIntel", 6, 0x8);
	sim_set_counters(sim, 3, 4, 3);
	sim->kernel.cpuid(&sim->kernel, 0, 0, &first);
	first.eax = 3;
	sim_set_cpuid(sim, 0, first);
	ck_assert_uint_eq(identify().counters.version, 0);
	ck_assert_uint_eq(identify().counters.general, 2);
}
END_TEST

START_TEST(core_2_has_the_fixed_counters_that_it_denies_unless_virtual)
{
	sim_set_model(sim, "GenuineIntel", 6, 0xf);
	sim_set_counters(sim, 1, 2, 3);
	ck_assert_uint_eq(identify().counters.fixed, 0);
	sim_set_counters(sim, 2, 2, 0);
	ck_assert_uint_eq(identify().counters.fixed, 3);
	ck_assert_uint_eq(identify().counters.fixed_width, 40);
	set_hypervisor("KVMKVMKVM\0\0");
	ck_assert_uint_eq(identify().counters.fixed, 0);
	ck_assert_uint_eq(model_host("GenuineIntel-6-F", "0x07280202,0,0").cpu.counters.fixed, 3);
}
END_TEST

START_TEST(the_hypervisor_is_named_in_plain_text)
{
	struct cpu_identity cpu = identify();

	ck_assert_str_eq(cpu.hypervisor, "");
	set_hypervisor("Microsoft Hv");
	cpu = identify();
	ck_assert_str_eq(cpu.hypervisor, "microsoft");
	set_hypervisor("New\x1b\"\n\xff VM 2");
	cpu = identify();
	ck_assert_str_eq(cpu.hypervisor, "NewVM2");
}
END_TEST

START_TEST(amd_tells_its_counters_in_the_extended_leaves)
{
	sim_set_model(sim, "AuthenticAMD", 25, 0x11);
	sim_set_counters(sim, 3, 4, 3);
	ck_assert_uint_eq(identify().counters.general, 4);
	sim_set_cpuid(sim, 0x80000000, (struct cpuid_leaf){.eax = 0x80000022});
	sim_set_cpuid(sim, 0x80000001, (struct cpuid_leaf){.ecx = 1 << 23});
	ck_assert_uint_eq(identify().counters.general, 6);
	sim_set_cpuid(sim, 0x80000022, (struct cpuid_leaf){.eax = 1, .ebx = 0x4105});

	const struct cpu_identity cpu = identify();
	ck_assert_str_eq(cpu.name, "AuthenticAMD-25-11-4");
	ck_assert_uint_eq(cpu.counters.general, 5);
	ck_assert_uint_eq(cpu.counters.version + cpu.counters.architectural, 0);
}
END_TEST

static bool no_cpuid(UNUSED struct kernel *kernel, UNUSED uint32_t leaf, UNUSED uint32_t subleaf,
		     UNUSED struct cpuid_leaf *ret)
{
	return false;
}

START_TEST(arm_is_known_by_the_midr_of_an_online_cpu)
{
	sim->kernel.cpuid = no_cpuid;
	sim_write(sim, "0x00000000413fd0c1\n",
		  "sys/devices/system/cpu/cpu2/regs/identification/midr_el1");

	const struct cpu_identity cpu = identify();
	ck_assert_int_eq(cpu.vendor, VENDOR_ARM);
	ck_assert_str_eq(cpu.name, "0x00000000413fd0c1");
	ck_assert(cpu_matches(&cpu, "0x00000000410fd0c0"));
	ck_assert(cpu_matches(&cpu, "0x410FD0C0"));
	ck_assert(!cpu_matches(&cpu, "0x410fd4f0"));
}
END_TEST

START_TEST(an_arm_guest_is_known_by_its_firmware)
{
	sim->kernel.cpuid = no_cpuid;
	sim_write(sim, "Mt. Jade\n", "sys/class/dmi/id/product_name");

	struct cpu_identity cpu = identify();
	ck_assert_str_eq(cpu.hypervisor, "");
	sim_write(sim, "KVM Virtual Machine\n", "sys/class/dmi/id/product_name");
	cpu = identify();
	ck_assert_str_eq(cpu.hypervisor, "kvm");
}
END_TEST

START_TEST(a_described_model_has_its_usual_counters)
{
	static const struct {
		const char *model;
		unsigned version, general, fixed;
		bool hybrid;
	} models[] = {
		{"GenuineIntel-6-01", 0, 2, 0, false},   {"GenuineIntel-15-4", 0, 18, 0, false},
		{"genuineintel-6-17", 2, 2, 3, false},   {"GenuineIntel-6-1c", 3, 2, 3, false},
		{"GenuineIntel-6-1A-5", 3, 4, 3, false}, {"GenuineIntel-6-55-7", 4, 4, 3, false},
		{"GenuineIntel-6-6A", 5, 8, 4, false},   {"GenuineIntel-6-97", 5, 6, 3, true},
		{"GenuineIntel-6-AD", 5, 8, 4, false},   {"AuthenticAMD-16-4", 0, 4, 0, false},
		{"AuthenticAMD-26-2", 0, 6, 0, false},   {"0x00000000410fd4f0", 0, 6, 1, false},
	};

	for (size_t i = 0; i < ARRAY_SIZE(models); i++) {
		const struct cpu_identity cpu = model_host(models[i].model, NULL).cpu;

		ck_assert_msg(cpu.counters.version == models[i].version &&
				      cpu.counters.general == models[i].general &&
				      cpu.counters.fixed == models[i].fixed &&
				      (cpu_model(&cpu)->pmus.small_core != FILES_NONE) ==
					      models[i].hybrid,
			      "%s", models[i].model);
	}
}
END_TEST

START_TEST(a_bad_description_changes_nothing)
{
	static const char *const bad[][2] = {
		{"", NULL},
		{"skylak", NULL},
		{"GenuineIntel-6", NULL},
		{"GenuineIntel-F-2", NULL},
		{"GenuineIntel-6--1", NULL},
		{"GenuineIntel-6-100", NULL},
		{"GenuineIntel-6-55-4-1", NULL},
		{"0x", NULL},
		{"0x1410fd0c0", NULL},
		{NULL, "1,2"},
		{NULL, "1,2,3,4"},
		{NULL, "0x100000000,0,0"},
		{"AuthenticAMD-25-1", "0x07300403,0,0x603"},
	};
	struct cpu_identity cpu = identify();
	struct error error;

	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		ck_assert_int_eq(cpu_describe(bad[i][0], bad[i][1], &cpu, &error), -EINVAL);
		ck_assert_contains(error.text, bad[i][1] ? "leaf 0xA" : "no CPU model");
		ck_assert_str_eq(cpu.name, "GenuineIntel-6-55-4");
	}
}
END_TEST

START_TEST(a_glob_matches_with_or_without_the_stepping)
{
	const struct cpu_identity cpu = model_host("GenuineIntel-6-F-B", NULL).cpu;

	ck_assert(cpu_matches(&cpu, "genuineintel-6-f"));
	ck_assert(cpu_matches(&cpu, "GenuineIntel-6-0F"));
	ck_assert(cpu_matches(&cpu, "GenuineIntel-6-F-[A-D]"));
	ck_assert(!cpu_matches(&cpu, "GenuineIntel-6-F-6"));
	ck_assert(!cpu_matches(&cpu, "GenuineIntel-6"));
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("cpu");
	TCase *tests = tcase_create("cpu");

	tcase_add_checked_fixture(tests, set_up, tear_down);
	tcase_add_test(tests, leaf_0a_is_read_in_full);
	tcase_add_test(tests, a_leaf_past_the_last_one_is_not_believed);
	tcase_add_test(tests, core_2_has_the_fixed_counters_that_it_denies_unless_virtual);
	tcase_add_test(tests, the_hypervisor_is_named_in_plain_text);
	tcase_add_test(tests, amd_tells_its_counters_in_the_extended_leaves);
	tcase_add_test(tests, arm_is_known_by_the_midr_of_an_online_cpu);
	tcase_add_test(tests, an_arm_guest_is_known_by_its_firmware);
	tcase_add_test(tests, a_described_model_has_its_usual_counters);
	tcase_add_test(tests, a_bad_description_changes_nothing);
	tcase_add_test(tests, a_glob_matches_with_or_without_the_stepping);
	suite_add_tcase(suite, tests);
	return suite;
}
