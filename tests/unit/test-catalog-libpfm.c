#include <pthread.h>

#include "lib/events/sources/libpfm-environment.h"
#include "lib/events/sources/libpfm.h"
#include "tests/unit/support/resolver.h"

static void need_libpfm(void)
{
	RESOLVER(resolver, NULL, SKYLAKE);

	if (resolved(resolver, "l2_rqsts.miss").reason == REASON_UNKNOWN)
		test_skip("libpfm4 is left out, not installed, or has no x86 tables here");
}

START_TEST(perfs_spelling_and_libpfms_give_one_code)
{
	static const char *const spellings[] = {"l2_rqsts.miss:c=1", "L2_RQSTS:MISS:c=1",
						"skx::l2_rqsts:c=1:miss",
						"cpu/l2_rqsts.miss,cmask=1/"};

	need_libpfm();
	RESOLVER(resolver, NULL, SKYLAKE);
	for (size_t i = 0; i < ARRAY_SIZE(spellings); i++) {
		ck_assert_uint_eq(encoded(resolver, spellings[i])->code.config, 0x1003f24);
		ck_assert_int_eq(encoded(resolver, spellings[i])->via, VIA_LIBPFM);
	}
	ck_assert_str_eq(resolved(resolver, "L2_RQSTS:MISS").stem, "l2_rqsts_miss");
	ck_assert_str_eq(resolved(resolver, "L2_RQSTS:MISS:c=1:u").stem, "l2_rqsts_miss_c_1_user");
	ck_assert_uint_eq(encoded(resolver, "UOPS_ISSUED:ANY")->code.config, 0x10e);
	ck_assert_uint_eq(encoded(resolver, "uops_issued.any:any")->code.config, 0x20010e);
	ck_assert_uint_eq(
		encoded(resolver, "OFFCORE_RESPONSE_0:DMND_DATA_RD:ANY_RESPONSE")->code.config1,
		0x10001);
	ck_assert(resolved(resolver, "mem_load_retired.l1_miss").precise);
	ck_assert(!resolved(resolver, "l2_rqsts.miss").precise);
	ck_assert_contains(unavailable(resolver, "mem_load_retired", REASON_UNSUPPORTED), "umask");
}
END_TEST

START_TEST(a_umask_that_lacks_its_filter_is_no_typo)
{
	need_libpfm();
	RESOLVER(own, NULL, "GenuineIntel-6-4F");
	RESOLVER(other, NULL, "AuthenticAMD-25-1-1");
	ck_assert_contains(unavailable(own, "unc_c_llc_lookup.nid", REASON_UNSUPPORTED), "values");
	ck_assert_ptr_null(typo_of(other, "unc_c_llc_lookup.nid"));
	ck_assert_ptr_nonnull(typo_of(other, "unc_c_llc_lookup.nidd"));
}
END_TEST

START_TEST(intels_code_wins_where_libpfm_differs)
{
	static const struct {
		const char *model, *spelling;
		uint64_t config, config1;
	} cases[] = {
		{"GenuineIntel-6-8F", "topdown.bad_spec_slots", 0x04a4, 0},
		{"GenuineIntel-6-8F", "spr::UOPS_RETIRED:MS", 0x04c2, 8},
		{"GenuineIntel-6-8F", "exe.amx_busy", 0x02b7, 0},
		{"GenuineIntel-6-8F", "L2_RQSTS:MISS:c=1", 0x1003f24, 0},
		{"GenuineIntel-6-6A", "topdown.backend_bound_slots", 0x02a4, 0},
		{"GenuineIntel-6-3A", "move_elimination.int_eliminated", 0x0158, 0},
		{SKYLAKE, "idq_uops_not_delivered.cycles_0_uops_deliv.core", 0x400019c, 0},
	};

	need_libpfm();
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		RESOLVER(resolver, NULL, cases[i].model);
		const struct event_code *code = &encoded(resolver, cases[i].spelling)->code;

		ck_assert_uint_eq(code->config, cases[i].config);
		ck_assert_uint_eq(code->config1, cases[i].config1);
	}
}
END_TEST

START_TEST(no_model_gets_another_models_table)
{
	static const char *const lacking[] = {ALDER_LAKE, EMERALD_RAPIDS, FUTURE_INTEL,
					      "AuthenticAMD-26-2", NEOVERSE_N1};

	need_libpfm();
	for (size_t i = 0; i < ARRAY_SIZE(lacking); i++) {
		RESOLVER(resolver, NULL, lacking[i]);

		ck_assert_contains(unavailable(resolver, "l2_rqsts.miss", REASON_UNKNOWN),
				   "pmu-events");
		unavailable(resolver, "RETIRED_INSTRUCTIONS", REASON_UNKNOWN);
		ck_assert_ptr_null(typo_of(resolver, "l2_rqsts.miss"));
	}

	RESOLVER(skylake, NULL, SKYLAKE);
	unavailable(skylake, "spr::L2_RQSTS:MISS", REASON_UNKNOWN);
	ck_assert_str_eq(typo_of(skylake, "l2_rqsts.misss"), "l2_rqsts.miss");
}
END_TEST

