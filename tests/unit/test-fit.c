#include "lib/cpu/constraints.h"
#include "lib/cpu/fit.h"
#include "lib/host/capacity.h"
#include "tests/unit/support/models.h"
#include "tests/unit/support/suite.h"

#define MAX_EVENTS 16
#define N_GENERAL 4
#define N_FIXED 2
#define N_REGISTERS 3

/* Events are parted by spaces: built-in names, or raw codes such as 0x1b7 or 0x1b7=CONFIG1. */
static bool fits_on(const struct host *host, const char *pmu, const char *events)
{
	struct counter_needs needs[MAX_EVENTS];
	struct pmu_capacity capacity;
	char word[64];
	size_t n = 0;

	for (int length; sscanf(events, "%63s%n", word, &length) == 1; events += length) {
		if (word[0] == '0') {
			char *end;
			struct event_code code = {.type = PERF_TYPE_RAW,
						  .config = strtoull(word, &end, 16)};

			code.config1 = *end ? strtoull(end + 1, NULL, 16) : 0;
			core_needs(&(struct core_query){.cpu = &host->cpu,
							.pmu = pmu,
							.smt = host->smt},
				   &code, &needs[n++]);
			continue;
		}

		const struct encoding encoding = model_encode(host, word);
		needs[n++] = encoding.needs;
		if (encoding.companion)
			needs[n++] = encoding.companion->needs;
	}
	fit_capacity(host, pmu, &capacity);
	return fit_possible(&capacity, needs, n);
}

/* The events fit, and no longer do with one more. */
static void assert_full(const struct host *host, const char *pmu, const char *events,
			const char *one_more)
{
	char more[512];

	snprintf(more, sizeof(more), "%s %s", events, one_more);
	ck_assert_msg(fits_on(host, pmu, events), "%s do not fit", events);
	ck_assert_msg(!fits_on(host, pmu, more), "%s fit", more);
}

START_TEST(fixed_counters_and_counter_masks_are_respected)
{
	const struct host p6 = model_host("GenuineIntel-6-1", NULL);
	const struct host core2 = model_host("GenuineIntel-6-F", NULL);
	const struct host nehalem = model_host("GenuineIntel-6-1A", NULL);

	assert_full(&p6, "cpu", "mul", "div");
	assert_full(&p6, "cpu", "inst_retired flops", "cpu_clk_unhalted");
	assert_full(&core2, "cpu", "0x3c 0xc0 0x300 l2_ld itlb_miss_retired", "0xc4");
	assert_full(&core2, "cpu", "0x100003c 0x10000c0", "0xc4");
	assert_full(&core2, "cpu", "0xc9", "0x1cb");
	assert_full(&nehalem, "cpu", "0x300", "0x300");
	assert_full(&nehalem, "cpu", "l1i.hits l1i.misses l1d.repl l1d.m_repl", "0xc4");
	assert_full(&nehalem, "cpu", "l1d.repl 0x148", "load_hit_pre");
}
END_TEST

START_TEST(an_extra_register_holds_one_value)
{
	const struct host nehalem = model_host("GenuineIntel-6-1A", NULL);
	const struct host skylake = model_host("GenuineIntel-6-55", NULL);

	assert_full(&nehalem, "cpu", "0x1b7=4001 0x10001b7=4001 0x100b=3", "0x1b7=4002");
	assert_full(&nehalem, "cpu", "0x100b=3", "0x100b=20");
	assert_full(&skylake, "cpu", "0x1b7=10001 0x1b7=10002", "0x1bb=10004");
}
END_TEST

START_TEST(the_nmi_watchdog_takes_a_counter)
{
	struct host skylake = model_host("GenuineIntel-6-55", NULL);
	struct host zen = model_host("AuthenticAMD-25-11", NULL);
	struct host pentium4 = model_host("GenuineIntel-15-2", NULL);

	skylake.nmi_watchdog = zen.nmi_watchdog = pentium4.nmi_watchdog = true;
	assert_full(&skylake, "cpu", "0xc0 0xc4 0xc5 0x412e 0x4f2e", "0x3c");
	assert_full(&zen, "cpu", "0x76 0xc0 0xc1 0xc2 0xc3", "0xc4");
	assert_full(&pentium4, "cpu", "instructions_retired replay_event.l1_ld_miss",
		    "unhalted_core_cycles");
}
END_TEST

