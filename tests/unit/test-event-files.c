#include "tests/unit/support/resolver.h"

#define HEADING "Family-model,Version,Filename,EventType,Core Type,Native Model ID,Core Role Name\n"
#define ONE_FILE HEADING EMERALD_RAPIDS ",V1,/X/events/core.json,core,,,\n"
#define WIDGETS "{'EventName':'WIDGETS.MADE','EventCode':'0x24','UMask':'0x3f'}"

/* Writes JSON that is given with single quotes. */
static void write_json(struct sim *sim, const char *path, const char *text)
{
	CLEANUP(freep) char *json = strdup(text);

	ck_assert_ptr_nonnull(json);
	for (char *at = json; (at = strchr(at, '\''));)
		*at = '"';
	sim_write(sim, json, "events/%s", path);
}

static struct sim *with_core_file(const char *text)
{
	struct sim *sim = sim_new("0");

	sim_write(sim, ONE_FILE, "events/mapfile.csv");
	write_json(sim, "X/events/core.json", text);
	return sim;
}

START_TEST(a_file_is_a_bare_array_or_an_object_with_a_header)
{
	static const char *const forms[] = {
		"[" WIDGETS "]",
		"{'Header':{'Version':'1'},'Events':[" WIDGETS "]}",
		"\xef\xbb\xbf[\r\n" WIDGETS "\r\n]\r\n",
		("[7,{'MetricName':'m'},{'EventName':'Widgets.Made','EventCode':36,'UMask':'0X3F',"
		 "'New':[1],'PEBS':'?'}]"),
	};

	for (size_t i = 0; i < ARRAY_SIZE(forms); i++) {
		RESOLVER(resolver, with_core_file(forms[i]), EMERALD_RAPIDS);

		ck_assert_uint_eq(encoded(resolver, "widgets.made")->code.config, 0x3f24);
		ck_assert_int_eq(encoded(resolver, "WIDGETS:MADE:u")->via, VIA_FILE);
	}
}
END_TEST

START_TEST(a_broken_file_is_refused_with_its_place)
{
	static const char *const cases[][2] = {
		{"[\n" WIDGETS ",\n{'EventName':'CU", "core.json:3:16: the event file is cut off"},
		{"", "cut off"},
		{"<!DOCTYPE html>", "not valid JSON"},
		{"{'Header':{}}", "expected an array of events"},
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		RESOLVER(resolver, with_core_file(cases[i][0]), EMERALD_RAPIDS);

		encoded(resolver, "cycles");
		for (int again = 0; again < 2; again++)
			ck_assert_contains(
				refused(resolver,
					(struct event_request){.spelling = "widgets.made"}),
				cases[i][1]);
	}
}
END_TEST

START_TEST(a_broken_mapfile_is_refused_with_its_line)
{
	static const char *const rows[] = {HEADING "GenuineIntel-6-(,V1,/a.json,core\n",
					   HEADING "just text\n",
					   HEADING "(a{99}){99},V1,/a.json,core\n"};

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		RESOLVER(resolver, NULL, EMERALD_RAPIDS);

		sim_write(resolver->sim, rows[i], "events/mapfile.csv");
		ck_assert_contains(refused(resolver, (struct event_request){.spelling = "a.b"}),
				   "mapfile.csv:2:");
	}
}
END_TEST

