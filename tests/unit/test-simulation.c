/*
 * A seeded mix of hotplug, multiplexing, starvation, forks, exits, reused ids, cgroup churn and
 * reloads, checked against what really happened. PMCD_STEPS and PMCD_SEED make it longer or
 * another.
 *
 * Everything retires instructions at one steady rate, so scaling is exact. The gap between the
 * truth and a total is then what pmcd missed: if it ever shrinks, something was counted twice.
 */
#include <math.h>
#include <stdio.h>

#include "daemon/collect/schedule.h"
#include "daemon/collect/stage.h"
#include "daemon/log/log.h"
#include "tests/unit/support/rig.h"
#include "tests/unit/support/scrape.h"
#include "tests/unit/support/sim-cgroups.h"
#include "tests/unit/support/sim-tasks.h"
#include "tests/unit/support/suite.h"

enum {
	N_CPUS = 3,
	N_THREADS = 4, /* the first is the leader */
	N_CGROUPS = 3,
	N_CHILDREN = 2,
	PID = 100,
	FIRST_CHILD_PID = 200,
	BRIEF_ID = 300,
	PER_NANOSECOND = 2,
	ROUNDING = 1000,
	STEPS_BETWEEN_CALMS = 100,

	FIRST_CPU = 0,
	FIRST_THREAD = FIRST_CPU + N_CPUS,
	FIRST_CGROUP = FIRST_THREAD + N_THREADS,
	SYSTEM = FIRST_CGROUP + N_CGROUPS,
	SOCKET,
	PROCESS,
	POOL,
	N_WATCHED,
};

struct watched {
	char metric[48];
	char labels[80];
	bool exists; /* of a CPU, a thread or a cgroup */
	uint64_t truth;
	double value;
	double gap;      /* when nothing was waiting; NAN until it is known */
	double last_gap; /* at the last scrape */
};

static struct {
	struct rig *rig;
	uint64_t seed;
	unsigned long step;
	struct watched watched[N_WATCHED];
	bool children[N_CHILDREN];
	unsigned n_brief; /* threads and children that no scan sees */
	double (*task_activity)(struct sim *sim, const struct sim_event *leader);
	unsigned long
		n_opens; /* but for the reports of new names, which are mended once a minute */
	uint64_t truth_until;
	double share;
	bool ends_wait;
	bool heirs_wait; /* likewise, until the process ends: its counters outlive their threads */
	struct stage *stage;
	struct job *worked; /* its done() is still to come */
	struct scraper bodies;
} world;

static unsigned pick(unsigned n)
{
	return (unsigned)(test_random(&world.seed) % n);
}

static unsigned count_existing(unsigned first, unsigned n)
{
	unsigned count = 0;

	for (unsigned i = first; i < first + n; i++)
		count += world.watched[i].exists;
	return count;
}

/* On how many CPUs at once a series' work is done now. */
static unsigned width(unsigned index)
{
	const unsigned cpus = count_existing(FIRST_CPU, N_CPUS);

	if (index < FIRST_CGROUP)
		return world.watched[index].exists;
	if (index < SYSTEM)
		return world.watched[index].exists * cpus;
	if (index == SYSTEM || index == SOCKET)
		return cpus;
	if (index == POOL)
		return count_existing(FIRST_THREAD + 1, N_THREADS - 1);
	return count_existing(FIRST_THREAD, N_THREADS) + world.children[0] + world.children[1] +
	       world.n_brief;
}

static void update_truth(void)
{
	const uint64_t elapsed = world.rig->sim->now - world.truth_until;

	for (unsigned i = 0; i < N_WATCHED; i++)
		world.watched[i].truth += elapsed * PER_NANOSECOND * width(i);
	world.truth_until += elapsed;
}

static double current_share(UNUSED struct sim *sim, const struct sim_event *leader)
{
	return leader->attr.type == PERF_TYPE_SOFTWARE ? 1 : world.share;
}

