/* Fails each allocation and each kernel call in turn, during start, discovery, scrape and reload.
 */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdio.h>

#include "daemon/log/log.h"
#include "tests/unit/support/allocations.h"
#include "tests/unit/support/rig.h"
#include "tests/unit/support/scrape.h"
#include "tests/unit/support/sim-cgroups.h"
#include "tests/unit/support/sim-tasks.h"
#include "tests/unit/support/suite.h"

#define PMU "sys/bus/event_source/devices/"

enum call {
	CALL_ALLOCATION,
	CALL_PERF,
	CALL_FILE,
	N_CALLS,
};

static struct {
	enum call kind;
	bool armed;
	unsigned long countdown;
	bool struck;
} fault;

static bool strikes(enum call kind)
{
	if (!fault.armed || fault.kind != kind || fault.struck || fault.countdown-- > 0)
		return false;
	fault.struck = true;
	return true;
}

static bool fail_allocation(void)
{
	return strikes(CALL_ALLOCATION);
}

static int fail_perf_call(UNUSED struct sim *sim)
{
	return strikes(CALL_PERF) ? -ENOMEM : 0;
}

/* The linker sends pmcd's own calls through these. */
#define WRAP(type, name, failed, code, parameters, arguments) \
	type __real_##name parameters;                        \
	type __wrap_##name parameters;                        \
	type __wrap_##name parameters                         \
	{                                                     \
		if (!strikes(CALL_FILE))                      \
			return __real_##name arguments;       \
		errno = code;                                 \
		return failed;                                \
	}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
WRAP(int, open, -1, EMFILE, (const char *path, int flags, mode_t mode), (path, flags, mode))
WRAP(int, openat, -1, EMFILE, (int at, const char *path, int flags, mode_t mode),
     (at, path, flags, mode))
WRAP(DIR *, opendir, NULL, EMFILE, (const char *path), (path))
WRAP(ssize_t, read, -1, ENOMEM, (int fd, void *into, size_t size), (fd, into, size))
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

/* The second config of each pair keeps one group, changes one and adds one. */
static const struct story {
	const char *first;
	const char *second;
	const char *total; /* counts instructions of one busy CPU throughout */
} stories[] = {
	{"groups:\n"
	 "- {name: a, events: [cycles, instructions, cs], histograms: {ipc: [1, 3]}}\n"
	 "- {name: b, scope: system, events: [faults, 'sched:sched_switch']}\n",
	 "groups:\n"
	 "- {name: a, events: [cycles, instructions, cs], histograms: {ipc: [1, 3]}}\n"
	 "- {name: b, scope: system, events: [faults, cs], counters: {both: page_faults + "
	 "context_switches}}\n"
	 "- {preset: branch}\n",
	 "pmcd_cpu_instructions_total{cpu=\"0\"}"},
	{"groups: [{name: a, events: instructions}, {name: u, scope: uncore, events: "
	 "power/energy-pkg/}]",
	 "groups: [{name: b, events: instructions}, {name: u, scope: uncore, events: "
	 "power/energy-pkg/},"
	 " {name: s, scope: system, sample: {kind: load_latency}}]",
	 "pmcd_cpu_instructions_total{cpu=\"0\"}"},
	{"groups: [{name: t, scope: thread, match: {comm: db}, events: [cycles, instructions]},"
	 " {name: p, scope: process, match: {unit: db}, events: instructions}]",
	 "groups: [{name: t, scope: thread, match: {comm: db}, events: [cycles, instructions]},"
	 " {name: p, scope: process, match: {unit: db}, events: [instructions, cs]},"
	 " {name: o, scope: pool, match: {pid: 100}, events: cs}]",
	 "pmcd_thread_instructions_total{process=\"db\",pid=\"100\",tid=\"100\",thread=\"db\"}"},
	{"groups: [{name: c, scope: cgroup, backend: kernel, cgroups: '/s/*', events: "
	 "instructions}]",
	 "groups: [{name: c, scope: cgroup, backend: kernel, cgroups: '/s/*', events: "
	 "instructions},"
	 " {name: d, scope: cgroup, backend: kernel, cgroups: '/**', events: [cycles, "
	 "instructions]}]",
	 "pmcd_cgroup_instructions_total{cgroup=\"/s/a.service\"}"},
};

static struct sim *machine(void)
{
	struct sim *sim = sim_new_skylake("0-1");

	sim_write(sim, "316\n", "sys/kernel/tracing/events/sched/sched_switch/id");
	sim_write(sim, "event=0xcd,umask=0x1,ldlat=3\n", PMU "cpu/events/mem-loads");
	sim_add_pmu(sim, "power", 30, "cpumask", "0\n");
	sim_write(sim, "event=0x02\n", PMU "power/events/energy-pkg");
	sim_write(sim, "0.5\n", PMU "power/events/energy-pkg.scale");
	sim_write(sim, "Joules\n", PMU "power/events/energy-pkg.unit");
	sim_start_tasks(sim);
	sim_spawn(sim, (struct sim_process){.pid = 100, .name = "db", .cgroup = "/s/db.service"});
	sim_mount_cgroups(sim, SIM_CGROUP_V2);
	sim_add_cgroup(sim, "/s/a.service");
	sim->fault = fail_perf_call;
	return sim;
}

#define UNDER_FAULT(call)            \
	({                           \
		fault.armed = true;  \
		call;                \
		fault.armed = false; \
	})

