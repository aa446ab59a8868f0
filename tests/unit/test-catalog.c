#include <inttypes.h>
#include <link.h>
#include <stdio.h>

#include "lib/events/sources/builtin.h"
#include "lib/events/syntax/generic-names.h"
#include "tests/unit/support/resolver.h"

#define SPELLED(text) ((struct event_request){.spelling = (text)})
#define CONFINED(text) ((struct event_request){.spelling = (text), .confined = true})

static const struct {
	const char *spelling;
	uint32_t type;
	uint64_t config;
	const char *via;
	const char *stem;
} on_skylake[] = {
	{"cycles", 4, 0x3c, "fixed", "cycles"},
	{"CPU-Cycles", 4, 0x3c, "fixed", "cycles"},
	{"unhalted_core_cycles", 4, 0x3c, "fixed", "cycles"},
	{"cycles:u", 4, 0x3c, "fixed", "cycles_user"},
	{"cycles:uk", 4, 0x3c, "fixed", "cycles"},
	{"instructions:k", 4, 0xc0, "fixed", "instructions_kernel"},
	{"cycles:c=2:i", 4, 0x280003c, "architectural", "cycles_c_2_i"},
	{"cycles:any", 4, 0x20003c, "fixed", "cycles_any"},
	{"ref-cycles", 4, 0x300, "fixed", "ref_cycles"},
	{"unhalted_reference_cycles", 4, 0x300, "fixed", "ref_cycles"},
	{"bus-cycles", 4, 0x13c, "architectural", "bus_cycles"},
	{"branch-instructions", 4, 0xc4, "architectural", "branches"},
	{"idle-cycles-frontend", 0, 7, "generic", "stalled_cycles_frontend"},
	{"L1-dcache-load-misses", 3, 0x10000, "generic", "l1_dcache_load_misses"},
	{"l1d-read-miss", 3, 0x10000, "generic", "l1_dcache_load_misses"},
	{"LLC-stores", 3, 0x102, "generic", "llc_stores"},
	{"dTLB-prefetch-misses", 3, 0x10203, "generic", "dtlb_prefetch_misses"},
	{"iTLB-misses", 3, 0x10004, "generic", "itlb_load_misses"},
	{"branch-load-misses", 3, 0x10005, "generic", "branch_load_misses"},
	{"cs", 1, 3, "software", "context_switches"},
	{"cs:k", 1, 3, "software", "context_switches_kernel"},
	{"faults:u", 1, 2, "software", "page_faults_user"},
	{"r01c4", 4, 0x1c4, "raw", "r01c4"},
	{"R0x1C4:u", 4, 0x1c4, "raw", "r0x1c4_user"},
	{"cpu/r01c4/", 4, 0x1c4, "raw", "cpu_r01c4"},
	{"cpu/config=0x1c4/", 4, 0x1c4, "raw", "cpu_config_0x1c4"},
	{"cpu/event=0x3c,umask=0x1,cmask=2,inv,name=x/", 4, 0x280013c, "raw", "x"},
	{"CPU/Event=0x3c, period=1000, name='a.B'/u", 4, 0x3c, "raw", "a_b_user"},
	{"cpu/event=0xc0/:k", 4, 0xc0, "raw", "cpu_event_0xc0_kernel"},
	{"cpu/instructions,cmask=1/", 4, 0x10000c0, "architectural", "cpu_instructions_cmask_1"},
};