/* Where cgroup events are switched, the enabled time of a CPU's other events lags the clock. */
static double lagging_activity(struct sim *sim, const struct sim_event *leader)
{
	const bool is_dummy = leader->attr.type == PERF_TYPE_SOFTWARE &&
			      leader->attr.config == PERF_COUNT_SW_DUMMY;

	return is_dummy && leader->pid < 0 ? 0.95 : world.task_activity(sim, leader);
}

/* An open takes time, in which old and new counters both run. */
static int open_slowly(struct sim *sim, const struct sim_event *event)
{
	world.n_opens += !event->attr.comm;
	sim_advance(sim, 100 * NSEC_PER_USEC);
	return 0;
}

static void add_groups(struct buffer *yaml, const char *scope, const char *keys)
{
	static const char *const events[] = {"instructions", "cycles, instructions",
					     "instructions, cs"};
	const unsigned first = pick(2);

	/* One or two groups, in either order, that want the same series. */
	for (unsigned i = 0, n = 1 + pick(2); i < n; i++)
		buffer_printf(yaml, "- {name: %s%u, scope: %s, interval: %s, events: [%s], %s}\n",
			      scope, first ^ i, scope, pick(4) ? "1s" : "300ms",
			      events[pick(4) ? first ^ i : 2], keys);
}

static void stage_reload(void)
{
	CLEANUP(buffer_release) struct buffer yaml = {0};

	buffer_puts(&yaml, "linger: 3s\ngroups:\n");
	add_groups(&yaml, "cpu", "");
	add_groups(&yaml, "system", "");
	add_groups(&yaml, "socket", "");
	add_groups(&yaml, "thread", "match: {comm: db}");
	add_groups(&yaml, "pool", "match: {comm: db}");
	add_groups(&yaml, "process", "match: {comm: db}");
	add_groups(&yaml, "cgroup", "cgroups: '/s/*', backend: kernel");
	if (rig_stage(world.rig, buffer_text(&yaml), &world.stage) < 0)
		ck_abort_msg("%s", world.rig->error.text);
}

/* The worker and the loop each make one move, in the order that the real executor keeps. */
static void move_a_job(void)
{
	struct deferred_executor *jobs = &world.rig->jobs;

	if (world.worked && !world.stage) {
		struct job *job = STEAL(world.worked);

		job->done(job);
	} else if (world.stage && (world.worked || !jobs->first || pick(2))) {
		if (collector_commit(world.rig->collector, STEAL(world.stage), &world.rig->error) <
		    0)
			ck_abort_msg("%s", world.rig->error.text);
	} else if (jobs->first) {
		world.worked = jobs->first;
		jobs->first = jobs->first->next;
		world.worked->work(world.worked);
	}
}

static bool has_jobs(void)
{
	return world.worked || world.stage || world.rig->jobs.first;
}

static const struct series *find(const struct watched *watched)
{
	return rig_held_series(world.rig, watched->metric, watched->labels);
}

static void check_no_total_falls(void)
{
	update_truth();
	for (struct watched *watched = world.watched; watched < world.watched + N_WATCHED;
	     watched++) {
		const struct series *series = find(watched);

		if (series && (series->value < watched->value ||
			       series->value > (double)watched->truth + ROUNDING))
			ck_abort_msg("step %lu: %s{%s} went from %.0f to %.0f", world.step,
				     watched->metric, watched->labels, watched->value,
				     series->value);
		watched->value = series ? series->value : 0;
		if (!series)
			watched->gap = NAN;
	}
}

static void finish_jobs(void)
{
	while (has_jobs()) {
		move_a_job();
		check_no_total_falls();
	}
}

static void pass_time(uint64_t milliseconds)
{
	sim_advance(world.rig->sim, milliseconds * NSEC_PER_MSEC);
	while (collector_work(world.rig->collector))
		;
	check_no_total_falls();
}

