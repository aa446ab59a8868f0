/*
 * Records two scrapes of a simulated host into the current directory, for stand_in.py. It has 256
 * CPUs, of which the last is not counted. CPU N runs at (N + 1) * 10 MHz, with an IPC of
 * (N % 32 + 1) / 10, and its counters get three quarters of the time.
 */
#include <stdio.h>

#include "daemon/collect/report.h"
#include "daemon/format/formats.h"
#include "daemon/http/status-json.h"
#include "daemon/metrics/status.h"
#include "tests/unit/support/rig.h"
#include "tests/unit/support/suite.h"

enum {
	N_CPUS = 256,
};

static double rate(UNUSED struct sim *sim, const struct sim_event *event)
{
	const double cycles = (event->cpu + 1) * 1e7;

	return sim_is_instructions(event) ? cycles * (event->cpu % 32 + 1) / 10 : cycles;
}

static double share(UNUSED struct sim *sim, UNUSED const struct sim_event *leader)
{
	return 0.75;
}

static void save(const char *name, const char *text)
{
	FILE *file = fopen(name, "we");

	ck_assert_ptr_nonnull(file);
	ck_assert_int_ge(fputs(text, file), 0);
	ck_assert_int_eq(fclose(file), 0);
}

static void save_scrape(struct rig *rig, const char *name)
{
	CLEANUP(snapshot_release) struct snapshot snapshot = {0};
	CLEANUP(buffer_release) struct buffer text = {0};

	rig_run(rig, 2);
	rig_scrape(rig);
	ck_assert_int_eq(snapshot_take(&snapshot, &rig->store), 0);
	format_append(formats[0], &snapshot, &text);
	save(name, buffer_text(&text));
}

START_TEST(record)
{
	CLEANUP(buffer_release) struct buffer status = {0};
	CLEANUP(buffer_release) struct buffer json = {0};
	struct sim *sim = sim_new_skylake("0-255");

	for (int cpu = 0; cpu < N_CPUS; cpu++)
		sim_place_cpu(sim, cpu, cpu / (N_CPUS / 2));
	sim->rate = rate;
	sim->share = share;

	struct rig *rig =
		rig_new(sim, "groups: [{name: ipc, cpus: 0-254, events: [cycles, instructions]}]");
	save_scrape(rig, "before");
	save_scrape(rig, "after");
	save("seconds", "2\n");
	status_put_daemon(&status, &(struct status_daemon){0});
	collector_put_status(rig->collector, &status);
	status_append_json(&json, &status);
	save("status.json", buffer_text(&json));
	rig_free(rig);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("simulated-host");
	TCase *tests = tcase_create("simulated-host");

	tcase_set_timeout(tests, 60);
	tcase_add_test(tests, record);
	suite_add_tcase(suite, tests);
	return suite;
}
