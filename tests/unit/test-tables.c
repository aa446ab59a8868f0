/* Every row of every built-in table, and how names are spelled. */
#include <ctype.h>
#include <inttypes.h>
#include <strings.h>

#include "lib/cpu/table.h"
#include "tests/unit/support/models.h"
#include "tests/unit/support/suite.h"

#define P6 "GenuineIntel-6-1"
#define PENTIUM4 "GenuineIntel-15-2"
#define CORE2 "GenuineIntel-6-F"
#define ATOM "GenuineIntel-6-1C"
#define NEHALEM "GenuineIntel-6-1A"
#define ZEN4 "AuthenticAMD-25-11"

static const struct {
	const char *model;
	const char *table;
	size_t listed; /* in that table */
} families[] = {
	{P6, "p6", 68},
	{PENTIUM4, "netburst", 14 + 5 + 1 + 5}, /* with metrics, cycles and tagging pairs */
	{CORE2, "core2", 120},
	{ATOM, "atom", 118},
	{NEHALEM, "nehalem", 228 + 2 + 15}, /* with offcore response and load latency */
	{"AuthenticAMD-23-31", "zen2", 199},
	{"AuthenticAMD-25-1", "zen3", 223},
	{ZEN4, "zen4", 336},
	{"AuthenticAMD-26-2", "zen5", 357},
};

static void check_spelling(const struct host *host, const char *spelling,
			   const struct expected_encoding *expected)
{
	const struct encoding got = model_encode(host, spelling);

	ck_assert_msg(got.code.config == expected->config &&
			      got.code.config1 == expected->config1 &&
			      got.needs.general == expected->general,
		      "%s is %#" PRIx64 ", %#" PRIx64 " on counters %#" PRIx64, spelling,
		      got.code.config, got.code.config1, got.needs.general);
}

static void check_row(const struct expected_encoding *expected, void *host)
{
	char shouted[sizeof(expected->spelling)];

	if (expected->needs_qualifier) {
		const struct looked_up found = model_lookup(host, expected->spelling, false);

		ck_assert_uint_eq(found.event.n_encodings, 0);
		ck_assert_contains(found.event.detail, "without a qualifier");
		return;
	}
	check_spelling(host, expected->spelling, expected);
	for (size_t i = 0; i < sizeof(shouted); i++)
		shouted[i] =
			(char)(expected->spelling[i] == '.' ? ':' : toupper(expected->spelling[i]));
	check_spelling(host, shouted, expected);
}

START_TEST(every_row_encodes_in_both_spellings)
{
	struct host host = model_host(families[_i].model, NULL);

	ck_assert_uint_ge(model_each_expected(families[_i].model, check_row, &host),
			  families[_i].listed);
}
END_TEST

struct census {
	const char *table;
	size_t in_table;
	struct expected_encoding expected[600];
	size_t n_expected;
};

static void remember(const struct expected_encoding *expected, void *data)
{
	struct census *census = data;

	ck_assert_uint_lt(census->n_expected, ARRAY_SIZE(census->expected));
	census->expected[census->n_expected++] = *expected;
}

static int check_listed(const struct builtin_entry *entry, void *data)
{
	struct census *census = data;
	size_t i = 0;

	ck_assert_msg(strchr(entry->description, ' '), "%s lacks a description", entry->name);
	if (strcmp(entry->table, "architectural") == 0)
		return 0;
	census->in_table += strcmp(entry->table, census->table) == 0;
	while (i < census->n_expected && strcasecmp(census->expected[i].spelling, entry->name) != 0)
		i++;
	ck_assert_msg(i < census->n_expected, "%s has no expected encoding", entry->name);
	ck_assert_uint_eq(entry->period, census->expected[i].period);
	if (!census->expected[i].needs_qualifier)
		ck_assert_uint_eq(entry->needs.general, census->expected[i].general);
	return 0;
}

START_TEST(every_row_is_listed_described_and_tested)
{
	static struct census census;
	const struct host host = model_host(families[_i].model, NULL);

	census = (struct census){.table = families[_i].table};
	model_each_expected(families[_i].model, remember, &census);
	ck_assert_int_eq(builtin_each(&host, check_listed, &census), 0);
	ck_assert_uint_eq(census.in_table, families[_i].listed);
}
END_TEST

