#include <math.h>
#include <sched.h>
#include <string.h>
#include <sys/mman.h>

#include "daemon/cli/probe.h"
#include "lib/count/diagnose.h"
#include "lib/events/catalog.h"
#include "lib/host/topology.h"

enum {
	LOOP_ROUNDS = 50000000,
	LOOP_INSTRUCTIONS = 2 * LOOP_ROUNDS,
	/* No core retires more in a cycle. */
	HIGHEST_IPC = 12,
	N_PAGES = 1000,
	MAX_EVENTS = 2,
};

#define COUNT_TOLERANCE 0.02
#define ESTIMATE_TOLERANCE 0.2 /* when other users of the PMU left only a part of the time */

static const char *const loop_events[MAX_EVENTS] = {"instructions:u", "cycles:u"};

#if defined(__x86_64__) || defined(__i386__)
#define LOOP_BODY "1: dec %0\n jnz 1b"
#elif defined(__aarch64__)
#define LOOP_BODY "1: subs %0, %0, 1\n b.ne 1b"
#else
#define LOOP_BODY ""
#endif

/* Work of a known amount, and its counts. */
struct trial {
	const char *check;
	const char *const *names;
	struct event_code codes[MAX_EVENTS];
	size_t n_events;
	void (*work)(void *data);
	void *data;

	double counts[MAX_EVENTS];
	bool estimated;
};

static void run_loop(UNUSED void *data)
{
	unsigned long rounds = LOOP_ROUNDS;

	__asm__ volatile(LOOP_BODY : "+r"(rounds) : : "cc");
}

/* A sanitizer's checks would fault pages of their own. */
__attribute__((no_sanitize_address)) static void touch_pages(void *data)
{
	volatile char *pages = data;
	const size_t page = (size_t)getpagesize();

	for (size_t i = 0; i < N_PAGES; i++)
		pages[i * page] = 1;
}

static int read_around_work(struct kernel *kernel, int leader, const struct trial *trial,
			    struct reading *before, struct reading *after)
{
	const int r = counter_read(kernel, leader, trial->n_events, before);

	if (r < 0)
		return r;
	trial->work(trial->data);
	return counter_read(kernel, leader, trial->n_events, after);
}

/* Returns whether there are counts; if not, it has noted why. */
static bool measure(struct probe *probe, struct trial *trial)
{
	struct kernel *kernel = probe->host->kernel;
	const struct counter_place self = {.kind = PLACE_TASK};
	struct reading before = {0};
	struct reading after = {0};
	struct error detail;
	int fds[MAX_EVENTS];
	size_t refused;

	int r = counter_open(kernel, trial->codes, trial->n_events, &self, fds, &refused);
	if (r < 0) {
		diagnose_open(kernel, r, trial->names[refused], &self, &detail);
		probe_note_refusal(probe, trial->check, FINDING_WARNING, detail.text);
		return false;
	}
	r = read_around_work(kernel, fds[0], trial, &before, &after);
	counter_close(kernel, fds, trial->n_events);
	if (r < 0 && r != -ENODATA) {
		probe_note(probe, trial->check, FINDING_PROBLEM, "look for perf messages in dmesg",
			   "cannot read %s: %s", trial->names[0], strerror(-r));
		return false;
	}

	const uint64_t enabled = count_delta(before.enabled, after.enabled);
	const uint64_t running = count_delta(before.running, after.running);
	if (r < 0 || running == 0) {
		probe_note(probe, trial->check, FINDING_PROBLEM,
			   diagnose_starved(probe->host->nmi_watchdog), "%s was never counted",
			   trial->names[0]);
		return false;
	}
	trial->estimated = running < enabled;
	for (size_t i = 0; i < trial->n_events; i++)
		trial->counts[i] = (double)count_delta(before.values[i], after.values[i]) *
				   scale_factor(enabled, running);
	return true;
}

static bool is_near(const struct trial *trial, double expected)
{
	return fabs(trial->counts[0] - expected) <=
	       expected * (trial->estimated ? ESTIMATE_TOLERANCE : COUNT_TOLERANCE);
}