START_TEST(events_are_spelled_as_perf_spells_them)
{
	RESOLVER(resolver, sim_new_skylake("0"), NULL);

	for (size_t i = 0; i < ARRAY_SIZE(on_skylake); i++) {
		const char *spelling = on_skylake[i].spelling;
		const struct encoding *encoding = encoded(resolver, spelling);
		const char *stem = resolved(resolver, spelling).stem;

		ck_assert_msg(encoding->code.type == on_skylake[i].type &&
				      encoding->code.config == on_skylake[i].config,
			      "%s is %u, %#" PRIx64, spelling, encoding->code.type,
			      encoding->code.config);
		ck_assert_str_eq(via_name(encoding->via), on_skylake[i].via);
		ck_assert_str_eq(stem, on_skylake[i].stem);
		ck_assert_int_eq(encoding->code.exclude_kernel, text_ends_with(stem, "_user"));
		ck_assert_int_eq(encoding->code.exclude_user, text_ends_with(stem, "_kernel"));
	}
}
END_TEST

START_TEST(every_generic_name_finds_itself)
{
	struct generic_event event;
	struct generic_event found;
	size_t n = 0;

	for (; generic_at(n, &event); n++) {
		ck_assert_msg(generic_find(event.name, &found), "%s", event.name);
		ck_assert_uint_eq(found.type, event.type);
		ck_assert_uint_eq(found.config, event.config);
	}
	ck_assert_uint_eq(n, 52);
	ck_assert(!generic_find("iTLB-stores", &found));
	ck_assert(!generic_find("LLC-loads-", &found));
	ck_assert(!generic_find("LLC", &found));
}
END_TEST

START_TEST(clocks_count_seconds)
{
	RESOLVER(resolver, NULL, NULL);

	ck_assert_str_eq(resolved(resolver, "cpu-clock").unit, "seconds");
	ck_assert_double_eq(encoded(resolver, "task-clock")->scale, 1e-9);
	ck_assert_ptr_null(resolved(resolver, "page-faults").unit);
	ck_assert_double_eq(encoded(resolver, "page-faults")->scale, 1);
}
END_TEST

static const char *const always_wrong[][2] = {
	{"", "needs a name"},
	{"cycles:", "not a modifier"},
	{"cycles:x", "'x' is not a modifier"},
	{"cycles,instructions", "by itself"},
	{"{cycles}", "one event is expected"},
	{"l2_rqsts.*", "only tracepoints and PMUs take wildcards"},
	{"cy\033cles", "\\x1b"},
	{"event=0x3c", "between slashes"},
	{"cpu/event=0x3c", "put quotes around"},
	{"cpu//", "none of them empty"},
	{"cpu/name=x/", "what to count"},
	{"cpu/event=1,name=./", "letter or a digit"},
	{"cpu/evnet=0x3c/", "did you mean 'event'"},
	{"cpu/event=zz/", "takes a number"},
	{"cpu/event=0x10000/", "out of range"},
	{"cpu/event=1,umask=0x100/", "out of range"},
	{"cycles:cmask=256", "out of range"},
	{"r10000000000000000", "64 bits"},
	{"cycles:pc", "pin control"},
	{"cpu/event=0x3c,pc/", "pin control"},
	{"r8003c", "pin control"},
	{"cpu-clock:u", "ignores it"},
	{"task-clock:k", "ignores it"},
	{"context-switches:u", "always be zero"},
	{"migrations:u", "always be zero"},
	{"sched:sched_switch:u", "would be zero"},
	{"page-faults:c=1", "only a hardware event"},
	{"page-faults:p", "only a hardware event"},
	{"software/config=2/", "takes no terms"},
};

START_TEST(what_is_wrong_everywhere_is_refused_on_every_cpu)
{
	static const char *const models[] = {NULL, NEHALEM, ALDER_LAKE, ZEN3};
	RESOLVER(resolver, NULL, models[_i]);
	char long_name[600] = "";

	for (size_t i = 0; i < ARRAY_SIZE(always_wrong); i++)
		ck_assert_contains(refused(resolver, SPELLED(always_wrong[i][0])),
				   always_wrong[i][1]);
	memset(long_name, 'a', sizeof(long_name) - 1);
	ck_assert_contains(refused(resolver, SPELLED(long_name)), "at most 512");
	ck_assert_contains(refused(resolver, (struct event_request){.spelling = "task-clock",
								    .modifiers = "u=1"}),
			   "ignores it");
}
END_TEST

