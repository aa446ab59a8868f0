/* Load latency and branch records, from the ring to the series, on the simulated kernel. */
#include <errno.h>

#include "daemon/collect/status.h"
#include "daemon/format/formats.h"
#include "daemon/metrics/selection.h"
#include "lib/count/sample.h"
#include "tests/unit/support/rig.h"
#include "tests/unit/support/suite.h"

#define P(field, value) PERF_MEM_S(field, value)
#define SERVED (P(OP, LOAD) | P(LVL, HIT))
#define FAR P(REMOTE, REMOTE)
#define EVENTS "sys/bus/event_source/devices/%s/events/%s"
#define LATENCY "pmcd_system_load_latency_cycles"
#define BRANCHES "pmcd_system_branch_samples_total"
#define LOST "pmcd_system_samples_lost_total{group=\"g\"}"

static const char loads[] = "groups: [{name: g, scope: system,"
			    " sample: {kind: load_latency, threshold: 32, period: 10007}}]";
static const char jumps[] = "groups: [{name: g, scope: system, sample: {kind: branches,"
			    " filter: [cond, any_call], mode: user, period: 100003}}]";

static struct sim *skylake(const char *cpus)
{
	struct sim *sim = sim_new_skylake(cpus);

	sim_write(sim, "event=0xcd,umask=0x1,ldlat=3\n", EVENTS, "cpu", "mem-loads");
	return sim;
}

static bool write_load(struct sim_event *event, uint64_t cycles, uint64_t origin)
{
	const uint64_t body[] = {cycles, origin};

	return sim_write_record(event, PERF_RECORD_SAMPLE, body, sizeof(body));
}

/* What Linux makes of the hardware's codes. */
static const struct {
	uint64_t origin;
	const char *source;
} origins[] = {
	/* Nehalem, codes 0 to 15. */
	{P(LVL, MISS) | P(LVL, L3) | P(SNOOP, NA), "unknown"},
	{SERVED | P(LVL, L1) | P(SNOOP, NONE), "l1"},
	{SERVED | P(LVL, LFB) | P(SNOOP, NONE), "fill_buffer"},
	{SERVED | P(LVL, L2) | P(SNOOP, NONE), "l2"},
	{SERVED | P(LVL, L3) | P(SNOOP, NONE), "l3"},
	{SERVED | P(LVL, L3) | P(SNOOP, HIT), "other_core"},
	{SERVED | P(LVL, L3) | P(SNOOP, HITM), "other_core"},
	{SERVED | P(LVL, REM_CCE1) | FAR | P(LVLNUM, L3) | P(SNOOP, HIT), "remote_cache"},
	{SERVED | P(LVL, LOC_RAM) | P(SNOOP, HIT), "local_dram"},
	{SERVED | P(LVL, REM_RAM1) | FAR | P(LVLNUM, L3) | P(SNOOP, HIT), "remote_dram"},
	{SERVED | P(LVL, LOC_RAM) | P(SNOOP, NONE) | P(SNOOP, MISS), "local_dram"},
	{SERVED | P(LVL, IO) | P(LVLNUM, NA), "other"},
	{SERVED | P(LVL, UNC) | P(LVLNUM, NA), "uncached"},
	/* Skylake and later. */
	{P(LVL, MISS) | P(LVLNUM, L3) | P(SNOOP, NA), "unknown"},
	{SERVED | P(LVL, L3) | P(LVLNUM, L3) | P(SNOOP, MISS), "l3"},
	{SERVED | P(LVLNUM, PMEM) | P(SNOOP, HIT), "other"},
	{SERVED | P(LVLNUM, RAM) | FAR | P(SNOOP, NONE), "remote_dram"},
	{SERVED | P(LVLNUM, ANY_CACHE) | FAR | P(SNOOPX, FWD), "remote_cache"},
	{SERVED | P(LVL, L3) | P(LVLNUM, L3) | P(SNOOPX, FWD), "other_core"},
	{P(LVL, NA) | P(LVLNUM, NA), "unknown"},
};

START_TEST(each_data_source_gets_its_name)
{
	for (size_t i = 0; i < ARRAY_SIZE(origins); i++) {
		const uint64_t body[] = {77, origins[i].origin};
		struct load_sample load;

		ck_assert(sample_decode_load(body, sizeof(body), &load));
		ck_assert_str_eq(load_source_name(load.source), origins[i].source);
		ck_assert_uint_eq(load.cycles, 77);
	}
}
END_TEST