static void test_faults(struct probe *probe)
{
	static const char *const names[] = {"page-faults:u"};
	const size_t size = N_PAGES * (size_t)getpagesize();
	struct trial trial = {
		.check = "fault-test",
		.names = names,
		.codes = {{.type = PERF_TYPE_SOFTWARE,
			   .config = PERF_COUNT_SW_PAGE_FAULTS,
			   .exclude_kernel = true}},
		.n_events = 1,
		.work = touch_pages,
		.data = mmap(NULL, size, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
	};

	if (trial.data == MAP_FAILED) {
		probe->out_of_memory = true;
		return;
	}
	madvise(trial.data, size, MADV_NOHUGEPAGE);
	if (measure(probe, &trial)) {
		const bool right = is_near(&trial, N_PAGES);

		probe_note(probe, trial.check, right ? FINDING_OK : FINDING_PROBLEM,
			   right ? NULL : "run pmcd outside any sandbox that emulates the kernel",
			   "touching %d new pages counted as %.0f page faults", N_PAGES,
			   trial.counts[0]);
	}
	munmap(trial.data, size);
}

static void judge_loop(struct probe *probe, const char *pmu, const struct trial *trial)
{
	const double instructions = trial->counts[0];
	const double cycles = trial->counts[1];
	const bool plausible =
		is_near(trial, LOOP_INSTRUCTIONS) && cycles * HIGHEST_IPC >= LOOP_INSTRUCTIONS;

	probe_note(probe, trial->check, plausible ? FINDING_OK : FINDING_PROBLEM,
		   plausible ? NULL
			     : "do not trust hardware events here; a hypervisor may offer a PMU "
			       "that it does not run, so check its PMU setting and its version",
		   "%s%s: a loop of %d instructions counted as %.0f, in %.0f cycles%s", pmu,
		   plausible ? "" : " is implausible", LOOP_INSTRUCTIONS, instructions, cycles,
		   trial->estimated ? " (estimated, as others share the PMU)" : "");
}

/* The first rung that the kernel takes, as the daemon chooses; else the first, to show why not. */
static struct event_code choose_code(struct kernel *kernel, const struct route *route)
{
	const struct counter_place self = {.kind = PLACE_TASK};

	for (size_t i = 0; i < route->n_rungs; i++) {
		size_t refused;
		int fd;

		if (counter_try(kernel, &route->rungs[i].code, 1, &self, &fd, &refused) == 0) {
			counter_close(kernel, &fd, 1);
			return route->rungs[i].code;
		}
	}
	return route->rungs[0].code;
}

/* On a hybrid CPU, a PMU counts only while the thread is on its kind of core. */
static bool move_to_cores(const struct kernel *kernel, const char *pmu)
{
	struct cpuset cores;
	struct cpuset isolated;

	if (pmu_read_cpus(kernel, pmu, &cores) < 0 || topology_isolated(kernel, &isolated) < 0)
		return false;
	cpuset_subtract(&cores, &isolated);
	return sched_setaffinity(0, sizeof(cores.words), (const void *)cores.words) == 0;
}

static void test_route(struct probe *probe, const struct resolution *events, size_t index)
{
	const struct host *host = probe->host;
	const char *pmu = events[0].routes[index].pmu;
	struct trial trial = {"self-test", loop_events, .n_events = MAX_EVENTS, .work = run_loop};

	for (size_t i = 0; i < MAX_EVENTS; i++) {
		const struct route *route = &events[i].routes[index];

		if (route->n_rungs == 0) {
			probe_note_refusal(probe, trial.check, FINDING_WARNING, route->detail);
			return;
		}
		trial.codes[i] = choose_code(host->kernel, route);
	}
	if (host->hybrid && !move_to_cores(host->kernel, pmu))
		probe_note(probe, trial.check, FINDING_SKIPPED, NULL,
			   "%s: this process may not run on its cores", pmu);
	else if (measure(probe, &trial))
		judge_loop(probe, pmu, &trial);
}

/* The events are resolved as a config's are, so the codes under test are those in use. */
static void test_loop(struct probe *probe)
{
	CLEANUP(catalog_freep) struct catalog *catalog = NULL;
	struct resolution events[MAX_EVENTS];

	int r = catalog_new(probe->host, NULL, 0, &catalog);
	for (size_t i = 0; r >= 0 && i < MAX_EVENTS; i++) {
		r = catalog_resolve(catalog, &(struct event_request){.spelling = loop_events[i]},
				    &probe->arena, &events[i], NULL);
		if (r < 0 || events[i].reason == REASON_NONE)
			continue;
		if (events[i].reason == REASON_NO_PMU)
			probe_note(probe, "self-test", FINDING_SKIPPED, NULL,
				   "there is no hardware PMU to count the loop");
		else
			probe_note_refusal(probe, "self-test", FINDING_WARNING, events[i].detail);
		return;
	}
	probe->out_of_memory |= r < 0;
	for (size_t i = 0; r >= 0 && i < MIN(events[0].n_routes, events[1].n_routes); i++)
		test_route(probe, events, i);
}

void probe_self_test(struct probe *probe)
{
	test_faults(probe);
	if (sizeof(LOOP_BODY) > 1)
		test_loop(probe);
	else
		probe_note(probe, "self-test", FINDING_SKIPPED, NULL,
			   "there is no loop of known length for this architecture");
}