START_TEST(what_this_cpu_lacks_is_only_unavailable)
{
	RESOLVER(core2, NULL, CORE2);
	RESOLVER(zen, NULL, ZEN3);

	ck_assert_contains(unavailable(core2, "cycles:any", REASON_UNSUPPORTED), "version");
	unavailable(core2, "cpu/event=0x3c,any/", REASON_UNSUPPORTED);
	unavailable(core2, "cpu/event=0x1a0/", REASON_UNSUPPORTED);
	unavailable(core2, "r1000000a0", REASON_UNSUPPORTED);
	unavailable(zen, "cpu/event=0xb7,offcore_rsp=1/", REASON_UNSUPPORTED);
	unavailable(zen, "L1-dcache-loads:c=1", REASON_UNSUPPORTED);
	ck_assert_uint_eq(encoded(zen, "cpu/event=0x1a0,umask=1/")->code.config, 0x1000001a0);
}
END_TEST

START_TEST(other_peoples_work_is_refused_however_it_is_spelled)
{
	static const char *const cases[][2] = {
		{NEHALEM, "cycles:any"},
		{NEHALEM, "r20003c"},
		{NEHALEM, "cpu/event=0x3c,any/"},
		{NEHALEM, "cpu/config=0x20003c/"},
		{NEHALEM, "cpu/cycles,any=1/"},
		{CORE2, "rc029"},
		{CORE2, "cpu/event=0x70,umask=0x60/"},
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		RESOLVER(resolver, NULL, cases[i][0]);

		encoded(resolver, cases[i][1]);
		ck_assert_contains(refused(resolver, CONFINED(cases[i][1])), "other people's work");
	}
}
END_TEST

START_TEST(config_keys_change_the_code_and_the_stem)
{
	RESOLVER(resolver, NULL, NEHALEM);
	const struct event_request request = {.spelling = "r010e",
					      .modifiers = "cmask=1,inv=1,u=1"};
	struct resolution resolution;

	ck_assert_int_eq(
		catalog_resolve(resolver->catalog, &request, &resolver->arena, &resolution, NULL),
		0);
	ck_assert_uint_eq(resolution.routes[0].encodings[0].code.config, 0x180010e);
	ck_assert_str_eq(resolution.stem, "r010e_cmask_1_inv_1_user");
	ck_assert(resolution.user_only && resolution.raw);
}
END_TEST

START_TEST(raw_codes_get_their_counters)
{
	RESOLVER(resolver, NULL, NEHALEM);

	ck_assert_uint_eq(encoded(resolver, "r0151")->needs.general, 0x3);
	ck_assert_uint_eq(encoded(resolver, "r01c4")->needs.general, 0xf);
	ck_assert_uint_eq(encoded(resolver, "r0300")->needs.general, 0);
	ck_assert_uint_eq(encoded(resolver, "cpu/event=0xb7,umask=1,offcore_rsp=0x4001/")
				  ->needs.register_value,
			  0x4001);
}
END_TEST

START_TEST(the_fallback_lists_equal_codes_once_and_ends_with_the_kernels)
{
	RESOLVER(resolver, NULL, NEHALEM);
	const struct route *route = resolved(resolver, "instructions:u").routes;

	ck_assert_uint_eq(route->n_encodings, 3);
	ck_assert_int_eq(route->encodings[0].via, VIA_FIXED);
	ck_assert_uint_eq(route->encodings[1].code.config, 0x1c0);
	ck_assert_uint_eq(route->encodings[2].code.type, PERF_TYPE_HARDWARE);
	ck_assert_uint_eq(route->encodings[2].code.config, PERF_COUNT_HW_INSTRUCTIONS);
	ck_assert(route->encodings[2].code.exclude_kernel);

	route = resolved(resolver, "instructions:c=1").routes;
	for (size_t i = 0; i < route->n_encodings; i++)
		ck_assert_int_ne(route->encodings[i].via, VIA_GENERIC);
}
END_TEST

