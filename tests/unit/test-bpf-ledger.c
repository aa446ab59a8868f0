/* From the rows that the BPF program fills to scaled counts. */
#include "lib/bpf/ledger.h"
#include "tests/unit/support/suite.h"

#define MS NSEC_PER_MSEC

enum {
	CHILD,
	SIBLING,
	PARENT,
	ROOT,
	N_ACCOUNTS,
	N_CPUS = 2,
	N_WORDS = 3 + 4,
};

static const struct event_code codes[2];
static const struct meter_part parts[] = {
	{.codes = codes, .n_members = 1},
	{.codes = codes, .n_members = 2, .has_clock = true, .first_word = 3},
};
static const struct meter_part *taken[] = {&parts[0], &parts[1]};
static struct ledger ledger = {.parts = taken, .n_parts = 2, .n_words = N_WORDS, .n_cpus = N_CPUS};
static struct account accounts[N_ACCOUNTS];
static struct branch branches[N_ACCOUNTS];
static uint64_t rows[N_ACCOUNTS][N_CPUS][N_WORDS];
static uint64_t sums[N_ACCOUNTS][N_WORDS];

static void set_up(void)
{
	ck_assert_int_eq(cpuset_parse("0-1", &ledger.cpus), 0);
	for (int i = 0; i < N_ACCOUNTS; i++) {
		ck_assert_int_eq(account_init(&ledger, &accounts[i]), 0);
		branches[i] = (struct branch){.row = (uint64_t *)rows[i], .sum = sums[i]};
		branches[i].next = i == ROOT ? NULL : &branches[i + 1];
		branches[i].parent = i == CHILD ? &branches[PARENT] : branches[i].next;
		LIST_INSERT_HEAD(&branches[i].accounts, &accounts[i], link);
	}
}

static void tear_down(void)
{
	for (int i = 0; i < N_ACCOUNTS; i++)
		account_release(&accounts[i]);
}

/* The first part always runs; the times are the second's. */
static void run(int account, int cpu, uint64_t enabled, uint64_t running, uint64_t count)
{
	const uint64_t words[] = {enabled, enabled, 7, enabled, running, count, 2 * count};

	memcpy(rows[account][cpu], words, sizeof(words));
}

static void read_all(void)
{
	for (int i = 0; i < N_ACCOUNTS; i++)
		for (size_t p = 0; p < ARRAY_SIZE(parts); p++)
			part_counts_clear(&accounts[i].counts[p], parts[p].n_members);
	for (int cpu = 0; cpu < N_CPUS; cpu++)
		branches_collect(branches, N_WORDS, cpu, (size_t)cpu * N_WORDS, NSEC_PER_SEC);
}

static struct part_counts *counts(int account)
{
	return &accounts[account].counts[1];
}

START_TEST(ancestors_get_each_count_once)
{
	run(CHILD, 0, MS, MS, 100);
	run(SIBLING, 1, MS, MS, 20);
	run(PARENT, 0, MS, MS, 3);
	read_all();
	ck_assert_double_eq(counts(CHILD)->values[0], 100);
	ck_assert_double_eq(counts(PARENT)->values[0], 123);
	ck_assert_double_eq(counts(ROOT)->values[1], 246);
	ck_assert_double_eq(accounts[ROOT].counts[0].values[0], 21);
	ck_assert_uint_eq(counts(ROOT)->enabled, 3 * MS);

	read_all();
	ck_assert_double_eq(counts(ROOT)->values[0], 0);
	ck_assert(!counts(ROOT)->waiting && !part_counts_are_starved(counts(ROOT)));
}
END_TEST

START_TEST(each_cpu_is_scaled_by_its_own_times)
{
	run(CHILD, 0, 100 * MS, 25 * MS, 100);
	run(CHILD, 1, 100 * MS, 100 * MS, 10);
	read_all();
	ck_assert_double_eq(counts(CHILD)->values[0], 410);
	ck_assert_uint_eq(counts(CHILD)->running, 125 * MS);
	ck_assert_double_eq(accounts[CHILD].counts[0].values[0], 14);
}
END_TEST

START_TEST(an_unmeasured_stretch_waits_for_the_next_reading)
{
	run(CHILD, 0, 1000 * MS, 0, 0);
	read_all();
	ck_assert(counts(CHILD)->waiting);
	ck_assert_uint_eq(counts(CHILD)->enabled, 0);

	run(CHILD, 0, 1000 * MS, 1000 * MS, 500);
	read_all();
	ck_assert_double_eq(counts(CHILD)->values[0], 1000);
	ck_assert_double_eq(counts(ROOT)->values[0], 1000);
}
END_TEST

START_TEST(a_parent_is_measured_though_each_child_ran_too_briefly)
{
	run(CHILD, 0, 2 * MS, MS / 2, 10);
	run(SIBLING, 0, 2 * MS, MS / 2, 10);
	read_all();
	ck_assert(counts(CHILD)->waiting && counts(SIBLING)->waiting);
	ck_assert_double_eq(counts(PARENT)->values[0], 80);

	read_all();
	account_close(&accounts[CHILD], NSEC_PER_SEC);
	ck_assert_double_eq(counts(CHILD)->values[0], 40);
	ck_assert_double_eq(counts(PARENT)->values[0], 0);
}
END_TEST

START_TEST(a_cgroup_is_starved_while_it_runs_unmeasured_on_one_cpu)
{
	run(CHILD, 0, 1001 * MS, 0, 0);
	read_all();
	ck_assert(part_counts_are_starved(counts(CHILD)));
	ck_assert(!part_counts_are_starved(counts(SIBLING)));
	ck_assert(!part_counts_are_starved(&accounts[CHILD].counts[0]));

	read_all();
	ck_assert(part_counts_are_starved(counts(CHILD)));

	run(CHILD, 0, 100 * MS, 0, 0);
	run(CHILD, 1, 100 * MS, 100 * MS, 5);
	read_all();
	ck_assert(part_counts_are_starved(counts(CHILD)));

	run(CHILD, 0, 100 * MS, 100 * MS, 5);
	read_all();
	ck_assert(!part_counts_are_starved(counts(CHILD)));
	ck_assert_double_eq(counts(CHILD)->values[0], 10);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("bpf ledger");
	TCase *tests = tcase_create("bpf ledger");

	tcase_add_checked_fixture(tests, set_up, tear_down);
	tcase_add_test(tests, ancestors_get_each_count_once);
	tcase_add_test(tests, each_cpu_is_scaled_by_its_own_times);
	tcase_add_test(tests, an_unmeasured_stretch_waits_for_the_next_reading);
	tcase_add_test(tests, a_parent_is_measured_though_each_child_ran_too_briefly);
	tcase_add_test(tests, a_cgroup_is_starved_while_it_runs_unmeasured_on_one_cpu);
	suite_add_tcase(suite, tests);
	return suite;
}
