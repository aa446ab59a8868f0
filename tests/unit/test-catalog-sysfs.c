#include "lib/cpu/features.h"
#include "lib/cpu/models.h"
#include "lib/host/detect.h"
#include "lib/host/pmu.h"
#include "tests/unit/support/resolver.h"

static struct sim *with_memory_controllers(void)
{
	static const char *const names[] = {"uncore_imc_0", "uncore_imc_10", "uncore_imc_2"};
	struct sim *sim = sim_new_skylake("0-3");

	for (unsigned i = 0; i < ARRAY_SIZE(names); i++) {
		sim_add_pmu(sim, names[i], 20 + i, "cpumask", "0,2\n");
		sim_write(sim, "event=0x04,umask=0x03\n", DEVICES "/%s/events/cas_count_read",
			  names[i]);
		sim_write(sim, "6.103515625e-5\n", DEVICES "/%s/events/cas_count_read.scale",
			  names[i]);
		sim_write(sim, "MiB\n", DEVICES "/%s/events/cas_count_read.unit", names[i]);
		sim_write(sim, "event=0xff\n", DEVICES "/%s/events/clockticks", names[i]);
	}
	sim_add_pmu(sim, "uncore_imc_free_running_0", 30, "cpumask", "0\n");
	sim_write(sim, "event=0xff,umask=0x10\n",
		  DEVICES "/uncore_imc_free_running_0/events/clockticks");
	return sim;
}

static const struct pmu *host_find_pmu(const struct host *host, const char *name)
{
	for (size_t i = 0; i < host->n_pmus; i++) {
		if (strcmp(host->pmus[i].name, name) == 0)
			return &host->pmus[i];
	}
	return NULL;
}

START_TEST(the_host_knows_its_pmus_in_version_order)
{
	struct sim *sim = with_memory_controllers();
	struct cpuset cpus;

	sim_write(sim, "1\n", "proc/sys/kernel/nmi_watchdog");
	sim_write(sim, "nonsense\n", DEVICES "/broken/type");
	RESOLVER(resolver, sim, NULL);
	const struct host *host = resolver->host;
	const struct pmu *second = host_find_pmu(host, "uncore_imc_2");

	ck_assert(host->nmi_watchdog && !host->hybrid && !host->described);
	ck_assert(host_find_pmu(host, "cpu")->core && second->has_cpumask && !second->core);
	ck_assert_str_eq(second->kind, "uncore_imc");
	ck_assert_str_eq(second[1].name, "uncore_imc_10");
	ck_assert_ptr_null(host_find_pmu(host, "broken"));
	ck_assert_int_eq(pmu_read_cpus(host->kernel, "uncore_imc_2", &cpus), 0);
	ck_assert_uint_eq(cpus.words[0], 0x5);
	ck_assert_int_eq(pmu_read_cpus(host->kernel, "cpu", &cpus), -ENOENT);
}
END_TEST

START_TEST(a_described_host_has_the_pmus_of_its_model)
{
	for (unsigned model = 1; model <= 0xff; model++) {
		CLEANUP(host_freep) struct host *host = NULL;
		CLEANUP(arena_release) struct arena arena = {0};
		struct kernel kernel;

		kernel_init_linux(&kernel, NULL, NULL);
		ck_assert_int_eq(host_new(&kernel, arena_printf(&arena, "GenuineIntel-6-%X", model),
					  NULL, &host, NULL),
				 0);
		ck_assert_msg(host->hybrid ==
				      (cpu_model(&host->cpu)->pmus.small_core != FILES_NONE),
			      "model %X", model);
		ck_assert_msg(!!host_find_pmu(host, "uncore") == cpu_has_nehalem_uncore(&host->cpu),
			      "model %X", model);
		ck_assert_msg(host_find_pmu(host, host->hybrid ? "cpu_core" : "cpu"), "model %X",
			      model);
	}
}
END_TEST

START_TEST(a_copied_sysfs_beats_what_a_model_assumes)
{
	RESOLVER(resolver, with_memory_controllers(), EMERALD_RAPIDS);

	ck_assert_uint_eq(encoded(resolver, "uncore_imc/cas_count_read/")->code.config, 0x304);
	ck_assert_uint_eq(encoded(resolver, "power/energy-ram/")->code.config, 3);
}
END_TEST