START_TEST(amd_and_arm_never_get_an_intel_code)
{
	static const char *const names[] = {
		"cycles",
		"instructions",
		"branches",
		"branch-misses",
		"cache-misses",
		"ref-cycles",
		"unhalted_core_cycles",
		"llc_misses",
		"inst_retired.any",
		"l2_rqsts.miss",
		"L2_RQSTS:MISS",
		"skx::L2_RQSTS:MISS",
		"slots",
		"uops_issued.any",
	};
	RESOLVER(resolver, _i ? NULL : sim_new_zen("0"), _i ? NEOVERSE_N1 : NULL);

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		const struct route *route = resolved(resolver, names[i]).routes;

		for (size_t j = 0; j < route->n_encodings; j++)
			ck_assert_msg(route->encodings[j].via == VIA_GENERIC ||
					      (_i && route->encodings[j].via == VIA_SYSFS),
				      "%s", names[i]);
	}
	ck_assert_uint_eq(encoded(resolver, "cycles")->code.type, PERF_TYPE_HARDWARE);
}
END_TEST

START_TEST(an_unknown_intel_model_gets_architectural_events_and_no_guess)
{
	struct sim *sim = sim_new_skylake("0");

	sim_set_model(sim, "GenuineIntel", 6, 0xf0);
	RESOLVER(resolver, sim, NULL);

	ck_assert_int_eq(encoded(resolver, "cycles")->via, VIA_FIXED);
	ck_assert_uint_eq(encoded(resolver, "instructions")->code.config, 0xc0);
	ck_assert_int_eq(encoded(resolver, "branch-misses")->via, VIA_ARCHITECTURAL);
	ck_assert_contains(unavailable(resolver, "l2_rqsts.miss", REASON_UNKNOWN),
			   "/usr/share/pmcd/events");
}
END_TEST

START_TEST(each_kind_of_core_gets_its_own_type_and_code)
{
	struct sim *sim = sim_new_hybrid();

	sim_write(sim, "event=0xcd,umask=0x2\n", DEVICES "/cpu_core/events/mem-stores");
	sim_write(sim, "event=0xd0,umask=0x6\n", DEVICES "/cpu_atom/events/mem-stores");
	sim_write(sim, "event=0xc9,umask=0x1\n", DEVICES "/cpu_core/events/tx-start");
	RESOLVER(resolver, sim, NULL);

	struct resolution resolution = resolved(resolver, "mem-stores");
	ck_assert_uint_eq(resolution.n_routes, 2);
	ck_assert_str_eq(resolution.routes[0].pmu, "cpu_atom");
	ck_assert_uint_eq(resolution.routes[0].encodings[0].code.type, 10);
	ck_assert_uint_eq(resolution.routes[0].encodings[0].code.config, 0x6d0);
	ck_assert_uint_eq(resolution.routes[1].encodings[0].code.type, 4);
	ck_assert_uint_eq(resolution.routes[1].encodings[0].code.config, 0x2cd);

	resolution = resolved(resolver, "tx-start");
	ck_assert_int_eq(resolution.reason, REASON_NONE);
	ck_assert_uint_eq(resolution.routes[0].n_encodings, 0);
	ck_assert_int_eq(resolution.routes[0].reason, REASON_UNSUPPORTED);

	resolution = resolved(resolver, "LLC-loads");
	ck_assert_uint_eq(resolution.routes[0].encodings[0].code.config, UINT64_C(10) << 32 | 2);
	ck_assert_uint_eq(resolution.routes[1].encodings[0].code.config, UINT64_C(4) << 32 | 2);

	resolution = resolved(resolver, "cpu/event=0xc4/");
	ck_assert(resolution.n_routes == 2 && !resolution.pmu_named);
	ck_assert(resolved(resolver, "cpu_atom/cycles/").pmu_named);
	ck_assert_uint_eq(encoded(resolver, "cpu_atom/cycles/")->code.type, 10);
}
END_TEST