START_TEST(the_model_chooses_the_table)
{
	static const char *const choices[][2] = {
		{"GenuineIntel-6-7", "p6"},       {"GenuineIntel-6-D", "p6"},
		{"GenuineIntel-6-E", NULL},       {"GenuineIntel-15-6", "netburst"},
		{"GenuineIntel-6-16", "core2"},   {"GenuineIntel-6-1D", "core2"},
		{"GenuineIntel-6-36", "atom"},    {"GenuineIntel-6-37", NULL},
		{"GenuineIntel-6-1F", "nehalem"}, {"GenuineIntel-6-2E", "nehalem"},
		{"GenuineIntel-6-2C", NULL},      {"GenuineIntel-19-1", NULL},
		{"AuthenticAMD-15-2", NULL},      {"AuthenticAMD-6-1", NULL},
		{"AuthenticAMD-23-1", NULL},      {"AuthenticAMD-23-71", "zen2"},
		{"AuthenticAMD-25-50", "zen3"},   {"AuthenticAMD-25-A0", "zen4"},
		{"AuthenticAMD-23-50", NULL},     {"AuthenticAMD-26-50", NULL},
		{"AuthenticAMD-26-D7", "zen5"},   {"AuthenticAMD-26-D8", NULL},
		{"AuthenticAMD-26-44", "zen5"},   {"0x410fd0c0", NULL},
	};

	for (size_t i = 0; i < ARRAY_SIZE(choices); i++) {
		const struct host host = model_host(choices[i][0], NULL);
		const enum table_id table = cpu_design(&host.cpu)->table;

		ck_assert_pstr_eq(table == TABLE_NONE ? NULL : table_name(table), choices[i][1]);
	}
}
END_TEST

static const struct {
	const char *model;
	const char *spelling;
	uint64_t config;
	uint64_t config1;
} spellings[] = {
	/* A qualifier replaces its own field only. */
	{CORE2, "l2_ld.both_cores", 0xff29, 0},
	{CORE2, "l2_ld.prefetch", 0x5f29, 0},
	{CORE2, "l2_ld.excl_prefetch.m_state.e_state", 0x4c29, 0},
	{CORE2, "bus_trans_any.all_agents", 0x6070, 0},
	{CORE2, "cmp_snoop.share", 0x4178, 0},
	{CORE2, "ext_snoop.all_agents.hitm", 0x2877, 0},
	{ATOM, "l2_rqsts.self.demand.i_state.s_state", 0x432e, 0},
	{ATOM, "l2_reject_busq.both_cores", 0xff30, 0},
	{P6, "l2load:M:E", 0x0c29, 0},
	/* A name beats an alias, and a qualifier beats a modifier. */
	{P6, "flops", 0x00c1, 0},
	{P6, "l2_ld:i", 0x0129, 0},
	{P6, "l2_ld:i=1:c=2", 0x02800f29, 0},
	{P6, "bus_trans_mem:any", 0x206f, 0},
	{NEHALEM, "uops_issued:any", 0x010e, 0},
	{NEHALEM, "uops_issued:any:any", 0x20010e, 0},
	{ATOM, "l2_ld:any:any", 0x207f29, 0},
	{NEHALEM, "L2_DATA_RQSTS:DEMAND_E_STATE", 0x0426, 0},
	{NEHALEM, "uops_issued.any:cmask=255:inv:edge", 0xff84010e, 0},
	{CORE2, "load_block:umask=0x06", 0x0603, 0},
	{NEHALEM, "OFFCORE_RESPONSE_0:DMND_DATA_RD:LOCAL_DRAM", 0x01b7, 0x4001},
	{NEHALEM, "offcore_response.demand_rfo.pf_rfo", 0x01b7, 0xff22},
	{NEHALEM, "offcore_response:offcore_rsp=0x2001", 0x01b7, 0x2001},
	{NEHALEM, "mem_inst_retired.latency_above_threshold:ldlat=65535", 0x100b, 0xffff},
	{NEHALEM, "unc_llc_miss.read:c=2:e:i", 0x02840109, 0},
	{"GenuineIntel-6-2C", "unc_clk_unhalted", 0xff, 0},
	{PENTIUM4, "instr_retired:nbogusntag:bogusntag", 0x4c000a0000000000, 0},
	{PENTIUM4, "replay_event:nbogus:l1_ld_miss", 0x4a00020000000001, 0},
	{PENTIUM4, "x87_fp_uop:all:tag0", 0x2d00003000000000, 0},
	{PENTIUM4, "uops_retired.nbogus:threshold=2", 0x4e00020000240000, 0},
	{PENTIUM4, "uops_retired.nbogus:complement:edge", 0x4e000200010c0000, 0},
	{ZEN4, "ls_dispatch.ld_dispatch.store_dispatch", 0x0329, 0},
	{ZEN4, "de_no_dispatch_per_slot.no_ops_from_frontend:c=6", 0x1060001a0, 0},
};

