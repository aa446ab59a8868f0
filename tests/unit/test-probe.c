#include "daemon/cli/probe-findings.h"
#include "lib/host/detect.h"
#include "tests/unit/support/sim.h"
#include "tests/unit/support/suite.h"

enum {
	CAP_PERFMON_BIT = 38,
};

static struct sim *sim;
static struct host *host;
static struct probe probe;
static ssize_t (*sim_read)(struct kernel *kernel, int fd, void *into, size_t size);

/* What the simulated PMU makes of the loop, which takes it one second. */
static double instructions;
static double cycles;
static double share;

static ssize_t read_a_second_later(struct kernel *kernel, int fd, void *into, size_t size)
{
	sim_advance(sim, NSEC_PER_SEC);
	return sim_read(kernel, fd, into, size);
}

static double rate(UNUSED struct sim *unused, const struct sim_event *event)
{
	if (event->attr.type == PERF_TYPE_SOFTWARE)
		return sim_default_rate(event);
	return sim_is_instructions(event) ? instructions : cycles;
}

static double share_of_time(UNUSED struct sim *unused, const struct sim_event *leader)
{
	return leader->attr.type == PERF_TYPE_SOFTWARE ? 1 : share;
}

static void run_probe(struct sim *machine)
{
	sim = machine;
	sim->rate = rate;
	sim->share = share_of_time;
	sim_read = sim->kernel.event_read;
	sim->kernel.event_read = read_a_second_later;
	ck_assert_int_eq(host_new(&sim->kernel, NULL, NULL, &host, NULL), 0);
	probe = (struct probe){.host = host};
	probe_host(&probe);
	probe_self_test(&probe);
	ck_assert(!probe.out_of_memory);
	ck_assert_uint_eq(sim->n_open, 0);
}

static void teardown(void)
{
	probe_release(&probe);
	host_free(host);
	sim_free(sim);
}

static const struct finding *found(const char *check, enum finding_status status)
{
	const struct finding *finding = probe.first;

	while (finding && strcmp(finding->check, check) != 0)
		finding = finding->next;
	ck_assert_msg(finding, "no finding for %s", check);
	ck_assert_msg(finding->status == status, "status %d: %s", finding->status, finding->detail);
	ck_assert(status < FINDING_WARNING || finding->fix);
	return finding;
}

static const struct {
	double instructions;
	double cycles;
	double share;
	enum finding_status status;
	const char *detail;
} loops[] = {
	{1e8, 5e7, 1, FINDING_OK, "counted as 100000000, in 50000000 cycles"},
	{1e8, 5e7, 0.5, FINDING_OK, "estimated"},
	{395, 395, 1, FINDING_PROBLEM, "implausible"},
	{0, 0, 1, FINDING_PROBLEM, "implausible"},
	{1e8, 395, 1, FINDING_PROBLEM, "implausible"},
	{1.1e8, 5e7, 1, FINDING_PROBLEM, "implausible"},
	{1e8, 5e7, 0, FINDING_PROBLEM, "never counted"},
};

START_TEST(the_self_test_passes_only_counts_that_fit_the_loop)
{
	instructions = loops[_i].instructions;
	cycles = loops[_i].cycles;
	share = loops[_i].share;
	run_probe(sim_new_skylake("0-3"));
	ck_assert_contains(found("self-test", loops[_i].status)->detail, loops[_i].detail);
	ck_assert_contains(found("counters", FINDING_OK)->detail, "4 general and 3 fixed");
}
END_TEST

START_TEST(with_no_pmu_the_self_test_is_skipped_and_not_passed)
{
	run_probe(sim_new("0-3"));
	ck_assert_contains(found("pmu", FINDING_WARNING)->fix, "virtual PMU");
	found("self-test", FINDING_SKIPPED);
	found("fault-test", FINDING_OK);
	ck_assert_uint_eq(sim->n_hardware_opens, 0);
}
END_TEST

static int refuse_all(UNUSED struct sim *unused, UNUSED const struct sim_event *event)
{
	return -EACCES;
}

START_TEST(a_refusal_at_level_4_names_the_distributions_patch)
{
	struct sim *machine = sim_new("0-3");

	machine->capabilities = UINT64_C(1) << CAP_PERFMON_BIT;
	machine->refuse = refuse_all;
	sim_write(machine, "4\n", "proc/sys/kernel/perf_event_paranoid");
	run_probe(machine);
	ck_assert_contains(found("privileges", FINDING_PROBLEM)->detail, "is 4");
	ck_assert_contains(found("privileges", FINDING_PROBLEM)->fix, "patch of Debian and Ubuntu");
}
END_TEST

START_TEST(a_wide_host_with_few_descriptors_gets_a_warning)
{
	struct sim *machine = sim_new("0-63");

	machine->kernel.descriptor_limit = 1024;
	run_probe(machine);
	ck_assert_contains(found("descriptors", FINDING_WARNING)->detail, "leaves 11 counters");
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("probe");
	TCase *tests = tcase_create("probe");

	tcase_add_checked_fixture(tests, NULL, teardown);
	tcase_add_loop_test(tests, the_self_test_passes_only_counts_that_fit_the_loop, 0,
			    ARRAY_SIZE(loops));
	tcase_add_test(tests, with_no_pmu_the_self_test_is_skipped_and_not_passed);
	tcase_add_test(tests, a_refusal_at_level_4_names_the_distributions_patch);
	tcase_add_test(tests, a_wide_host_with_few_descriptors_gets_a_warning);
	suite_add_tcase(suite, tests);
	return suite;
}