START_TEST(every_field_reaches_the_code)
{
	RESOLVER(
		resolver,
		with_core_file(
			"[{'EventName':'A','EventCode':'0xa3','UMask':'0x04','CounterMask':'12','"
			"Invert':'1',"
			"'EdgeDetect':'1','Counter':'1,2','BriefDescription':'Text','Precise':'1'},"
			"{'EventName':'OCR','EventCode':'0x2A, "
			"0x2B','UMask':'0x01','MSRIndex':'0x1a6,0x1a7','MSRValue':'0x3FBFC00001'},"
			"{'EventName':'CPU_CLK_UNHALTED.REF_TSC','EventCode':'0x00','UMask':'0x03',"
			"'Counter':'Fixed counter 2'},"
			"{'EventName':'INST_RETIRED.ANY','EventCode':'0x00','UMask':'0x01','"
			"Counter':'Fixed counter 0'},"
			"{'EventName':'TOPDOWN.SLOTS','UMask':'0x4','Counter':'Fixed counter 3'},"
			"{'EventName':'TOPDOWN_FE_BOUND.ALL','UMask':'0x6','Counter':'37'},"
			"{'EventName':'TOPDOWN_RETIRING.ALL','UMask':'0x7','Counter':'Fixed "
			"counter 6'},"
			"{'EventName':'PLACEHOLDER','EventCode':'0x0','UMask':'0x0','Counter':'"
			"Fixed counter 9'},"
			"{'EventName':'WIDE','EventCode':'0x24','CounterMask':'256'},"
			"{'EventName':'WORDY','EventCode':'tbd'},{'EventName':'BARE'}]"),
		EMERALD_RAPIDS);

	ck_assert_uint_eq(encoded(resolver, "a")->code.config, 0xc8404a3);
	ck_assert_uint_eq(encoded(resolver, "a")->needs.general, 0x6);
	ck_assert_str_eq(resolved(resolver, "a").description, "Text");
	ck_assert(resolved(resolver, "a").precise);
	ck_assert_uint_eq(encoded(resolver, "ocr")->code.config, 0x12a);
	ck_assert_uint_eq(encoded(resolver, "ocr")->needs.register_value, 0x3fbfc00001);
	ck_assert_uint_eq(encoded(resolver, "cpu_clk_unhalted.ref_tsc")->code.config, 0x300);
	ck_assert_uint_eq(encoded(resolver, "inst_retired.any")->code.config, 0xc0);
	ck_assert(encoded(resolver, "topdown.slots")->leads);
	ck_assert_uint_eq(encoded(resolver, "topdown_fe_bound.all")->code.config, 0x19c);
	ck_assert_uint_eq(encoded(resolver, "topdown_retiring.all")->code.config, 0x2c2);
	unavailable(resolver, "placeholder", REASON_UNSUPPORTED);
	unavailable(resolver, "wide", REASON_UNSUPPORTED);
	unavailable(resolver, "wordy", REASON_UNSUPPORTED);
	unavailable(resolver, "bare", REASON_UNSUPPORTED);
}
END_TEST

START_TEST(a_file_comes_after_built_in_names_and_before_sysfs_and_libpfm)
{
	struct sim *sim = sim_new("0");

	sim_write(sim,
		  "GenuineIntel-6-55-[01234],V1,/SKX/a.json,core\r\n"
		  "GenuineIntel-6-55-[56789],V1,/CLX/b.json,core\r\n",
		  "events/mapfile.csv");
	write_json(sim, "a.json",
		   "[{'EventName':'L2_RQSTS.MISS','EventCode':'0x11'},"
		   "{'EventName':'mem-stores','EventCode':'0x12'},{'EventName':'cycles','EventCode'"
		   ":'0x13'},"
		   "{'EventName':'unhalted_reference_cycles','EventCode':'0x14'}]");
	write_json(sim, "CLX/b.json", "[" WIDGETS "]");
	RESOLVER(resolver, sim, SKYLAKE);

	ck_assert_uint_eq(encoded(resolver, "l2_rqsts.miss")->code.config, 0x11);
	ck_assert_uint_eq(encoded(resolver, "mem-stores")->code.config, 0x12);
	ck_assert_uint_eq(encoded(resolver, "cycles")->code.config, 0x3c);
	ck_assert_uint_eq(encoded(resolver, "unhalted_reference_cycles")->code.config, 0x300);
	unavailable(resolver, "widgets.made", REASON_UNKNOWN);
	ck_assert_ptr_null(typo_of(resolver, "widgets.made"));
	ck_assert_str_eq(typo_of(resolver, "widgets.maid"), "widgets.made");
}
END_TEST

