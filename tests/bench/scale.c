/*
 * pmcd on a large simulated host: scale SHAPE SIZE. Prints a figure a line, as a name and a number.
 * Times are in nanoseconds, and memory is the bytes of heap in use.
 */
#include <err.h>
#include <malloc.h>
#include <stdio.h>
#include <string.h>

#include "daemon/collect/collector.h"
#include "daemon/collect/schedule.h"
#include "daemon/collect/scopes/all.h"
#include "daemon/collect/stage.h"
#include "daemon/config/load.h"
#include "daemon/plan/build.h"
#include "lib/host/detect.h"
#include "tests/bench/stopwatch.h"
#include "tests/unit/support/allocations.h"
#include "tests/unit/support/scraper.h"
#include "tests/unit/support/sim-cgroups.h"
#include "tests/unit/support/sim-tasks.h"

#define USUAL_EVENTS "cycles, instructions, branches, branch-misses, context-switches, page-faults"

enum {
	REPEATS = 5,
	SERIES_PER_THREAD = 50,
	THREADS_PER_PROCESS = 10,
	FIRST_PID = 100000,
};

static struct sim *sim;
static struct store store;
static struct deferred_executor jobs;
static struct collector *collector;
static struct scraper bodies;
static struct buffer group; /* its keys, in YAML */
static unsigned n_allocations;
static double heap_before;
static double heap_in_load; /* when the old counters and the new both exist */

static void list_tracepoints(int count)
{
	buffer_puts(&group, "events: [");
	for (int i = 0; i < count; i++) {
		char id[16];

		snprintf(id, sizeof(id), "%d\n", i + 1);
		sim_write(sim, id, "sys/kernel/tracing/events/bench/tracepoint_%d/id", i);
		buffer_printf(&group, "bench:tracepoint_%d, ", i);
	}
	buffer_puts(&group, "]");
}

static void spawn_threads(int count)
{
	sim = sim_new_skylake("0-3");
	sim_start_tasks(sim);
	for (pid_t tid = FIRST_PID; tid < FIRST_PID + count; tid++) {
		if (tid % THREADS_PER_PROCESS == 0)
			sim_spawn(sim, (struct sim_process){.pid = tid, .name = "postgres"});
		else
			sim_spawn_thread(sim, tid - 1, tid, "io-worker");
	}
	buffer_puts(&group, "scope: thread, match: [{comm: postgres}], ");
}

/* Each CPU also has its info series and its parts' times. */
static void shape_series(int count)
{
	sim = sim_new("0-99");
	list_tracepoints(count / 100 - 3);
}

static void shape_thread_series(int count)
{
	spawn_threads(count / SERIES_PER_THREAD);
	list_tracepoints(SERIES_PER_THREAD - 2);
}

static void shape_threads(int count)
{
	spawn_threads(count);
	buffer_puts(&group, "events: [" USUAL_EVENTS "]");
}

static void shape_cgroups(int count)
{
	sim = sim_new_skylake("0-3");
	sim_mount_cgroups(sim, SIM_CGROUP_V2);
	for (int i = 0; i < count; i++)
		sim_add_cgroup(sim, "/system.slice/worker-%d.service", i);
	buffer_puts(&group, "scope: cgroup, backend: kernel, cgroups: ['/system.slice/*'], "
			    "events: [" USUAL_EVENTS "]");
}

static void shape_cpus(int count)
{
	char online[16];

	snprintf(online, sizeof(online), "0-%d", count - 1);
	sim = sim_new_skylake(online);
	buffer_puts(&group, "events: [" USUAL_EVENTS "]");
}

static void make_shape(const char *name, int size)
{
	static const struct {
		const char *name;
		void (*make)(int size);
	} shapes[] = {
		{"series", shape_series},   {"thread-series", shape_thread_series},
		{"threads", shape_threads}, {"cgroups", shape_cgroups},
		{"cpus", shape_cpus},
	};

	for (size_t i = 0; i < ARRAY_SIZE(shapes) && size > 0; i++)
		if (strcmp(shapes[i].name, name) == 0)
			shapes[i].make(size);
	if (!sim)
		errx(2, "usage: scale series|thread-series|threads|cgroups|cpus SIZE");
}

/* Totals of nine or ten digits, each unlike the next. */
static double varied_rate(UNUSED struct sim *unused, const struct sim_event *event)
{
	return 1e8 + (double)((uint32_t)event->fd * 2654435761U >> 4);
}