START_TEST(without_a_pmu_hardware_events_say_so_and_software_ones_resolve)
{
	static const char *const names[] = {"cycles", "LLC-loads", "r01c4", "cpu/event=0x3c/",
					    "llc_misses"};
	RESOLVER(resolver, NULL, NULL);

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		ck_assert_contains(unavailable(resolver, names[i], REASON_NO_PMU), "pass-through");
	ck_assert_contains(unavailable(resolver, "power/energy-pkg/", REASON_NO_PMU),
			   "no PMU 'power'");
	ck_assert_int_eq(resolved(resolver, "power/energy-pkg/").class, EVENT_UNCORE);
	ck_assert_str_eq(resolved(resolver, "cpu-cycles:u").stem, "cycles_user");
	encoded(resolver, "page-faults");
	ck_assert_uint_eq(resolver->sim->n_opens, 0);
}
END_TEST

START_TEST(top_down_events_bring_slots_as_their_leader)
{
	static const char *const models[] = {ICE_LAKE, EMERALD_RAPIDS, "GenuineIntel-6-AD"};
	RESOLVER(resolver, NULL, models[_i]);
	RESOLVER(skylake, NULL, SKYLAKE);
	const struct encoding *metric = encoded(resolver, "topdown-be-bound:u");
	const struct encoding *slots = encoded(resolver, "slots:u");

	ck_assert_uint_eq(metric->code.config, 0x8300);
	ck_assert_uint_eq(metric->needs.general, 0);
	ck_assert(slots->leads && metric->companion->leads && !metric->leads);
	ck_assert(event_code_equal(&metric->companion->code, &slots->code));
	ck_assert_ptr_nonnull(encoded(resolver, "cpu/event=0,umask=0x80/")->companion);
	unavailable(skylake, "r8000", REASON_UNSUPPORTED);
}
END_TEST

START_TEST(small_cores_count_top_down_without_slots)
{
	RESOLVER(resolver, NULL, ALDER_LAKE);
	const struct route *routes = resolved(resolver, "topdown-retiring").routes;

	ck_assert_uint_eq(routes[0].encodings[0].code.config, 0xc2);
	ck_assert_ptr_null(routes[0].encodings[0].companion);
	ck_assert_uint_eq(routes[1].encodings[0].companion->code.config, 0x400);
}
END_TEST

START_TEST(a_common_arm_event_that_the_core_lacks_is_not_opened)
{
	RESOLVER(resolver, NULL, NEOVERSE_N1);

	ck_assert_uint_eq(encoded(resolver, "L1D_CACHE_REFILL")->code.config, 0x3);
	ck_assert_uint_eq(encoded(resolver, "r08")->code.config, 0x8);
	ck_assert_uint_eq(encoded(resolver, "r70")->code.config, 0x70);
	ck_assert_contains(unavailable(resolver, "r3f", REASON_UNSUPPORTED), "would read zero");
	unavailable(resolver, "armv8_pmuv3/event=0x4005/", REASON_UNSUPPORTED);
	unavailable(resolver, "stall_slot", REASON_UNKNOWN);
}
END_TEST

static int is_libpfm(struct dl_phdr_info *info, UNUSED size_t size, UNUSED void *data)
{
	return strstr(info->dlpi_name, "libpfm") != NULL;
}