START_TEST(pentium_4_events_need_an_escr_each)
{
	const struct host host = model_host("GenuineIntel-15-2", NULL);

	assert_full(&host, "cpu", "instr_retired.all", "uops_retired.all");
	assert_full(&host, "cpu", "instr_retired.all:u", "instr_retired.all:k");
	assert_full(&host, "cpu", "replay_event.l1_ld_miss", "replay_event.l2_ld_miss");
	assert_full(&host, "cpu", "x87_fp_retired", "scalar_sp_uop");
	assert_full(&host, "cpu", "loads_retired instr_retired.all", "x87_fp_retired");
	assert_full(&host, "cpu", "bpu_fetch_request", "bsq_cache_reference.rd_2ndl_miss");
}
END_TEST

START_TEST(slots_and_metrics_take_no_general_counter)
{
	const struct host host = model_host("GenuineIntel-6-6A", NULL);

	assert_full(&host, "cpu", "0x400 0x8000 0x8100 0x8200 0x8300 0x1d1 0x2d1 0x4d1 0x8d1 0xc4",
		    "0x10d1");
	assert_full(&host, "cpu", "0x400 0x8000", "0x8000");
}
END_TEST

START_TEST(each_kind_of_core_has_its_own_counters)
{
	static const struct pmu pmus[] = {
		{.name = "cpu_atom", .kind = "cpu_atom", .core = true},
		{.name = "cpu_core", .kind = "cpu_core", .core = true},
	};
	struct host host = model_host("GenuineIntel-6-97", NULL);

	host.pmus = pmus;
	host.n_pmus = ARRAY_SIZE(pmus);
	assert_full(&host, "cpu_core", "0x400 0xc4 0x1c4 0x2c4 0x8c4 0xc5 0x1c5 0x2c5 0x8c5",
		    "0x1c2");
	assert_full(&host, "cpu_atom", "0x1d1 0x2d1 0x4d1 0x8d1 0x10d1 0xc4", "0xc5");
	ck_assert(!fits_on(&host, "cpu_atom", "0x400"));
}
END_TEST

START_TEST(zen_counts_flops_on_a_pair_of_counters)
{
	const struct host host = model_host("AuthenticAMD-25-11", NULL);

	assert_full(&host, "cpu", "fp_ret_sse_avx_ops.all 0x76 0xc0 0xc1 0xc2", "0xc3");
	assert_full(&host, "cpu", "0x103 0x203 0x403", "0x76");
}
END_TEST

START_TEST(arm_and_the_uncore_have_a_clock_beside_the_general_counters)
{
	const struct host arm = model_host("0x410fd0c0", NULL);
	const struct host nehalem = model_host("GenuineIntel-6-1A", NULL);

	assert_full(&arm, "cpu", "0x1 0x2 0x3 0x4 0x5 0x8 0x11", "0x10");
	assert_full(&nehalem, "uncore",
		    "unc_clk_unhalted unc_llc_hits unc_llc_miss unc_llc_lines_in unc_llc_lines_out "
		    "unc_qmc_writes unc_qmc_cancel unc_qmc_normal_reads unc_dram_open.ch0",
		    "unc_dram_open.ch1");
}
END_TEST

struct attempt {
	const struct counter_needs *needs;
	size_t n;
};

static bool try_counters(const struct attempt *attempt, size_t i, uint64_t unused)
{
	if (i == attempt->n)
		return true;

	const uint64_t allowed = attempt->needs[i].general | attempt->needs[i].fixed << N_GENERAL;
	if (!allowed)
		return try_counters(attempt, i + 1, unused);
	for (uint64_t counter = 1; counter <= allowed; counter <<= 1)
		if ((counter & allowed & unused) && try_counters(attempt, i + 1, unused & ~counter))
			return true;
	return false;
}