START_TEST(an_event_that_only_sysfs_has_is_used_by_name)
{
	struct sim *sim = sim_new_skylake("0");

	sim_write(sim, "event=0x42,umask=0x7,edge,cmask=1\n", DEVICES "/cpu/events/Brand-new");
	RESOLVER(resolver, sim, NULL);

	ck_assert_uint_eq(encoded(resolver, "brand-new")->code.config, 0x1040742);
	ck_assert_int_eq(encoded(resolver, "cpu/BRAND-NEW/")->via, VIA_SYSFS);
	ck_assert_uint_eq(encoded(resolver, "cpu/umask=8,brand-new/")->code.config, 0x1040842);
	ck_assert(encoded(resolver, "brand-new:u")->code.exclude_kernel);
}
END_TEST

START_TEST(scale_and_unit_become_base_units)
{
	static const struct {
		const char *scale, *unit;
		double factor;
		const char *base;
	} cases[] = {
		{"4\n", "", 4, "none"},
		{"2.3283064365386962890625e-10\n", "Joules\n", 0x1p-32, "joules"},
		{"6.103515625e-5\n", "MiB\n", 64, "bytes"},
		{"", "ns\n", 1e-9, "seconds"},
		{"0.5\n", "Flits/Lane\n", 0.5, "flits_lane"},
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct sim *sim = sim_new("0");

		sim_add_pmu(sim, "meter", 20, NULL, NULL);
		sim_write(sim, "event=1\n", DEVICES "/meter/events/a");
		sim_write(sim, cases[i].scale, DEVICES "/meter/events/a.scale");
		sim_write(sim, cases[i].unit, DEVICES "/meter/events/a.unit");
		RESOLVER(resolver, sim, NULL);
		const struct resolution resolution = resolved(resolver, "meter/a/");

		ck_assert_double_eq(resolution.routes[0].encodings[0].scale, cases[i].factor);
		ck_assert_str_eq(resolution.unit ? resolution.unit : "none", cases[i].base);
		ck_assert_int_eq(resolution.class, EVENT_PER_CPU);
		unavailable(resolver, "meter/a.scale/", REASON_UNKNOWN);
	}
}
END_TEST

START_TEST(an_odd_definition_makes_only_its_event_unavailable)
{
	struct sim *sim = sim_new("0");

	sim_add_pmu(sim, "meter", 20, "cpumask", "0\n");
	sim_write(sim, "config3:0-7\n", DEVICES "/meter/format/far");
	sim_write(sim, "event=1,far=1\n", DEVICES "/meter/events/beyond");
	sim_write(sim, "event=0x100\n", DEVICES "/meter/events/wide");
	sim_write(sim, "\n", DEVICES "/meter/events/empty");
	sim_write(sim, "event=1\n", DEVICES "/meter/events/unscaled");
	sim_write(sim, "nan\n", DEVICES "/meter/events/unscaled.scale");
	sim_write(sim, "event=1,umask=?\n", DEVICES "/meter/events/open");
	sim_write(sim, "event=2\n", DEVICES "/meter/events/level");
	sim_write(sim, "1\n", DEVICES "/meter/events/level.snapshot");
	sim_write(sim, "1\n", DEVICES "/meter/events/level.per-pkg");
	RESOLVER(resolver, sim, NULL);

	unavailable(resolver, "meter/beyond/", REASON_UNSUPPORTED);
	unavailable(resolver, "meter/wide/", REASON_UNSUPPORTED);
	unavailable(resolver, "meter/empty/", REASON_UNSUPPORTED);
	unavailable(resolver, "meter/unscaled/", REASON_UNSUPPORTED);
	ck_assert_contains(unavailable(resolver, "meter/open/", REASON_UNSUPPORTED), "umask=N");
	ck_assert_uint_eq(encoded(resolver, "meter/open,umask=3/")->code.config, 0x301);
	ck_assert(encoded(resolver, "meter/level/")->snapshot &&
		  encoded(resolver, "level")->per_package);
}
END_TEST