START_TEST(a_hybrid_cpu_takes_a_file_or_a_unit_for_each_kind_of_core)
{
	RESOLVER(resolver, sim_new_hybrid(), NULL);
	struct sim *sim = resolver->sim;

	if (_i == 0) {
		sim_write(sim,
			  HEADING ALDER_LAKE ",V1,/small.json,hybridcore,0x20,0x1,Atom\n" ALDER_LAKE
					     ",V1,/big.json,hybridcore,0x40,0x1,Core\n",
			  "events/mapfile.csv");
		write_json(sim, "small.json", "[{'EventName':'BOTH','EventCode':'0x71'}]");
		write_json(sim, "big.json",
			   "[{'EventName':'BOTH','EventCode':'0x9c'}," WIDGETS "]");
	} else {
		sim_write(sim, "GenuineIntel-6-(97|9A),v1,lake,core\n", "events/x86/mapfile.csv");
		write_json(sim, "x86/lake/metricgroups.json", "not read");
		write_json(sim, "x86/lake/pipeline.json",
			   "[{'EventName':'BOTH','EventCode':'0x71','Unit':'cpu_atom'},"
			   "{'EventName':'BOTH','EventCode':'0x9c','Unit':'cpu_core'},"
			   "{'EventName':'WIDGETS.MADE','EventCode':'0x24','Unit':'cpu_core'}]");
	}

	const struct route *routes = resolved(resolver, "both").routes;
	ck_assert(routes[0].encodings[0].code.config == 0x71 &&
		  routes[0].encodings[0].code.type == 10);
	ck_assert(routes[1].encodings[0].code.config == 0x9c &&
		  routes[1].encodings[0].code.type == 4);
	routes = resolved(resolver, "widgets.made").routes;
	ck_assert(routes[0].n_encodings == 0 && routes[1].n_encodings == 1);
}
END_TEST

START_TEST(in_the_kernels_layout_the_first_matching_row_wins)
{
	RESOLVER(resolver, NULL, ZEN4);
	struct sim *sim = resolver->sim;

	sim_write(sim,
		  "AuthenticAMD-25-[[:xdigit:]],v1,older,core\n"
		  "AuthenticAMD-25-1[[:xdigit:]],v1,ours,core\n"
		  "AuthenticAMD-25-[[:xdigit:]]+,v1,older,core\n",
		  "events/mapfile.csv");
	write_json(sim, "older/a.json", "[" WIDGETS "]");
	write_json(sim, "ours/a.json",
		   "[{'EventName':'long','EventCode':'0x1a0','UMask':'0x1'},"
		   "{'EventName':'reads','EventCode':'0x0a','RdWrMask':'0x1','Unit':'UMCPMC'}]");
	ck_assert_uint_eq(encoded(resolver, "long")->code.config, 0x1000001a0);
	ck_assert_uint_eq(encoded(resolver, "reads")->code.config, 0x10a);
	ck_assert_str_eq(resolved(resolver, "reads").routes[0].pmu, "amd_umc");
	unavailable(resolver, "widgets.made", REASON_UNKNOWN);
}
END_TEST

START_TEST(arm_files_refer_to_standard_events)
{
	RESOLVER(resolver, NULL, "0x00000000413fd0c1");
	struct sim *sim = resolver->sim;

	sim_write(sim, "# MIDR\n" NEOVERSE_N1 ",v1,arm/n1,core\n", "events/arch/arm64/mapfile.csv");
	write_json(sim, "arch/arm64/recommended.json",
		   "[{'EventName':'LD_SPEC','EventCode':'0x70','BriefDescription':'Loads'},"
		   "{'EventName':'ST_SPEC','EventCode':'0x71'}]");
	write_json(sim, "arch/arm64/arm/n1/a.json",
		   "[{'ArchStdEvent':'LD_SPEC'},{'ArchStdEvent':'GONE'}]");
	ck_assert_uint_eq(encoded(resolver, "ld_spec")->code.config, 0x70);
	ck_assert_str_eq(resolved(resolver, "ld_spec").description, "Loads");
	unavailable(resolver, "st_spec", REASON_UNKNOWN);
}
END_TEST