START_TEST(loads_of_all_cpus_fill_one_histogram_a_source)
{
	struct rig *rig = rig_new(skylake("0-1"), loads);
	struct sim_event *event = sim_find(rig->sim, PERF_TYPE_RAW, 0x1cd, 0);

	ck_assert_uint_eq(event->attr.config1, 32);
	ck_assert_uint_eq(event->attr.sample_period, 10007);
	ck_assert_uint_eq(event->attr.precise_ip, 1);
	ck_assert_uint_eq(event->attr.sample_type, PERF_SAMPLE_WEIGHT | PERF_SAMPLE_DATA_SRC);
	write_load(event, 40, SERVED | P(LVL, L3));
	write_load(event, 300, SERVED | P(LVL, LOC_RAM));
	write_load(sim_find(rig->sim, PERF_TYPE_RAW, 0x1cd, 1), 64, SERVED | P(LVL, L3));
	rig_run(rig, 1);
	ck_assert_uint_eq(rig_count(rig, LATENCY "_sum"), 2);
	ck_assert_double_eq(rig_value(rig, LATENCY "_sum{source=\"l3\"}"), 104);
	ck_assert_uint_eq(rig_series(rig, LATENCY "_sum", "source=\"l3\"")->buckets[3], 2);
	ck_assert_double_eq(rig_value(rig, LOST), 0);
	rig_free(rig);
}
END_TEST

START_TEST(samples_are_selected_with_their_group)
{
	struct rig *rig = rig_new(skylake("0"), "groups: [{name: a, sample: {kind: load_latency}},"
						"{name: b, events: page-faults}]");
	CLEANUP(snapshot_release) struct snapshot snapshot = {0};

	write_load(sim_find(rig->sim, PERF_TYPE_RAW, 0x1cd, 0), 40, SERVED | P(LVL, L3));
	rig_run(rig, 1);
	ck_assert_int_eq(snapshot_take(&snapshot, &rig->store), 0);
	for (const char *group = "ab"; *group; group++) {
		CLEANUP(selection_release) struct selection selection = {0};
		CLEANUP(snapshot_release) struct snapshot excerpt = {0};
		CLEANUP(buffer_release) struct buffer text = {0};

		ck_assert_int_eq(selection_init(&selection, &snapshot), 0);
		ck_assert_int_eq(selection_add(&selection, group, 1), 0);
		ck_assert_int_eq(selection_apply(&selection, &excerpt), 0);
		format_append(formats[0], &excerpt, &text);
		ck_assert_int_eq(strstr(buffer_text(&text), "_sum{cpu=\"0\",source=\"l3\"} 40\n") !=
					 NULL,
				 *group == 'a');
	}
	rig_free(rig);
}
END_TEST

START_TEST(nehalem_samples_its_own_load_event)
{
	struct sim *sim = sim_new_skylake("0");

	sim_set_model(sim, "GenuineIntel", 6, 0x1a);
	sim_set_counters(sim, 3, 4, 3);
	sim_write(sim, "event=0x0b,umask=0x10,ldlat=3\n", EVENTS, "cpu", "mem-loads");

	struct rig *rig = rig_new(sim, loads);
	ck_assert_uint_eq(sim_find(sim, PERF_TYPE_RAW, 0x100b, 0)->attr.config1, 32);
	rig_free(rig);
}
END_TEST

START_TEST(a_hybrid_cpu_samples_each_kind_of_core_and_leads_with_the_auxiliary_event)
{
	struct sim *sim = sim_new_hybrid();

	sim_write(sim, "event=0xcd,umask=0x1,ldlat=3\n", EVENTS, "cpu_core", "mem-loads");
	sim_write(sim, "event=0x03,umask=0x82\n", EVENTS, "cpu_core", "mem-loads-aux");
	sim_write(sim, "event=0xd0,umask=0x5,ldlat=3\n", EVENTS, "cpu_atom", "mem-loads");

	struct rig *rig = rig_new(sim, loads);
	struct sim_event *big = sim_find(sim, PERF_TYPE_RAW, 0x1cd, 0);
	struct sim_event *small = sim_find(sim, 10, 0x5d0, 8);
	ck_assert_uint_eq(big->leader->attr.config, 0x8203);
	ck_assert_ptr_eq(small->leader, small);
	write_load(big, 50, SERVED | P(LVL, L2));
	write_load(small, 60, SERVED | P(LVL, L2));
	rig_run(rig, 1);
	ck_assert_double_eq(rig_value(rig, LATENCY "_sum{source=\"l2\"}"), 110);
	rig_free(rig);
}
END_TEST

static int refuse_branch_records(UNUSED struct sim *sim, const struct sim_event *event)
{
	return event->attr.branch_sample_type ? -EOPNOTSUPP : 0;
}