static void load(struct rig *rig, const char *yaml)
{
	const struct plan *plan = collector_plan(rig->collector);
	const size_t n_open = rig->sim->n_open;
	const size_t n_series = rig->store.n_series;
	int r;

	UNDER_FAULT(r = rig_load(rig, yaml));
	if (r == 0)
		return;
	ck_assert_msg(fault.struck && rig->error.text[0], "%s", rig->error.text);
	ck_assert_ptr_eq(collector_plan(rig->collector), plan);
	ck_assert_uint_eq(rig->sim->n_open, n_open);
	ck_assert_uint_eq(rig->store.n_series, n_series);
	ck_assert_msg(rig_load(rig, yaml) == 0, "%s", rig->error.text);
}

static int render(const struct store *store, struct buffer *text)
{
	CLEANUP(snapshot_release) struct snapshot snapshot = {0};

	if (snapshot_take(&snapshot, store) < 0)
		return -ENOMEM;
	format_append(formats[0], &snapshot, text);
	return text->failed ? -ENOMEM : 0;
}

static uint64_t scrape(struct rig *rig, struct buffer *text)
{
	int r;

	buffer_clear(text);
	UNDER_FAULT(rig_scrape(rig));
	UNDER_FAULT(r = render(&rig->store, text));
	return r == 0 ? scrape_validate(buffer_text(text)) : 0;
}

static size_t count_descriptors(void)
{
	size_t n = 0;

	for (int fd = 0; fd < 64; fd++)
		n += fcntl(fd, F_GETFD) >= 0;
	return n;
}

/* Returns a digest of the series that are there in the end, when all has had time to recover. */
static uint64_t tell(struct rig *rig, const struct story *story, struct buffer *text)
{
	struct sim *sim = rig->sim;

	load(rig, story->first);
	UNDER_FAULT(rig_run(rig, 1));
	sim_spawn_thread(sim, 100, 101, "worker-1");
	sim_add_cgroup(sim, "/s/b.service");
	sim_set_online(sim, 1, false);
	sim_set_online(sim, 1, true);
	UNDER_FAULT(rig_run(rig, 2.5));
	scrape(rig, text);

	const double before = rig_value(rig, "%s", story->total);
	load(rig, story->second);
	UNDER_FAULT(rig_run(rig, 1));

	const enum call kind = fault.kind;
	fault.kind = N_CALLS;
	rig_run(rig, 5);

	const uint64_t digest = scrape(rig, text);
	const double after = rig_value(rig, "%s", story->total);
	ck_assert_msg(after > (isnan(before) ? 0 : before), "%g, then %g", before, after);
	ck_assert_double_le(after, 9.5 * 2e9 * (strstr(story->total, "cgroup") ? 2 : 1));
	fault.kind = kind;

	sim_end_thread(sim, 101);
	sim_remove_cgroup(sim, "/s/b.service");
	rig_restart(rig);
	return digest;
}

START_TEST(each_failure_in_turn_leaves_no_trace)
{
	CLEANUP(buffer_release) struct buffer text = {0};
	const struct story *story = &stories[_i / N_CALLS];
	struct rig *rig = rig_new(machine(), NULL);
	unsigned long turn = 0;

	log_set_level("error");
	allocation_hook = fail_allocation;
	fault.kind = N_CALLS;

	const uint64_t expected = tell(rig, story, &text);
	const size_t descriptors = count_descriptors();
	ck_assert_ptr_null(strstr(text.data, "reason=\"u"));
	do {
		fault = (__typeof__(fault)){.kind = _i % N_CALLS, .countdown = turn++};
		if (tell(rig, story, &text) != expected) {
			fputs(text.data, stderr);
			ck_abort_msg("other series are left after failure %lu", turn - 1);
		}
		ck_assert_uint_eq(count_descriptors(), descriptors);
	} while (fault.struck);
	ck_assert_uint_gt(turn, 20);
	fprintf(stderr, "%lu calls failed in turn\n", turn - 1);
	rig_free(rig);
}
END_TEST

START_TEST(a_body_that_ran_out_of_memory_spoils_no_later_one)
{
	unsigned long turn = 0;

	allocation_hook = fail_allocation;
	do {
		struct rig *rig = rig_new(machine(), stories[0].first);
		struct series *ballast = scrape_hold_ballast(&rig->store);
		struct scraper scraper = {0};

		fault = (__typeof__(fault)){.kind = CALL_ALLOCATION, .countdown = turn++};
		for (int step = 0; step < 6; step++) {
			const bool gzip = step % 3 == 1;
			struct body *body;

			rig_run(rig, 1);
			UNDER_FAULT(body = scraper_body(&scraper, &rig->store, 0, gzip));
			ck_assert(body || fault.struck);
			if (body && !gzip)
				scrape_assert_current(body, &rig->store);
			else
				body_release(body);
		}
		scraper_release(&scraper);
		series_release(ballast);
		rig_free(rig);
	} while (fault.struck);
	ck_assert_uint_gt(turn, 20);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("faults");
	TCase *tests = tcase_create("faults");

	tcase_add_loop_test(tests, each_failure_in_turn_leaves_no_trace, 0,
			    N_CALLS * ARRAY_SIZE(stories));
	tcase_add_test(tests, a_body_that_ran_out_of_memory_spoils_no_later_one);
	suite_add_tcase(suite, tests);
	return suite;
}
