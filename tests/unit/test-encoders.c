/* The fallback fallback, what the encoders refuse, and decoding. */
#include <inttypes.h>

#include "tests/unit/support/models.h"
#include "tests/unit/support/suite.h"

#define P6 "GenuineIntel-6-1"
#define PENTIUM4 "GenuineIntel-15-2"
#define CORE2 "GenuineIntel-6-F"
#define ATOM "GenuineIntel-6-1C"
#define NEHALEM "GenuineIntel-6-1A"
#define SKYLAKE "GenuineIntel-6-55"
#define ICE_LAKE "GenuineIntel-6-6A"
#define FUTURE "GenuineIntel-6-FE"
#define ZEN4 "AuthenticAMD-25-11"
#define NEOVERSE "0x410fd0c0"

#define VERSION_1 "0x07280201,0,0"
#define DENIES_ALL_BUT_FIXED "0x07300403,0x7f,0x603"
#define DENIES_ALL "0x07280201,0x7f,0"

/* The encodings as text: "fixed 0x3c, model 0x79, generic". */
static void assert_fallback(const char *model, const char *leaf, const char *spelling,
			    const char *expected)
{
	const struct host host = model_host(model, leaf);
	const struct looked_up found = model_lookup(&host, spelling, false);
	const struct core_query query = {&host.cpu, "cpu", found.event.modifiers, false, host.smt};
	struct encoding generic = {.code.config = (uint64_t)found.event.generic,
				   .via = VIA_GENERIC};
	CLEANUP(buffer_release) struct buffer text = {0};

	ck_assert_int_eq(found.result, 1);
	for (size_t i = 0; i < found.event.n_encodings; i++)
		buffer_printf(&text, "%s%s %#" PRIx64, i ? ", " : "",
			      via_name(found.event.encodings[i].via),
			      found.event.encodings[i].code.config);
	if (found.event.generic != BUILTIN_NO_GENERIC && encoder_apply(&query, &generic, NULL) == 0)
		buffer_puts(&text, text.length ? ", generic" : "generic");
	ck_assert_msg(strcmp(buffer_text(&text), expected) == 0, "%s on %s: %s", spelling, model,
		      buffer_text(&text));
}

START_TEST(an_unknown_intel_model_gets_the_architectural_events_under_all_spellings)
{
	static const char *const events[][6] = {
		{"fixed 0xc0, generic", "instructions_retired", "instr_retired.any",
		 "inst_retired.any", "INST_RETIRED:ANY_P"},
		{"fixed 0x3c, generic", "unhalted_core_cycles", "cpu_clk_unhalted.core",
		 "cpu_clk_unhalted.thread", "cpu_clk_unhalted.thread_p"},
		{"fixed 0x300, generic", "unhalted_reference_cycles", "cpu_clk_unhalted.ref"},
		{"architectural 0x13c, generic", "cpu_clk_unhalted.ref_p"},
		{"architectural 0x4f2e, generic", "llc_references", "longest_lat_cache.reference"},
		{"architectural 0x412e, generic", "llc_misses", "longest_lat_cache.miss"},
		{"architectural 0xc4, generic", "branch_instructions_retired",
		 "br_inst_retired.all_branches"},
		{"architectural 0xc5, generic", "branch_misses_retired",
		 "br_misp_retired.all_branches"},
	};

	for (size_t i = 0; i < ARRAY_SIZE(events); i++)
		for (size_t j = 1; events[i][j]; j++)
			assert_fallback(FUTURE, NULL, events[i][j], events[i][0]);
}
END_TEST

START_TEST(an_encoding_that_cpuid_denies_is_skipped)
{
	assert_fallback(FUTURE, VERSION_1, "unhalted_core_cycles", "architectural 0x3c, generic");
	assert_fallback(FUTURE, DENIES_ALL_BUT_FIXED, "instructions_retired",
			"fixed 0xc0, generic");
	assert_fallback(FUTURE, DENIES_ALL, "instructions_retired", "generic");
	assert_fallback(FUTURE, "0x04300403,0,0x603", "llc_misses", "generic");
	assert_fallback(CORE2, DENIES_ALL, "llc_misses", "model 0x412e, generic");
	assert_fallback(NEHALEM, NULL, "instructions_retired", "fixed 0xc0, model 0x1c0, generic");
	assert_fallback(P6, NULL, "unhalted_core_cycles", "model 0x79, generic");
	assert_fallback(PENTIUM4, NULL, "unhalted_core_cycles",
			"model 0x3000020000000000, generic");
	assert_fallback(PENTIUM4, NULL, "instructions_retired",
			"model 0x4c000a0000000000, generic");
}
END_TEST