START_TEST(a_tracepoint_loads_neither_libpfm_nor_event_files)
{
	struct sim *sim = sim_new_skylake("0");

	sim_write(sim, "316\n", "sys/kernel/tracing/events/sched/sched_switch/id");
	sim_write(sim, "77\n", "sys/kernel/tracing/events/odd-one/Mixed_case/id");
	sim_write(sim, "not a mapfile\n", "events/mapfile.csv");
	RESOLVER(resolver, sim, NULL);
	const int loaded = dl_iterate_phdr(is_libpfm, NULL);

	ck_assert_uint_eq(encoded(resolver, "sched:sched_switch")->code.type, PERF_TYPE_TRACEPOINT);
	ck_assert_uint_eq(encoded(resolver, "SCHED:Sched_Switch")->code.config, 316);
	ck_assert_uint_eq(encoded(resolver, "odd-one:Mixed_case")->code.config, 77);
	ck_assert_str_eq(resolved(resolver, "sched:sched_switch").stem, "sched_sched_switch");
	unavailable(resolver, "sched:sched_swich", REASON_UNKNOWN);
	encoded(resolver, "cycles");
	ck_assert_int_eq(dl_iterate_phdr(is_libpfm, NULL), loaded);
	ck_assert_str_eq(typo_of(resolver, "sched:sched_swich"), "sched:sched_switch");
}
END_TEST

START_TEST(a_tracepoint_that_cannot_be_checked_is_not_unknown)
{
	RESOLVER(resolver, sim_new_skylake("0"), NULL);

	ck_assert_contains(unavailable(resolver, "sched:sched_switch", REASON_UNSUPPORTED),
			   "mount -t tracefs");
	ck_assert_contains(unavailable(resolver, "mydriver:my_event", REASON_UNSUPPORTED),
			   "mount -t tracefs");
	ck_assert_int_eq(resolved(resolver, "mydriver:my_event").class, EVENT_SOFTWARE);
	unavailable(resolver, "NO_SUCH:EVENT", REASON_UNKNOWN);
}
END_TEST

START_TEST(a_typo_is_a_name_that_no_cpu_has)
{
	RESOLVER(resolver, NULL, NEHALEM);

	ck_assert_str_eq(typo_of(resolver, "cylces:u"), "cycles");
	ck_assert_str_eq(typo_of(resolver, "msr/tcs/"), "msr/tsc/");
	ck_assert_str_eq(typo_of(resolver, "ex_ret_brn_mips"), "ex_ret_brn_misp");
	ck_assert_str_eq(typo_of(resolver, "nothing_like_any_event"), "");
	ck_assert_ptr_null(typo_of(resolver, "ex_ret_brn_misp"));
	ck_assert_ptr_null(typo_of(resolver, "topdown-retiring"));
	ck_assert_ptr_null(typo_of(resolver, "l1d_cache_refill"));
	ck_assert_ptr_null(typo_of(resolver, "power/energy-psys/"));
}
END_TEST

static uint64_t decoded(const struct host *host, const struct event_code *code, const char *name)
{
	struct code_field fields[MAX_CODE_FIELDS];
	const size_t n = encoder_decode(&host->cpu, EVENT_CORE, code, fields);

	for (size_t i = 0; i < n; i++) {
		if (strcmp(fields[i].name, name) == 0)
			return fields[i].value;
	}
	ck_abort_msg("no field %s", name);
	return 0;
}

START_TEST(decoding_an_encoding_gives_back_its_fields)
{
	RESOLVER(resolver, NULL, _i ? ZEN4 : SKYLAKE);
	uint64_t seed = 1;
	char spelling[128];

	for (int round = 0; round < 500; round++) {
		/* These event numbers need no extra register and no fixed counter. */
		const unsigned event = 1 + test_random(&seed) % (_i ? 0xfff : 0xb0);
		const unsigned umask = test_random(&seed) % 256;
		const unsigned cmask = test_random(&seed) % 256;
		const unsigned flags = test_random(&seed) % 4;

		snprintf(spelling, sizeof(spelling), "cpu/event=%#x,umask=%u,cmask=%u,inv=%u%s/",
			 event, umask, cmask, flags & 1, flags & 2 ? ",edge" : "");

		const struct event_code *code = &encoded(resolver, spelling)->code;
		ck_assert_uint_eq(decoded(resolver->host, code, "event"), event);
		ck_assert_uint_eq(decoded(resolver->host, code, "umask"), umask);
		ck_assert_uint_eq(decoded(resolver->host, code, "cmask"), cmask);
		ck_assert_uint_eq(decoded(resolver->host, code, "inv"), flags & 1);
		ck_assert_uint_eq(decoded(resolver->host, code, "edge"), flags >> 1);

		snprintf(spelling, sizeof(spelling), "r%" PRIx64 ":umask=%u:c=%u:i=%u:e=%u",
			 code->config & 0xf000000ff, umask, cmask, flags & 1, flags >> 1);
		ck_assert(event_code_equal(&encoded(resolver, spelling)->code, code));
	}
}
END_TEST