START_TEST(a_prefix_means_every_unit_of_its_kind)
{
	static const char *const spellings[] = {"uncore_imc/cas_count_read/", "imc/cas_count_read/",
						"cas_count_read"};
	RESOLVER(resolver, with_memory_controllers(), NULL);

	for (size_t i = 0; i < ARRAY_SIZE(spellings); i++) {
		const struct resolution resolution = resolved(resolver, spellings[i]);

		ck_assert_int_eq(resolution.class, EVENT_UNCORE);
		ck_assert_str_eq(resolution.routes[0].pmu, "uncore_imc");
		ck_assert_uint_eq(resolution.routes[0].n_units, 3);
		ck_assert_double_eq(resolution.routes[0].encodings[0].scale, 64);
	}
	ck_assert_str_eq(resolved(resolver, spellings[0]).stem, "imc_cas_count_read");
	ck_assert_uint_eq(resolved(resolver, "uncore_imc_2/event=4/").routes[0].n_units, 1);
	ck_assert_uint_eq(encoded(resolver, "uncore_imc_2/event=4/")->code.type, 22);
	ck_assert_contains(unavailable(resolver, "clockticks", REASON_UNSUPPORTED), "name one");
	unavailable(resolver, "uncore_imc_1/event=4/", REASON_NO_PMU);
	ck_assert_contains(refused(resolver, (struct event_request){.spelling = "imc/event=4/u"}),
			   "only a core's PMU");
}
END_TEST

START_TEST(units_that_disagree_are_not_summed)
{
	struct sim *sim = with_memory_controllers();

	sim_remove(sim, DEVICES "/uncore_imc_10/events/cas_count_read");
	RESOLVER(resolver, sim, NULL);

	ck_assert_contains(unavailable(resolver, "uncore_imc/cas_count_read/", REASON_UNSUPPORTED),
			   "uncore_imc_10");
	encoded(resolver, "uncore_imc_0/cas_count_read/");
}
END_TEST

START_TEST(nehalems_uncore_takes_a_threshold_but_no_occupancy_reset)
{
	RESOLVER(resolver, NULL, NEHALEM);
	const struct encoding *encoding = encoded(resolver, "qmc_normal_reads_any:c=2:i");

	ck_assert_uint_eq(encoding->code.config, 0x2800f2c);
	ck_assert_uint_eq(encoding->needs.general, 0xff);
	ck_assert_uint_eq(encoded(resolver, "uncore/clockticks/")->needs.general, 0);
	ck_assert_contains(
		refused(resolver, (struct event_request){.spelling = "uncore/config=0x2012c/"}),
		"occupancy");
	ck_assert_contains(
		refused(resolver, (struct event_request){.spelling = "uncore/event=1,occ_reset/"}),
		"occupancy");
}
END_TEST

START_TEST(a_split_field_is_filled_from_its_lowest_bit)
{
	struct sim *sim = sim_new("0");
	uint64_t seed = 3;

	sim_add_pmu(sim, "meter", 20, NULL, NULL);
	sim_write(sim, "config1:1,6-10,44\n", DEVICES "/meter/format/split");
	RESOLVER(resolver, sim, NULL);

	ck_assert_uint_eq(encoded(resolver, "meter/split=0x43/")->code.config1,
			  UINT64_C(1) << 44 | 0x42);
	refused(resolver, (struct event_request){.spelling = "meter/split=0x80/"});
	for (int round = 0; round < 1000; round++) {
		const struct pmu_field field = {.mask = test_random(&seed) | 1};
		const uint64_t value =
			test_random(&seed) >> (64 - __builtin_popcountll(field.mask));
		const uint64_t before = test_random(&seed);
		uint64_t word = before;

		ck_assert(pmu_field_set(&field, value, &word));
		ck_assert_uint_eq(pmu_field_get(&field, word), value);
		ck_assert_uint_eq(word & ~field.mask, before & ~field.mask);
	}
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("catalog-sysfs");
	TCase *tests = tcase_create("catalog-sysfs");

	tcase_add_test(tests, the_host_knows_its_pmus_in_version_order);
	tcase_add_test(tests, a_described_host_has_the_pmus_of_its_model);
	tcase_add_test(tests, a_copied_sysfs_beats_what_a_model_assumes);
	tcase_add_test(tests, an_event_that_only_sysfs_has_is_used_by_name);
	tcase_add_test(tests, scale_and_unit_become_base_units);
	tcase_add_test(tests, an_odd_definition_makes_only_its_event_unavailable);
	tcase_add_test(tests, a_prefix_means_every_unit_of_its_kind);
	tcase_add_test(tests, units_that_disagree_are_not_summed);
	tcase_add_test(tests, nehalems_uncore_takes_a_threshold_but_no_occupancy_reset);
	tcase_add_test(tests, a_split_field_is_filled_from_its_lowest_bit);
	suite_add_tcase(suite, tests);
	return suite;
}
