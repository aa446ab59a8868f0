/*
 * A seeded mix of threads, cgroups and reloads under tight limits on descriptors and series.
 * What is alive fits them, so none of it may be lost. PMCD_SEED makes it another.
 */
#include <stdio.h>

#include "daemon/log/log.h"
#include "tests/unit/support/sim-cgroups.h"
#include "tests/unit/support/task-rig.h"

enum {
	N_STEPS = 300,
	N_CGROUPS = 40,
	N_THREADS = 8,
	BUSY_PID = 100,
	NAMESAKE_PID = 101,
	FIRST_TID = 1000,
	SERIES_PER_TARGET = 3,
	/* With the reserve, too few for the old and the new groups of a reload together. */
	DESCRIPTORS = 200,
};

static struct {
	struct rig *rig;
	uint64_t seed;
	unsigned step;
	bool cgroups[N_CGROUPS];
	pid_t oldest_tid;
	pid_t next_tid;
	unsigned version; /* of the config */
} world;

static unsigned pick(unsigned n)
{
	return (unsigned)(test_random(&world.seed) % n);
}

static void reload(void)
{
	char yaml[1024];

	world.version++;
	snprintf(yaml, sizeof(yaml),
		 "linger: 1h\nmax_series: %d\ninterval: %s\ngroups:\n"
		 "- {name: t, scope: thread, match: {cmdline: busy}, events: [task-clock]}\n"
		 "- {name: c, scope: cgroup, cgroups: '/s/*', events: [{event: %s, as: x, help: "
		 "v%u.}]}\n"
		 "- {name: a, scope: process, match: {cmdline: busy}, events: [task-clock]}\n"
		 "- {name: b, scope: process, match: {cmdline: other}, events: [task-clock]}\n",
		 (N_CGROUPS + 2 * N_THREADS + 4) * (SERIES_PER_TARGET + 1),
		 pick(2) ? "1s" : "500ms", pick(2) ? "cs" : "faults", world.version);
	ck_assert_msg(rig_load(world.rig, yaml) == 0, "%s", world.rig->error.text);
}

static void replace_threads(void)
{
	struct sim *sim = world.rig->sim;

	while (world.oldest_tid < world.next_tid)
		sim_end_thread(sim, world.oldest_tid++);
	for (unsigned n = pick(N_THREADS); n > 0; n--)
		sim_spawn_thread(sim, BUSY_PID, world.next_tid++, "worker");
}

static void toggle_cgroup(unsigned index)
{
	world.cgroups[index] = !world.cgroups[index];
	if (world.cgroups[index])
		sim_add_cgroup(world.rig->sim, "/s/%u", index);
	else
		sim_remove_cgroup(world.rig->sim, "/s/%u", index);
}

static void check_cgroups(void)
{
	char labels[32];
	char help[16];

	snprintf(help, sizeof(help), "v%u.", world.version);
	for (unsigned i = 0; i < N_CGROUPS; i++) {
		snprintf(labels, sizeof(labels), "cgroup=\"/s/%u\"", i);

		const struct series *series = rig_series(world.rig, "pmcd_cgroup_x_total", labels);
		ck_assert_msg(series || !world.cgroups[i], "step %u: %s is absent", world.step,
			      labels);
		if (series)
			ck_assert_str_eq(series->family->spec.help, help);
	}
}

/* The two processes have one name. The second has one thread, and so runs a second a second. */
static void check_namesakes(void)
{
	const char *series = PROCESS_SECONDS "{process=\"db\",group=\"b\"}";

	rig_scrape(world.rig);

	const double before = rig_value(world.rig, "%s", series);
	rig_run(world.rig, 1);
	rig_scrape(world.rig);
	assert_value(world.rig, before + 1, "%s", series);
}

START_TEST(nothing_alive_is_lost_to_a_reload_or_to_what_has_ended)
{
	struct sim *sim = sim_new("0-1");

	log_set_level("error");
	sim->kernel.descriptor_limit = DESCRIPTORS;
	sim_start_tasks(sim);
	sim_mount_cgroups(sim, SIM_CGROUP_V2);
	SPAWN(sim, BUSY_PID, "db", .cmdline = "busy");
	SPAWN(sim, NAMESAKE_PID, "db", .cmdline = "other");
	world.rig = rig_new(sim, NULL);
	world.seed = strtoull(getenv("PMCD_SEED") ?: "1", NULL, 0);
	world.oldest_tid = world.next_tid = FIRST_TID;
	for (unsigned i = 0; i < N_CGROUPS; i++)
		toggle_cgroup(i);
	reload();
	for (world.step = 1; world.step <= N_STEPS; world.step++) {
		if (pick(5) == 0) {
			reload();
			rig_scrape(world.rig);
			check_cgroups();
		}
		replace_threads();
		toggle_cgroup(pick(4));
		rig_run(world.rig, 1);
		check_namesakes();
		check_cgroups();
	}
	rig_free(world.rig);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("simulation under limits");
	TCase *tests = tcase_create("simulation under limits");

	tcase_add_test(tests, nothing_alive_is_lost_to_a_reload_or_to_what_has_ended);
	suite_add_tcase(suite, tests);
	return suite;
}