START_TEST(any_text_is_resolved_or_refused)
{
	static const char *const pieces[] = {
		"cpu",    "/",   "/",     ":",     ":",   "::",  ",",    "=",     ".",
		"-",      "'",   " ",     "u",     "any", "r",   "0x3c", "event", "name",
		"cycles", "LLC", "loads", "sched", "msr", "tsc", "unc_", "t",     "1",
	};
	RESOLVER(resolver, NULL, SKYLAKE);
	uint64_t seed = 2;

	for (int round = 0; round < 3000; round++) {
		struct resolution resolution;
		char text[128] = "";
		char *end = text;

		for (uint64_t n = 1 + test_random(&seed) % 7; n > 0; n--)
			end = stpcpy(end, pieces[test_random(&seed) % ARRAY_SIZE(pieces)]);

		const int r = catalog_resolve(resolver->catalog, &SPELLED(text), &resolver->arena,
					      &resolution, NULL);
		ck_assert_msg(r == -EINVAL || (r == 0 && *resolution.stem &&
					       !resolution.reason == !resolution.detail),
			      "%s", text);
	}
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("catalog");
	TCase *tests = tcase_create("catalog");

	tcase_add_test(tests, events_are_spelled_as_perf_spells_them);
	tcase_add_test(tests, every_generic_name_finds_itself);
	tcase_add_test(tests, clocks_count_seconds);
	tcase_add_loop_test(tests, what_is_wrong_everywhere_is_refused_on_every_cpu, 0, 4);
	tcase_add_test(tests, what_this_cpu_lacks_is_only_unavailable);
	tcase_add_test(tests, other_peoples_work_is_refused_however_it_is_spelled);
	tcase_add_test(tests, config_keys_change_the_code_and_the_stem);
	tcase_add_test(tests, raw_codes_get_their_counters);
	tcase_add_test(tests, the_fallback_lists_equal_codes_once_and_ends_with_the_kernels);
	tcase_add_loop_test(tests, amd_and_arm_never_get_an_intel_code, 0, 2);
	tcase_add_test(tests, an_unknown_intel_model_gets_architectural_events_and_no_guess);
	tcase_add_test(tests, each_kind_of_core_gets_its_own_type_and_code);
	tcase_add_test(tests, without_a_pmu_hardware_events_say_so_and_software_ones_resolve);
	tcase_add_loop_test(tests, top_down_events_bring_slots_as_their_leader, 0, 3);
	tcase_add_test(tests, small_cores_count_top_down_without_slots);
	tcase_add_test(tests, a_common_arm_event_that_the_core_lacks_is_not_opened);
	tcase_add_test(tests, a_tracepoint_loads_neither_libpfm_nor_event_files);
	tcase_add_test(tests, a_tracepoint_that_cannot_be_checked_is_not_unknown);
	tcase_add_test(tests, a_typo_is_a_name_that_no_cpu_has);
	tcase_add_loop_test(tests, decoding_an_encoding_gives_back_its_fields, 0, 2);
	tcase_add_test(tests, any_text_is_resolved_or_refused);
	suite_add_tcase(suite, tests);
	return suite;
}