START_TEST(a_modifier_rules_out_the_fixed_and_generic_encodings)
{
	assert_fallback(SKYLAKE, NULL, "instructions_retired:c=1", "architectural 0x10000c0");
	assert_fallback(SKYLAKE, NULL, "unhalted_core_cycles:any", "fixed 0x20003c");
	assert_fallback(SKYLAKE, DENIES_ALL_BUT_FIXED, "instructions_retired:c=1", "");
	assert_fallback(SKYLAKE, NULL, "unhalted_reference_cycles:edge", "");
	assert_fallback(SKYLAKE, NULL, "unhalted_reference_cycles:u", "fixed 0x300, generic");
}
END_TEST

START_TEST(fallback_never_moves_to_a_look_alike)
{
	assert_fallback(CORE2, VERSION_1, "unhalted_reference_cycles", "");
	assert_fallback(P6, NULL, "unhalted_reference_cycles", "");
	assert_fallback(P6, NULL, "cpu_clk_unhalted.ref_p", "");
	assert_fallback(PENTIUM4, NULL, "llc_references", "");
	assert_fallback(ZEN4, NULL, "llc_misses", "");
	assert_fallback(NEOVERSE, NULL, "branch_misses_retired", "");
}
END_TEST

START_TEST(amd_and_arm_never_get_an_intel_code)
{
	CLEANUP(arena_release) struct arena arena = {0};
	const struct host host = model_host(_i ? NEOVERSE : ZEN4, NULL);
	const struct core_query query = {.cpu = &host.cpu, .pmu = "cpu"};
	struct builtin_event event;

	for (int generic = 0; generic < PERF_COUNT_HW_MAX; generic++) {
		ck_assert_int_eq(fallback_of_generic(&query, generic, &arena, &event, NULL), 0);
		ck_assert_uint_eq(event.n_encodings, 0);
	}
	assert_fallback(host.cpu.name, NULL, "inst_retired.any", "generic");
}
END_TEST

enum verdict {
	INVALID,
	INVALID_IF_CONFINED,
	UNSUPPORTED,
};

static const struct {
	const char *model;
	const char *spelling;
	enum verdict verdict;
	const char *why;
} refusals[] = {
	{NEHALEM, "l1i.hits:cmask=256", INVALID, "0 to 255"},
	{NEHALEM, "l1i.hits:umask=0x100", INVALID, "0 to 255"},
	{NEHALEM, "l1i.hits:cmask=-1", INVALID, "takes a number"},
	{NEHALEM, "l1i.hits:cmask", INVALID, "needs a value"},
	{NEHALEM, "l1i.hits:inv=2", INVALID, "0 to 1"},
	{NEHALEM, "l1i.hits:c=1:cmask=2", INVALID, "twice"},
	{NEHALEM, "l1i.hits:u=0:k=0", INVALID, "nothing to count"},
	{NEHALEM, "uops_retired.any:pppp", INVALID, "0 to 3"},
	{NEHALEM, "mem_inst_retired.latency_above_threshold:ldlat=65536", INVALID, "0 to 65535"},
	{P6, "inst_retired:pc", INVALID, "masks off pin control"},
	{PENTIUM4, "uops_retired.all:cascade", INVALID, "does not offer cascading"},
	{PENTIUM4, "uops_retired.all:force_ovf=1", INVALID, "does not offer forced overflow"},
	{PENTIUM4, "uops_retired.all:threshold=16", INVALID, "0 to 15"},
	{PENTIUM4, "uops_retired.all:edge:compare=0", INVALID, "need compare"},
	{PENTIUM4, "replay_event.nbogus.l1_ld_miss.l2_ld_miss", INVALID, "not both"},
	{CORE2, "l2_ld.self.both_cores", INVALID, "not both"},
	{CORE2, "br_inst_retired.any.taken", INVALID, "not both"},
	{ZEN4, "fp_ops_retired_by_type.scalar_add.scalar_sub", INVALID, "not both"},
	{NEHALEM, "unc_qmc_occupancy.ch0:occ_reset", INVALID, "masks off the occupancy reset"},
	{NEHALEM, "unc_llc_miss:u", INVALID, "user from kernel"},
	{NEHALEM, "unc_clk_unhalted:c=1", INVALID, "fixed clock has no cmask"},
	{NEHALEM, "unhalted_core_cycles:any", INVALID_IF_CONFINED, "other people's work"},
	{CORE2, "l2_ld.both_cores", INVALID_IF_CONFINED, "all cores"},
	{CORE2, "l2_ld:umask=0xcf", INVALID_IF_CONFINED, "all cores"},
	{ATOM, "bus_trans_any.all_agents", INVALID_IF_CONFINED, "all bus agents"},
	{P6, "bus_trans_any.any", INVALID_IF_CONFINED, "all bus agents"},
	{PENTIUM4, "fsb_data_activity.drdy_other", INVALID_IF_CONFINED, "other bus agents"},
	{CORE2, "div:any", UNSUPPORTED, "version 3"},
	{ICE_LAKE, "llc_misses:any", UNSUPPORTED, "no longer"},
	{ZEN4, "ex_ret_brn:any", UNSUPPORTED, "no any"},
	{PENTIUM4, "uops_retired.all:c=1", UNSUPPORTED, "no cmask"},
	{PENTIUM4, "uops_retired.all:p", UNSUPPORTED, "no p"},
	{NEHALEM, "l1i.hits:threshold=1", UNSUPPORTED, "no threshold"},
	{NEHALEM, "l1i.hits:ldlat=3", UNSUPPORTED, "no ldlat"},
	{NEHALEM, "l1i.hits:p", UNSUPPORTED, "precisely"},
	{P6, "inst_retired:p", UNSUPPORTED, "precisely"},
	{CORE2, "l2_ld:umask=0x0f", UNSUPPORTED, "count nothing"},
	{NEHALEM, "offcore_response:offcore_rsp=0x14001", UNSUPPORTED, "0xffff"},
	{NEHALEM, "offcore_response:offcore_rsp=0x4000", UNSUPPORTED, "nothing"},
	{NEHALEM, "mem_inst_retired.latency_above_threshold:c=1", UNSUPPORTED, "cmask"},
};