static double heap_in_use(void)
{
	const struct mallinfo2 heap = mallinfo2();

	return (double)(heap.uordblks + heap.hblkhd) - heap_before;
}

static void print(const char *step, const char *what, double value)
{
	printf("%s_%s %.0f\n", step, what, value);
}

static void work(void)
{
	while (collector_work(collector))
		continue;
	jobs.executor.drain(&jobs.executor);
}

/* A group of another name is a new group, so every counter is opened again. */
static void load(const char *name)
{
	CLEANUP(buffer_release) struct buffer yaml = {0};
	CLEANUP(plan_releasep) struct plan *plan = NULL;
	struct config *config;
	struct stage *stage;
	struct host *host;
	struct error error;

	buffer_printf(&yaml, "groups: [{name: %s, required: true, %s}]", name, buffer_text(&group));
	if (config_parse(&all_scopes, "bench.yaml", yaml.data, yaml.length, &config, &error) < 0 ||
	    host_new(&sim->kernel, NULL, NULL, &host, &error) < 0 ||
	    plan_build(config, host, &(struct plan_options){0}, &plan, &error) < 0 ||
	    collector_stage(collector, plan, &stage, &error) < 0 ||
	    collector_commit(collector, stage, &error) < 0)
		errx(EXIT_FAILURE, "%s", error.text);
	stopwatch_pause();
	heap_in_load = heap_in_use();
	stopwatch_resume();
	jobs.executor.drain(&jobs.executor);
}

static void time_load(const char *step)
{
	stopwatch_start();
	load(step);
	print(step, "time", stopwatch_read());
	print(step, "memory", heap_in_load);
}

static void render(void)
{
	struct body *body = scraper_body(&bodies, &store, 0, false);

	if (!body)
		errx(EXIT_FAILURE, "out of memory");
	body_release(body);
}

static void read_counters(void)
{
	collector_request_reading(collector);
	work();
}

static void scrape(void)
{
	read_counters();
	render();
}

static void render_after_reading(void)
{
	read_counters();
	stopwatch_start();
	render();
}

static int compare_times(const void *left, const void *right)
{
	const double *a = left;
	const double *b = right;

	return (*a > *b) - (*a < *b);
}

static bool count_allocation(void)
{
	n_allocations++;
	return false;
}

static void time_repeats(const char *step, void (*action)(void), uint64_t pause)
{
	double times[REPEATS];

	for (size_t i = 0; i < REPEATS; i++) {
		sim_advance(sim, pause);
		stopwatch_start();
		action();
		times[i] = stopwatch_read();
	}
	qsort(times, REPEATS, sizeof(times[0]), compare_times);
	print(step, "time", times[REPEATS / 2]);
	print(step, "memory", heap_in_use());

	sim_advance(sim, pause);
	n_allocations = 0;
	allocation_hook = count_allocation;
	action();
	allocation_hook = NULL;
	print(step, "allocations", n_allocations);
}

static void print_reply(void)
{
	const struct buffer *reply = &bodies.pool.plain->bytes;
	size_t n_series = 0;

	for (size_t i = 0; i < reply->length; i++)
		n_series += (i == 0 || reply->data[i - 1] == '\n') && reply->data[i] != '#';
	print("reply", "series", (double)n_series);
	print("reply", "memory", (double)reply->capacity);
}

int main(int argc, char **argv)
{
	make_shape(argc == 3 ? argv[1] : "", argc == 3 ? (int)strtol(argv[2], NULL, 10) : 0);
	sim->rate = varied_rate;
	stopwatch_exclude(&sim->kernel);
	heap_before = heap_in_use();

	store_init(&store);
	deferred_executor_init(&jobs);
	collector = collector_new(&sim->kernel, &jobs.executor, &store);
	if (!collector)
		errx(EXIT_FAILURE, "out of memory");
	time_load("start");
	time_repeats("sample", work, NSEC_PER_SEC);
	/* Too soon for the next sample, and too late to share the last reading. */
	time_repeats("scrape", scrape, 20 * NSEC_PER_MSEC);
	time_repeats("render", render_after_reading, 20 * NSEC_PER_MSEC);
	print_reply();
	time_load("reload");
	sim_free(sim);
	return EXIT_SUCCESS;
}