/* With `calm`, nothing has changed since the last scrape, so nothing may have been missed. */
static void scrape(bool calm)
{
	sim_advance(world.rig->sim, 10 * NSEC_PER_MSEC);
	collector_request_reading(world.rig->collector);
	while (collector_work(world.rig->collector))
		;

	struct body *body = scraper_body(&world.bodies, &world.rig->store, 0, false);
	scrape_validate(buffer_text(&body->bytes));
	scrape_assert_current(body, &world.rig->store);
	check_no_total_falls();

	/* Counters that are open but not yet in use, and deltas that wait, widen a gap for a while.
	 */
	for (unsigned i = 0; i < N_WATCHED && world.share > 0 && !world.worked && !world.stage;
	     i++) {
		struct watched *watched = &world.watched[i];
		const double gap = (double)watched->truth - watched->value;
		const struct series *series = find(watched);

		if (gap < watched->gap - ROUNDING)
			ck_abort_msg("step %lu: %s{%s} counted %.0f twice", world.step,
				     watched->metric, watched->labels, watched->gap - gap);
		if (calm && width(i) > 0 &&
		    !(series && series->present && gap <= watched->last_gap + ROUNDING))
			ck_abort_msg("step %lu: %s{%s} missed %.0f", world.step, watched->metric,
				     watched->labels, gap - watched->last_gap);
		watched->last_gap = gap;
		if (series && !world.ends_wait && !(i == PROCESS && world.heirs_wait))
			watched->gap = gap;
	}
}

static void live_briefly(void)
{
	struct sim *sim = world.rig->sim;

	if (!world.watched[FIRST_THREAD].exists)
		return;
	update_truth();
	sim_spawn_thread(sim, PID, BRIEF_ID, "brief");
	sim_fork(sim, PID, BRIEF_ID + 1);
	world.n_brief = 2;
	sim_advance(sim, NSEC_PER_MSEC);
	update_truth();
	world.n_brief = 0;
	sim_end_thread(sim, BRIEF_ID);
	sim_end_process(sim, BRIEF_ID + 1);
}

/* Tasks that come and go between two scans are no change: they are counted, and open nothing. */
static void be_calm(void)
{
	world.share = 0.5;
	for (int second = 0; second < 6; second++) {
		const unsigned long n_opens = world.n_opens;

		finish_jobs();
		live_briefly();
		pass_time(1000);
		finish_jobs();
		world.ends_wait &= second < 3;
		scrape(second > 3);
		if (second > 3 && world.n_opens != n_opens)
			ck_abort_msg("step %lu: it has not settled", world.step);
	}
}

/* What ends while its deltas wait adds them only once it is found to be gone. */
static void before_an_end(void)
{
	pass_time(10);
	world.ends_wait |= world.share == 0;
}

static void toggle_cpu(void)
{
	before_an_end();

	const unsigned cpu = pick(N_CPUS);
	bool *online = &world.watched[FIRST_CPU + cpu].exists;

	if (*online && count_existing(FIRST_CPU, N_CPUS) == 1)
		return;
	*online = !*online;
	sim_set_online(world.rig->sim, (int)cpu, *online);
}

static void toggle_thread(void)
{
	before_an_end();

	struct watched *threads = &world.watched[FIRST_THREAD];
	const unsigned index = threads[0].exists ? pick(N_THREADS) : 0;
	struct sim *sim = world.rig->sim;

	threads[index].exists = !threads[index].exists;
	if (index > 0 && threads[index].exists) {
		sim_spawn_thread(sim, PID, PID + (pid_t)index, "a\"\xff-1");
	} else if (index > 0) {
		sim_end_thread(sim, PID + (pid_t)index);
		world.heirs_wait |= world.share == 0;
	} else if (threads[0].exists) {
		sim_spawn(sim, (struct sim_process){.pid = PID, .name = "db"});
	} else {
		sim_end_process(sim, PID);
		world.ends_wait |= world.heirs_wait;
		world.heirs_wait = false;
		for (unsigned i = 1; i < N_THREADS; i++)
			threads[i].exists = false;
	}
}

/* A child outlives its parent, and its counters are then those of a process that has ended. */
static void toggle_child(void)
{
	before_an_end();

	const unsigned index = pick(N_CHILDREN);
	const pid_t pid = FIRST_CHILD_PID + (pid_t)index;

	if (world.children[index]) {
		sim_end_process(world.rig->sim, pid);
		world.heirs_wait |= world.share == 0;
	} else if (world.watched[FIRST_THREAD].exists) {
		sim_fork(world.rig->sim, PID, pid);
	} else {
		return;
	}
	world.children[index] = !world.children[index];
}