START_TEST(what_cannot_be_counted_is_refused_with_the_reason)
{
	for (size_t i = 0; i < ARRAY_SIZE(refusals); i++) {
		const struct host host = model_host(refusals[i].model, NULL);
		const bool confined = refusals[i].verdict == INVALID_IF_CONFINED;
		const struct looked_up found = model_lookup(&host, refusals[i].spelling, confined);

		if (refusals[i].verdict == UNSUPPORTED) {
			ck_assert_msg(found.result == 1 && found.event.n_encodings == 0 &&
					      found.event.reason == REASON_UNSUPPORTED,
				      "%s", refusals[i].spelling);
			ck_assert_contains(found.event.detail, refusals[i].why);
			continue;
		}
		ck_assert_msg(found.result == -EINVAL, "%s", refusals[i].spelling);
		ck_assert_contains(found.error.text, refusals[i].why);
		if (confined)
			model_encode(&host, refusals[i].spelling);
	}
}
END_TEST

START_TEST(an_event_of_both_hyper_threads_is_not_counted_for_a_task)
{
	struct host host = model_host(PENTIUM4, NULL);

	ck_assert_uint_eq(model_lookup(&host, "x87_fp_uop", true).event.n_encodings, 1);
	host.smt = true;
	ck_assert_contains(model_lookup(&host, "x87_fp_uop", true).event.detail, "hyper-threads");
	ck_assert_uint_eq(model_lookup(&host, "x87_fp_uop", false).event.n_encodings, 1);
	ck_assert_uint_eq(model_lookup(&host, "x87_fp_retired", true).event.n_encodings, 1);
}
END_TEST

START_TEST(raw_codes_are_checked_like_names)
{
	static const struct {
		const char *model;
		uint64_t config;
		bool confined;
		int result;
	} codes[] = {
		{NEHALEM, 0x5300c0, false, 0},
		{NEHALEM, 0x5100c0, false, -EOPNOTSUPP},
		{NEHALEM, 0x0800c0, false, -EINVAL},
		{NEHALEM, 0x2000c0, true, -EINVAL},
		{NEHALEM, 0x1000000c0, false, -EOPNOTSUPP},
		{NEHALEM, 0x01b7, false, -EOPNOTSUPP},
		{SKYLAKE, 0x1000000c0, false, 0},
		{SKYLAKE, 0x0400, false, -EOPNOTSUPP},
		{ICE_LAKE, 0x0400, false, 0},
		{CORE2, 0x2000c0, false, -EOPNOTSUPP},
		{CORE2, 0xcf29, true, -EINVAL},
		{CORE2, 0xc03b, true, 0},
		{ZEN4, 0x100000120, false, 0},
		{ZEN4, 0x2000c0, false, -EOPNOTSUPP},
		{NEOVERSE, 0x4005, false, 0},
		{NEOVERSE, 0x10011, false, -EOPNOTSUPP},
		{PENTIUM4, 0x4c000a0040000000, false, -EOPNOTSUPP},
		{PENTIUM4, 0x5c00020000000000, false, -EOPNOTSUPP},
		{PENTIUM4, 0x00c0, false, -EOPNOTSUPP},
	};

	for (size_t i = 0; i < ARRAY_SIZE(codes); i++) {
		const struct host host = model_host(codes[i].model, NULL);
		const struct core_query query = {
			&host.cpu, "cpu", {0}, codes[i].confined, host.smt};
		struct encoding raw = {.code = {.type = PERF_TYPE_RAW, .config = codes[i].config},
				       .via = VIA_RAW};

		ck_assert_msg(encoder_apply(&query, &raw, NULL) == codes[i].result,
			      "%#" PRIx64 " on %s", codes[i].config, codes[i].model);
	}
}
END_TEST