/* A value of 0 marks a free register. */
static bool try_registers(const struct attempt *attempt, size_t i, uint64_t values[N_REGISTERS])
{
	if (i == attempt->n)
		return true;

	const struct counter_needs *event = &attempt->needs[i];
	if (!event->registers)
		return try_registers(attempt, i + 1, values);
	for (unsigned which = 0; which < N_REGISTERS; which++) {
		const uint64_t before = values[which];

		if (!(event->registers >> which & 1) || (before && before != event->register_value))
			continue;
		values[which] = event->register_value;
		if (try_registers(attempt, i + 1, values))
			return true;
		values[which] = before;
	}
	return false;
}

START_TEST(fitting_agrees_with_brute_force)
{
	static const uint32_t register_sets[] = {0, 0, 0, 1, 2, 3, 3, 4, 7};
	uint64_t seed = 1;
	unsigned n_fitting = 0;

	for (unsigned round = 0; round < 20000; round++) {
		struct counter_needs needs[7];
		const size_t n = 1 + test_random(&seed) % ARRAY_SIZE(needs);
		struct pmu_capacity capacity = {
			.general = 1 | test_random(&seed) % (1 << N_GENERAL),
			.fixed = test_random(&seed) % (1 << N_FIXED),
		};

		for (size_t i = 0; i < n; i++)
			needs[i] = (struct counter_needs){
				.general = test_random(&seed) % (1 << N_GENERAL),
				.fixed = test_random(&seed) % (1 << N_FIXED),
				.registers = register_sets[test_random(&seed) %
							   ARRAY_SIZE(register_sets)],
				.register_value = 1 + test_random(&seed) % 3,
			};
		capacity.watchdog = needs[n - 1];

		const struct attempt attempt = {needs, n};
		const bool expected =
			try_counters(&attempt, 0, capacity.general | capacity.fixed << N_GENERAL) &&
			try_registers(&attempt, 0, (uint64_t[N_REGISTERS]){0});
		if (fit_possible(&capacity, needs, n - 1) != expected)
			ck_abort_msg("round %u should give %d", round, expected);
		n_fitting += expected;
	}
	ck_assert_uint_gt(n_fitting, 5000);
	ck_assert_uint_lt(n_fitting, 15000);
}
END_TEST

START_TEST(the_widest_pmu_fills_up_exactly)
{
	const struct pmu_capacity capacity = {.general = UINT64_MAX, .fixed = UINT32_MAX};
	struct counter_needs needs[4096];

	for (size_t i = 0; i < ARRAY_SIZE(needs); i++)
		needs[i] = (struct counter_needs){.general = UINT64_MAX, .fixed = UINT32_MAX};
	ck_assert(fit_possible(&capacity, needs, 96));
	ck_assert(!fit_possible(&capacity, needs, 97));
	ck_assert(!fit_possible(&capacity, needs, ARRAY_SIZE(needs)));
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("fit");
	TCase *tests = tcase_create("fit");

	tcase_add_test(tests, fixed_counters_and_counter_masks_are_respected);
	tcase_add_test(tests, an_extra_register_holds_one_value);
	tcase_add_test(tests, the_nmi_watchdog_takes_a_counter);
	tcase_add_test(tests, pentium_4_events_need_an_escr_each);
	tcase_add_test(tests, slots_and_metrics_take_no_general_counter);
	tcase_add_test(tests, each_kind_of_core_has_its_own_counters);
	tcase_add_test(tests, zen_counts_flops_on_a_pair_of_counters);
	tcase_add_test(tests, arm_and_the_uncore_have_a_clock_beside_the_general_counters);
	tcase_add_test(tests, fitting_agrees_with_brute_force);
	tcase_add_test(tests, the_widest_pmu_fills_up_exactly);
	suite_add_tcase(suite, tests);
	return suite;
}