START_TEST(a_cpu_that_cannot_sample_says_why)
{
	struct rig *zen = rig_new(sim_new_zen("0"), loads);
	struct rig *guest = rig_new(sim_new("0"), loads);

	ck_assert_int_eq(collector_count_status(zen->collector, 0, 0).reason, REASON_UNSUPPORTED);
	ck_assert_contains(collector_count_status(zen->collector, 0, 0).detail, "PEBS");
	ck_assert_int_eq(collector_count_status(guest->collector, 0, 0).reason, REASON_NO_PMU);
	zen->sim->refuse = refuse_branch_records;
	ck_assert_int_eq(rig_load(zen, jumps), 0);
	rig_run(zen, 1);
	ck_assert_contains(collector_count_status(zen->collector, 0, 0).detail, "branch records");
	ck_assert_double_nan(rig_value(zen, LOST));
	rig_free(zen);
	rig_free(guest);
}
END_TEST

START_TEST(branches_are_counted_by_kind_and_outcome)
{
	struct rig *rig = rig_new(skylake("0"), jumps);
	struct sim_event *event = sim_find(rig->sim, PERF_TYPE_RAW, 0xc4, 0);
	const struct {
		uint64_t n;
		struct perf_branch_entry entries[4];
	} stack = {4,
		   {{.type = PERF_BR_COND, .predicted = 1},
		    {.type = PERF_BR_COND, .predicted = 1},
		    {.type = PERF_BR_COND, .mispred = 1},
		    {.type = PERF_BR_IND_CALL}}};

	ck_assert_uint_eq(event->attr.sample_type, PERF_SAMPLE_BRANCH_STACK);
	ck_assert_uint_eq(event->attr.branch_sample_type,
			  PERF_SAMPLE_BRANCH_COND | PERF_SAMPLE_BRANCH_ANY_CALL |
				  PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_TYPE_SAVE);
	ck_assert(event->attr.exclude_kernel);
	sim_write_record(event, PERF_RECORD_SAMPLE, &stack, sizeof(stack));
	sim_write_record(event, PERF_RECORD_SAMPLE, &stack,
			 sizeof(stack) - sizeof(stack.entries[0]));
	rig_run(rig, 1);
	ck_assert_double_eq(rig_value(rig, BRANCHES "{kind=\"cond\",outcome=\"predicted\"}"), 2);
	ck_assert_double_eq(rig_value(rig, BRANCHES "{kind=\"cond\",outcome=\"mispredicted\"}"), 1);
	ck_assert_double_eq(rig_value(rig, BRANCHES "{kind=\"indirect_call\",outcome=\"unknown\"}"),
			    1);
	ck_assert_uint_eq(rig_count(rig, BRANCHES), 3);
	ck_assert_double_eq(rig_value(rig, LOST), 1);
	rig_free(rig);
}
END_TEST

START_TEST(losses_and_throttling_are_exported_and_unknown_records_skipped)
{
	struct rig *rig = rig_new(skylake("0"), loads);
	struct sim_event *event = sim_find(rig->sim, PERF_TYPE_RAW, 0x1cd, 0);
	const uint64_t words[] = {5, 70, 0};

	sim_write_record(event, PERF_RECORD_LOST, words, 16);
	sim_write_record(event, PERF_RECORD_LOST_SAMPLES, words, 8);
	sim_write_record(event, PERF_RECORD_THROTTLE, words, 24);
	sim_write_record(event, PERF_RECORD_UNTHROTTLE, words, 24);
	sim_write_record(event, 999, words, 16);
	write_load(event, 40, SERVED | P(LVL, L3));
	rig_run(rig, 1);
	ck_assert_double_eq(rig_value(rig, LOST), 75);
	ck_assert_double_eq(rig_value(rig, "pmcd_system_sample_throttles_total{group=\"g\"}"), 1);
	ck_assert_double_eq(rig_value(rig, LATENCY "_count{source=\"l3\"}"), 1);
	rig_free(rig);
}
END_TEST

START_TEST(a_malformed_record_costs_one_drain_and_no_more)
{
	struct rig *rig = rig_new(skylake("0"), loads);
	struct sim_event *event = sim_find(rig->sim, PERF_TYPE_RAW, 0x1cd, 0);

	((struct perf_event_mmap_page *)event->ring)->data_head += 64;
	rig_run(rig, 1);
	write_load(event, 40, SERVED | P(LVL, L3));
	rig_run(rig, 1);
	ck_assert_double_eq(rig_value(rig, LOST), 1);
	ck_assert_double_eq(rig_value(rig, LATENCY "_count{source=\"l3\"}"), 1);
	rig_free(rig);
}
END_TEST

