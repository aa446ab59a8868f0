/* What a sample and a scrape may cost, in things that can be counted exactly. */
#include <dirent.h>

#include "tests/unit/support/allocations.h"
#include "tests/unit/support/rig.h"
#include "tests/unit/support/scraper.h"
#include "tests/unit/support/sim-cgroups.h"
#include "tests/unit/support/sim-tasks.h"
#include "tests/unit/support/suite.h"

static const char config[] = "groups:\n"
			     "- name: core\n"
			     "  events: [cycles, instructions, page-faults]\n"
			     "  histograms: {ipc: [1, 2]}\n"
			     "- {name: sum, scope: system, events: [context-switches]}\n";

enum {
	PARTS = 3,
};

static unsigned n_allocations;

static bool count_allocation(void)
{
	n_allocations++;
	return false;
}

/* The stream of a listing is the C library's, and goes with it. It is not counted. */
/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
DIR *__real_opendir(const char *path);
DIR *__wrap_opendir(const char *path);
DIR *__wrap_opendir(const char *path)
{
	const unsigned before = n_allocations;
	DIR *stream = __real_opendir(path);

	n_allocations = before;
	return stream;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static void start_counting(void)
{
	n_allocations = 0;
	allocation_hook = count_allocation;
}

static unsigned stop_counting(void)
{
	allocation_hook = NULL;
	return n_allocations;
}

START_TEST(a_sample_allocates_nothing)
{
	start_counting();
	struct rig *rig = rig_new(sim_new_skylake("0-15"), config);
	const unsigned to_start = stop_counting();

	start_counting();
	rig_run(rig, 10);
	const unsigned to_sample = stop_counting();

	ck_assert_uint_gt(to_start, 0);
	ck_assert_uint_eq(to_sample, 0);
	ck_assert_double_eq(rig_value(rig, "pmcd_samples_total"), 10);
	rig_free(rig);
}
END_TEST

static const char *const searches[] = {
	"scope: thread, match: {comm: db}",
	"scope: pool, match: {cmdline: '^db'}, thread_names: [{regex: '^io', as: io}]",
	"scope: process, match: {unit: db}",
	"scope: process, match: {cgroup: '/system.slice/d*'}",
	"scope: thread, match: {pid: 100}",
	"scope: cgroup, backend: kernel, cgroups: '/**'",
	"scope: cgroup, backend: kernel, cgroups: '/system.slice/*', cpus: 0",
};

/* Long enough for every process to be read again in its turn. */
START_TEST(a_search_that_finds_nothing_new_allocates_nothing)
{
	CLEANUP(buffer_release) struct buffer yaml = {0};
	struct sim *sim = sim_new("0-1");

	sim_start_tasks(sim);
	sim_mount_cgroups(sim, SIM_CGROUP_V2);
	sim_add_cgroup(sim, "/system.slice/db.service");
	sim_write(sim, "100\n", "sys/fs/cgroup/system.slice/db.service/cgroup.procs");
	sim_spawn(sim, (struct sim_process){
			       .pid = 100, .name = "db", .cgroup = "/system.slice/db.service"});
	sim_spawn_thread(sim, 100, 101, "io-1");
	sim_spawn(sim, (struct sim_process){.pid = 200, .name = "other"});
	buffer_printf(&yaml, "groups: [{name: g, events: [page-faults], %s}]", searches[_i]);

	struct rig *rig = rig_new(sim, buffer_text(&yaml));
	rig_run(rig, 3);
	start_counting();
	rig_run(rig, 70);
	const unsigned count = stop_counting();

	ck_assert_uint_eq(count, 0);
	ck_assert_double_ge(rig_value(rig, "pmcd_targets{group=\"g\"}"), 1);
	rig_free(rig);
}
END_TEST

START_TEST(a_sample_reads_each_part_once_a_cpu_and_opens_nothing)
{
	struct rig *rig = rig_new(sim_new_skylake("0-15"), config);

	rig->sim->n_reads = rig->sim->n_opens = 0;
	rig_run(rig, 10);
	ck_assert_uint_eq(rig->sim->n_reads, 10UL * 16 * PARTS);
	ck_assert_uint_eq(rig->sim->n_opens, 0);
	rig_free(rig);
}
END_TEST

static unsigned allocations_of_a_scrape(struct rig *rig, struct scraper *scraper, bool gzip)
{
	rig_run(rig, 1.5);
	start_counting();
	rig_scrape(rig);
	struct body *body = scraper_body(scraper, &rig->store, 0, gzip);
	const unsigned count = stop_counting();

	ck_assert_ptr_nonnull(body);
	body_release(body);
	return count;
}

/* The first makes each family's text and grows the buffers; they may grow again with the digits. */
START_TEST(a_scrape_allocates_nothing_for_a_series)
{
	struct rig *rig = rig_new(sim_new_skylake("0-255"), config);
	struct scraper scraper = {0};
	const bool gzip = _i;

	ck_assert_uint_gt(rig->store.n_series, 2560);
	ck_assert_uint_lt(allocations_of_a_scrape(rig, &scraper, gzip), 256);
	ck_assert_uint_le(allocations_of_a_scrape(rig, &scraper, gzip), 2);
	scraper_release(&scraper);
	rig_free(rig);
}
END_TEST

static bool starving;

static double no_events(UNUSED struct sim *sim, UNUSED const struct sim_event *event)
{
	return 0;
}

static double starve_branches(UNUSED struct sim *sim, const struct sim_event *leader)
{
	return !(starving && leader->next_member);
}

/* A sample passes over a count that did not move, but must still show it when it can be had. */
START_TEST(a_count_that_stands_still_comes_back_after_starving_or_a_handover)
{
	struct rig *rig = rig_new(sim_new_skylake("0"),
				  "groups: [{name: a, events: [branches, branch-misses]},\n"
				  "         {name: b, events: [branches]}]");
	const char *const without_owner = "groups: [{name: b, events: [branches]}]";

	rig->sim->rate = no_events;
	rig->sim->share = starve_branches;
	starving = false;
	rig_run(rig, 2);
	ck_assert_uint_eq(rig_count(rig, "pmcd_cpu_branches_total"), 1);
	starving = true;
	rig_run(rig, 3);
	ck_assert_uint_eq(rig_count(rig, "pmcd_cpu_branches_total"), 0);
	if (_i == 0)
		starving = false;
	else
		ck_assert_int_eq(rig_load(rig, without_owner), 0);
	rig_run(rig, 2);
	ck_assert_double_eq(rig_value(rig, "pmcd_cpu_branches_total{cpu=\"0\"}"), 0);
	rig_free(rig);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("costs");
	TCase *tests = tcase_create("costs");

	tcase_add_test(tests, a_sample_allocates_nothing);
	tcase_add_loop_test(tests, a_search_that_finds_nothing_new_allocates_nothing, 0,
			    ARRAY_SIZE(searches));
	tcase_add_test(tests, a_sample_reads_each_part_once_a_cpu_and_opens_nothing);
	tcase_add_loop_test(tests, a_scrape_allocates_nothing_for_a_series, 0, 2);
	tcase_add_loop_test(
		tests, a_count_that_stands_still_comes_back_after_starving_or_a_handover, 0, 2);
	suite_add_tcase(suite, tests);
	return suite;
}