START_TEST(letters_choose_the_privilege_level_and_precision)
{
	const struct host host = model_host(CORE2, NULL);
	const struct encoding precise = model_encode(&host, "inst_retired.any:upp");
	const struct event_code both = model_encode(&host, "div:u:k").code;

	ck_assert(precise.code.exclude_kernel && !precise.code.exclude_user);
	ck_assert_uint_eq(precise.code.precise_ip, 2);
	ck_assert_uint_eq(precise.needs.general, 0x1);
	ck_assert_uint_eq(precise.needs.fixed, 0);
	ck_assert(!both.exclude_user && !both.exclude_kernel);
	ck_assert(model_encode(&host, "div:k").code.exclude_user);
	ck_assert(model_encode(&host, "div:u=0").code.exclude_user);
}
END_TEST

static uint64_t decoded(const struct host *host, const struct event_code *code, const char *name)
{
	struct code_field fields[MAX_CODE_FIELDS];
	const size_t n = encoder_decode(&host->cpu, EVENT_CORE, code, fields);

	for (size_t i = 0; i < n; i++)
		if (strcmp(fields[i].name, name) == 0)
			return fields[i].value;
	ck_abort_msg("no field %s", name);
	return 0;
}

START_TEST(decoding_gives_back_the_fields)
{
	static const struct {
		const char *model;
		const char *event;
		uint64_t code;
		struct code_field limits[6];
	} families[] = {
		{P6, "ld_blocks", 0x03, {{"umask", 256}, {"cmask", 256}, {"inv", 2}, {"edge", 2}}},
		{NEHALEM,
		 "l1i.hits",
		 0x80,
		 {{"umask", 256}, {"cmask", 256}, {"inv", 2}, {"edge", 2}, {"any", 2}}},
		{NEHALEM, "mem_inst_retired.latency_above_threshold", 0x0b, {{"ldlat", 65536}}},
		{ZEN4,
		 "ex_ret_ucode_ops",
		 0x1c2,
		 {{"umask", 256}, {"cmask", 256}, {"inv", 2}, {"edge", 2}}},
		{PENTIUM4,
		 "uops_retired.all",
		 39,
		 {{"threshold", 16}, {"complement", 2}, {"edge", 2}}},
	};
	uint64_t seed = 3;

	for (size_t round = 0; round < 2000; round++) {
		const __typeof__(*families) *family = &families[round % ARRAY_SIZE(families)];
		const struct host host = model_host(family->model, NULL);
		CLEANUP(buffer_release) struct buffer spelling = {0};
		uint64_t values[ARRAY_SIZE(family->limits)] = {0};

		buffer_puts(&spelling, family->event);
		for (size_t i = 0; family->limits[i].name; i++) {
			values[i] = test_random(&seed) % family->limits[i].value;
			buffer_printf(&spelling, ":%s=%" PRIu64, family->limits[i].name, values[i]);
		}

		const struct event_code code = model_encode(&host, buffer_text(&spelling)).code;
		ck_assert_uint_eq(decoded(&host, &code, "event"), family->code);
		for (size_t i = 0; family->limits[i].name; i++)
			ck_assert_uint_eq(decoded(&host, &code, family->limits[i].name), values[i]);
	}
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("encoders");
	TCase *tests = tcase_create("encoders");

	tcase_add_test(tests,
		       an_unknown_intel_model_gets_the_architectural_events_under_all_spellings);
	tcase_add_test(tests, an_encoding_that_cpuid_denies_is_skipped);
	tcase_add_test(tests, a_modifier_rules_out_the_fixed_and_generic_encodings);
	tcase_add_test(tests, fallback_never_moves_to_a_look_alike);
	tcase_add_loop_test(tests, amd_and_arm_never_get_an_intel_code, 0, 2);
	tcase_add_test(tests, what_cannot_be_counted_is_refused_with_the_reason);
	tcase_add_test(tests, an_event_of_both_hyper_threads_is_not_counted_for_a_task);
	tcase_add_test(tests, raw_codes_are_checked_like_names);
	tcase_add_test(tests, letters_choose_the_privilege_level_and_precision);
	tcase_add_test(tests, decoding_gives_back_the_fields);
	suite_add_tcase(suite, tests);
	return suite;
}