START_TEST(a_ring_that_fills_within_an_interval_wraps_and_is_drained_in_time)
{
	struct rig *rig = rig_new(skylake("0"), loads);
	struct sim_event *event = sim_find(rig->sim, PERF_TYPE_RAW, 0x1cd, 0);

	/* Nine times the ring each second, in records that do not divide it. */
	for (int step = 0; step < 3000; step++) {
		size_t written = 0;

		for (int i = 0; i < 50; i++)
			written += write_load(event, 100, SERVED | P(LVL, L3));
		ck_assert_uint_eq(written, 50);
		rig_run(rig, 0.001);
	}
	rig_scrape(rig);
	ck_assert_double_eq(rig_value(rig, LATENCY "_sum{source=\"l3\"}"), 3000 * 50 * 100);
	ck_assert_double_eq(rig_value(rig, "pmcd_samples_total"), 3);
	rig_free(rig);
}
END_TEST

START_TEST(the_limit_on_locked_memory_shrinks_a_ring_and_is_named)
{
	const size_t page = (size_t)sysconf(_SC_PAGESIZE);
	struct sim *sim = skylake("0-1");

	sim->map_limit = 2 * page;

	struct rig *rig = rig_new(sim, loads);
	write_load(sim_find(sim, PERF_TYPE_RAW, 0x1cd, 0), 40, SERVED | P(LVL, L3));
	rig_run(rig, 1);
	ck_assert_uint_eq(sim->n_open, 1);
	ck_assert_int_eq(collector_count_status(rig->collector, 0, 0).reason, REASON_LIMIT);
	ck_assert_contains(collector_count_status(rig->collector, 0, 0).detail,
			   "perf_event_mlock_kb");
	ck_assert_uint_eq(rig_count(rig, LATENCY "_sum"), 0);
	sim->map_limit = SIZE_MAX;
	rig_run(rig, 5);
	ck_assert_double_eq(rig_value(rig, LATENCY "_sum{source=\"l3\"}"), 40);
	rig_free(rig);
}
END_TEST

START_TEST(two_groups_cannot_fill_one_histogram)
{
	struct rig *rig = rig_new(skylake("0"), NULL);

	ck_assert_int_eq(rig_load(rig, "groups: [{name: a, sample: {kind: load_latency}},"
				       " {name: b, sample: {kind: load_latency, threshold: 64}}]"),
			 -EINVAL);
	ck_assert_contains(rig->error.text, "already samples load_latency");
	rig_free(rig);
}
END_TEST

START_TEST(a_precise_event_is_counted_plainly_and_load_latency_is_not_counted)
{
	struct rig *rig =
		rig_new(skylake("0"), "groups: [{name: g, events: [instructions:pp, mem-loads]}]");

	rig_run(rig, 1);
	rig_scrape(rig);
	ck_assert_uint_eq(sim_find(rig->sim, PERF_TYPE_RAW, 0xc0, 0)->attr.precise_ip, 0);
	ck_assert_uint_eq(rig_count(rig, "pmcd_cpu_instructions_total"), 1);
	ck_assert_uint_eq(rig_count(rig, "pmcd_cpu_mem_loads_total"), 0);
	rig_free(rig);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("sampling");
	TCase *tests = tcase_create("sampling");

	tcase_add_test(tests, each_data_source_gets_its_name);
	tcase_add_test(tests, loads_of_all_cpus_fill_one_histogram_a_source);
	tcase_add_test(tests, samples_are_selected_with_their_group);
	tcase_add_test(tests, nehalem_samples_its_own_load_event);
	tcase_add_test(tests,
		       a_hybrid_cpu_samples_each_kind_of_core_and_leads_with_the_auxiliary_event);
	tcase_add_test(tests, a_cpu_that_cannot_sample_says_why);
	tcase_add_test(tests, branches_are_counted_by_kind_and_outcome);
	tcase_add_test(tests, losses_and_throttling_are_exported_and_unknown_records_skipped);
	tcase_add_test(tests, a_malformed_record_costs_one_drain_and_no_more);
	tcase_add_test(tests, a_ring_that_fills_within_an_interval_wraps_and_is_drained_in_time);
	tcase_add_test(tests, the_limit_on_locked_memory_shrinks_a_ring_and_is_named);
	tcase_add_test(tests, a_precise_event_is_counted_plainly_and_load_latency_is_not_counted);
	tcase_add_test(tests, two_groups_cannot_fill_one_histogram);
	suite_add_tcase(suite, tests);
	return suite;
}