static void toggle_cgroup(void)
{
	before_an_end();

	const unsigned index = pick(N_CGROUPS);
	bool *exists = &world.watched[FIRST_CGROUP + index].exists;

	*exists = !*exists;
	if (*exists)
		sim_add_cgroup(world.rig->sim, "/s/%u", index);
	else
		sim_remove_cgroup(world.rig->sim, "/s/%u", index);
}

static void take_step(void)
{
	static const double shares[] = {1, 1, 0.5, 0.25, 0};
	const unsigned choice = pick(100);

	if (choice < 30)
		move_a_job();
	else if (choice < 38)
		finish_jobs();
	else if (choice < 60)
		pass_time(10 + 10 * (uint64_t)pick(60));
	else if (choice < 75)
		scrape(false);
	else if (choice < 80)
		world.share = shares[pick(ARRAY_SIZE(shares))];
	else if (choice < 84)
		toggle_cpu();
	else if (choice < 90)
		toggle_thread();
	else if (choice < 93)
		toggle_child();
	else if (choice < 97)
		toggle_cgroup();
	else if (!has_jobs())
		stage_reload();
	check_no_total_falls();
}

#define WATCH(index, scope, ...)                                                          \
	({                                                                                \
		strcpy(world.watched[index].metric, "pmcd_" scope "_instructions_total"); \
		snprintf(world.watched[index].labels, sizeof(world.watched[0].labels),    \
			 __VA_ARGS__);                                                    \
	})

static void name_series(void)
{
	for (unsigned i = 0; i < N_CPUS; i++) {
		WATCH(FIRST_CPU + i, "cpu", "cpu=\"%u\"", i);
		world.watched[FIRST_CPU + i].exists = true;
	}
	for (unsigned i = 0; i < N_THREADS; i++)
		WATCH(FIRST_THREAD + i, "thread",
		      "process=\"db\",pid=\"%d\",tid=\"%u\",thread=\"%s\"", PID, PID + i,
		      i == 0 ? "db" : "a\\\"\xef\xbf\xbd-1");
	for (unsigned i = 0; i < N_CGROUPS; i++)
		WATCH(FIRST_CGROUP + i, "cgroup", "cgroup=\"/s/%u\"", i);
	WATCH(SYSTEM, "system", "%s", "");
	WATCH(SOCKET, "socket", "socket=\"%d\"", 0);
	WATCH(PROCESS, "process", "process=\"db\"");
	WATCH(POOL, "pool", "process=\"db\",pool=\"a\\\"\xef\xbf\xbd\"");
}

static unsigned long setting(const char *name, unsigned long otherwise)
{
	const char *text = getenv(name);

	return text ? strtoul(text, NULL, 0) : otherwise;
}

START_TEST(no_total_falls_nothing_counts_twice_and_every_scrape_parses)
{
	const unsigned long steps = setting("PMCD_STEPS", 10000);
	struct sim *sim = sim_new_skylake("0-2");

	log_set_level("error");
	sim_start_tasks(sim);
	sim_mount_cgroups(sim, SIM_CGROUP_V2);
	world.task_activity = sim->activity;
	sim->activity = lagging_activity;
	sim->share = current_share;
	sim->refuse = open_slowly;
	world.rig = rig_new(sim, NULL);
	world.seed = setting("PMCD_SEED", 1);
	world.truth_until = sim->now;
	world.share = 1;
	name_series();

	struct series *ballast = scrape_hold_ballast(&world.rig->store);
	stage_reload();
	finish_jobs();
	for (world.step = 1; world.step <= steps; world.step++) {
		take_step();
		if (world.step % STEPS_BETWEEN_CALMS == 0)
			be_calm();
	}
	finish_jobs();
	series_release(ballast);
	scraper_release(&world.bodies);
	rig_free(world.rig);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("simulation");
	TCase *tests = tcase_create("simulation");

	tcase_add_test(tests, no_total_falls_nothing_counts_twice_and_every_scrape_parses);
	suite_add_tcase(suite, tests);
	return suite;
}