START_TEST(amd_gets_its_own_table)
{
	need_libpfm();
	RESOLVER(resolver, NULL, ZEN3);

	ck_assert_uint_eq(encoded(resolver, "RETIRED_BRANCH_INSTRUCTIONS")->code.config, 0xc2);
	ck_assert_str_eq(resolved(resolver, "UNC_L3_REQUESTS:ALL").routes[0].pmu, "amd_l3");
}
END_TEST

START_TEST(uncore_names_go_to_every_unit_of_their_kind)
{
	need_libpfm();
	RESOLVER(resolver, NULL, SKYLAKE);
	RESOLVER(guest, sim_new_skylake("0"), NULL);

	ck_assert_int_eq(resolved(resolver, "unc_m_cas_count.rd").class, EVENT_UNCORE);
	ck_assert_str_eq(resolved(resolver, "unc_m_cas_count.rd").routes[0].pmu, "uncore_imc");
	ck_assert_uint_eq(encoded(resolver, "UNC_M_CAS_COUNT:RD:t=5")->code.config, 0x5000304);
	ck_assert_uint_eq(encoded(resolver, "UNC_C_TOR_INSERTS:IA_MISS")->code.config1,
			  UINT64_C(0x3b) << 32);
	ck_assert_contains(unavailable(guest, "unc_m_cas_count.rd", REASON_NO_PMU), "uncore_imc");
	unavailable(resolver, "bdx_unc_imc0::UNC_M_CAS_COUNT:RD", REASON_UNKNOWN);
}
END_TEST

START_TEST(fixed_counter_names_keep_their_shared_stem)
{
	static const char *const models[] = {NEHALEM, SKYLAKE, ICE_LAKE, "GenuineIntel-6-8F",
					     EMERALD_RAPIDS};

	for (size_t i = 0; i < ARRAY_SIZE(models); i++) {
		RESOLVER(resolver, NULL, models[i]);

		ck_assert_str_eq(resolved(resolver, "inst_retired.any").stem, "instructions");
		ck_assert_str_eq(resolved(resolver, "cpu_clk_unhalted.thread").stem, "cycles");
		ck_assert_uint_eq(encoded(resolver, "unhalted_reference_cycles")->code.config,
				  0x300);
	}
}
END_TEST

static void *resolve_in_thread(void *data)
{
	struct resolver *resolver = data;
	struct resolution resolution;

	catalog_resolve(resolver->catalog, &(struct event_request){.spelling = "l2_rqsts.miss"},
			&resolver->arena, &resolution, NULL);
	return (void *)resolution.routes;
}

START_TEST(threads_may_race_to_load_it_whatever_the_environment_says)
{
	RESOLVER(first, NULL, SKYLAKE);
	RESOLVER(second, NULL, SKYLAKE);
	pthread_t thread;
	void *theirs;

	libpfm_restore_environment();
	setenv("LIBPFM_FORCE_PMU", "atom", 1);
	ck_assert_int_eq(libpfm_set_environment(), 0);
	ck_assert_int_eq(pthread_create(&thread, NULL, resolve_in_thread, first), 0);

	const struct route *ours = resolve_in_thread(second);
	pthread_join(thread, &theirs);
	need_libpfm();
	ck_assert_uint_eq(ours->encodings[0].code.config, 0x3f24);
	ck_assert_uint_eq(((const struct route *)theirs)->encodings[0].code.config, 0x3f24);
	libpfm_restore_environment();
	ck_assert_ptr_null(getenv("LIBPFM_ENCODE_INACTIVE"));
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("catalog-libpfm");
	TCase *tests = tcase_create("catalog-libpfm");

	tcase_add_test(tests, perfs_spelling_and_libpfms_give_one_code);
	tcase_add_test(tests, a_umask_that_lacks_its_filter_is_no_typo);
	tcase_add_test(tests, intels_code_wins_where_libpfm_differs);
	tcase_add_test(tests, no_model_gets_another_models_table);
	tcase_add_test(tests, amd_gets_its_own_table);
	tcase_add_test(tests, uncore_names_go_to_every_unit_of_their_kind);
	tcase_add_test(tests, fixed_counter_names_keep_their_shared_stem);
	tcase_add_test(tests, threads_may_race_to_load_it_whatever_the_environment_says);
	suite_add_tcase(suite, tests);
	return suite;
}