START_TEST(qualifiers_and_modifiers_set_their_own_bits)
{
	for (size_t i = 0; i < ARRAY_SIZE(spellings); i++) {
		const struct host host = model_host(spellings[i].model, NULL);
		const struct event_code code = model_encode(&host, spellings[i].spelling).code;

		ck_assert_msg(code.config == spellings[i].config &&
				      code.config1 == spellings[i].config1,
			      "%s is %#" PRIx64 ", %#" PRIx64, spellings[i].spelling, code.config,
			      code.config1);
	}
}
END_TEST

START_TEST(aliases_share_a_stem)
{
	static const char *const stems[][3] = {
		{P6, "BRM", "br_miss_pred_retired"},
		{P6, "l2load:m:u", "l2_ld_m"},
		{CORE2, "L2_LD:SELF:MESI", "l2_ld_self_mesi"},
		{CORE2, "cpu_clk_unhalted.core_p", "cycles"},
		{ATOM, "fp_assist.s", "fp_assist"},
		{NEHALEM, "instr_retired.any", "instructions"},
		{ZEN4, "unhalted_core_cycles", "cycles"},
		{ZEN4, "ex_ret_instr", "ex_ret_instr"},
	};

	for (size_t i = 0; i < ARRAY_SIZE(stems); i++) {
		const struct host host = model_host(stems[i][0], NULL);

		ck_assert_str_eq(model_lookup(&host, stems[i][1], false).event.stem, stems[i][2]);
	}
}
END_TEST

START_TEST(other_names_are_left_to_the_next_source)
{
	static const char *const others[][2] = {
		{CORE2, "l2_ld.nonsense"},
		{CORE2, "l2_ld.u"},
		{CORE2, "l2_ld:"},
		{CORE2, "l2_ld.self.self"},
		{CORE2, "l2_l"},
		{CORE2, ""},
		{NEHALEM, "l2_rqsts_miss"},
		{NEHALEM, "ex_ret_instr"},
		{"GenuineIntel-6-2E", "unc_clk_unhalted"},
		{"GenuineIntel-6-2C", "unc_qmc_normal_full.read_ch0"},
		{"GenuineIntel-6-FE", "l2_rqsts.miss"},
		{ZEN4, "l2_rqsts.miss"},
	};

	for (size_t i = 0; i < ARRAY_SIZE(others); i++) {
		const struct host host = model_host(others[i][0], NULL);

		ck_assert_msg(model_lookup(&host, others[i][1], false).result == 0, "%s",
			      others[i][1]);
	}
}
END_TEST

START_TEST(a_typo_is_told_from_another_cpus_name)
{
	struct nearest nearest = {.wanted = "ls_dispatch.ld_dispach"};

	ck_assert(builtin_known_anywhere("ls_dispatch.ld_dispatch:u", &nearest));
	ck_assert(builtin_known_anywhere("UNC_LLC_MISS:ANY", &nearest));
	ck_assert(!builtin_known_anywhere(nearest.wanted, &nearest));
	ck_assert_str_eq(nearest.name, "ls_dispatch.ld_dispatch");
}
END_TEST

START_TEST(one_name_sets_up_a_tagging_pair)
{
	const struct host host = model_host(PENTIUM4, NULL);
	const struct encoding x87 = model_encode(&host, "x87_fp_retired:u");

	ck_assert_uint_eq(x87.companion->code.config, 0x2d00003000000000);
	ck_assert(x87.code.exclude_kernel && x87.companion->code.exclude_kernel);
	ck_assert_uint_eq(model_encode(&host, "loads_retired").companion->code.config,
			  0x5000040000000000);
	ck_assert_uint_eq(model_encode(&host, "stores_retired").companion->code.config,
			  0x5000080000000000);
	ck_assert_uint_eq(model_encode(&host, "scalar_sp_retired").companion->code.config,
			  0x2500003000000000);
	ck_assert_uint_eq(model_encode(&host, "scalar_dp_retired").companion->code.config,
			  0x2700003000000000);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("tables");
	TCase *tests = tcase_create("tables");

	tcase_add_loop_test(tests, every_row_encodes_in_both_spellings, 0, ARRAY_SIZE(families));
	tcase_add_loop_test(tests, every_row_is_listed_described_and_tested, 0,
			    ARRAY_SIZE(families));
	tcase_add_test(tests, the_model_chooses_the_table);
	tcase_add_test(tests, qualifiers_and_modifiers_set_their_own_bits);
	tcase_add_test(tests, aliases_share_a_stem);
	tcase_add_test(tests, other_names_are_left_to_the_next_source);
	tcase_add_test(tests, a_typo_is_told_from_another_cpus_name);
	tcase_add_test(tests, one_name_sets_up_a_tagging_pair);
	suite_add_tcase(suite, tests);
	return suite;
}