START_TEST(uncore_events_are_placed_by_the_pmus_formats)
{
	struct sim *sim = with_core_file("[" WIDGETS "]");

	sim_write(sim, ONE_FILE EMERALD_RAPIDS ",V1,/u.json,uncore,,,\n", "events/mapfile.csv");
	sim_add_pmu(sim, "uncore_cbox_0", 40, "cpumask", "0\n");
	sim_add_pmu(sim, "uncore_cbox_1", 41, "cpumask", "0\n");
	write_json(sim, "u.json", "not read for a core event");
	RESOLVER(resolver, sim, EMERALD_RAPIDS);

	encoded(resolver, "widgets.made");
	write_json(sim, "u.json",
		   "[{'EventName':'TOR','Unit':'CHA','EventCode':'0x35','UMask':'0x01','UMaskExt':'"
		   "0x00c817fe','Filter':'na'},"
		   "{'EventName':'READ','Unit':'iMC','EventCode':'0x5','ScaleUnit':'64Bytes'},"
		   "{'EventName':'CLOCK','Unit':'cbox_1','Counter':'FIXED'},"
		   "{'EventName':'OPCODE','Unit':'CBO','EventCode':'0x35','Filter':'CBoFilter1[28:"
		   "20]'},"
		   "{'EventName':'PORT','Unit':'IIO','EventCode':'0xc2','UMask':'0x7001004',"
		   "'PortMask':'0x1','FCMask':'0x7'},"
		   "{'EventName':'ELSEWHERE','Unit':'MDF','EventCode':'0x1'}]");
	ck_assert_uint_eq(encoded(resolver, "tor")->code.config, 0xc817fe00000135);
	ck_assert_uint_eq(encoded(resolver, "port")->code.config, 0x70010000004c2);
	ck_assert_str_eq(resolved(resolver, "uncore_imc/read/").unit, "bytes");
	ck_assert_double_eq(encoded(resolver, "read")->scale, 64);
	ck_assert_uint_eq(encoded(resolver, "clock")->code.config, 0xff);
	ck_assert_uint_eq(resolved(resolver, "clock").routes[0].n_units, 1);
	ck_assert_uint_eq(resolved(resolver, "clock").routes[0].units[0]->type, 41);
	ck_assert_contains(unavailable(resolver, "opcode", REASON_UNSUPPORTED), "filter");
	ck_assert_uint_eq(encoded(resolver, "cbox/opcode,config1=5/")->code.config1, 5);
	ck_assert_contains(unavailable(resolver, "elsewhere", REASON_NO_PMU), "uncore_mdf");
}
END_TEST

START_TEST(an_unknown_name_says_which_files_to_put_where)
{
	RESOLVER(bare, NULL, EMERALD_RAPIDS);
	RESOLVER(partial, NULL, EMERALD_RAPIDS);
	RESOLVER(complete, with_core_file("[" WIDGETS "]"), EMERALD_RAPIDS);

	sim_write(partial->sim, ONE_FILE, "events/mapfile.csv");
	ck_assert_contains(unavailable(bare, "a.b", REASON_UNKNOWN), "mapfile.csv");
	ck_assert_contains(unavailable(bare, "a.b", REASON_UNKNOWN), "/usr/share/pmcd/events");
	ck_assert_contains(unavailable(partial, "a.b", REASON_UNKNOWN),
			   "/events/X/events/core.json");
	ck_assert_ptr_null(strstr(unavailable(complete, "a.b", REASON_UNKNOWN), "mapfile"));
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("event-files");
	TCase *tests = tcase_create("event-files");

	tcase_add_test(tests, a_file_is_a_bare_array_or_an_object_with_a_header);
	tcase_add_test(tests, a_broken_file_is_refused_with_its_place);
	tcase_add_test(tests, a_broken_mapfile_is_refused_with_its_line);
	tcase_add_test(tests, every_field_reaches_the_code);
	tcase_add_test(tests, a_file_comes_after_built_in_names_and_before_sysfs_and_libpfm);
	tcase_add_loop_test(tests, a_hybrid_cpu_takes_a_file_or_a_unit_for_each_kind_of_core, 0, 2);
	tcase_add_test(tests, in_the_kernels_layout_the_first_matching_row_wins);
	tcase_add_test(tests, arm_files_refer_to_standard_events);
	tcase_add_test(tests, uncore_events_are_placed_by_the_pmus_formats);
	tcase_add_test(tests, an_unknown_name_says_which_files_to_put_where);
	suite_add_tcase(suite, tests);
	return suite;
}
