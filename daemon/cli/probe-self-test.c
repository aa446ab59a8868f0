#include <math.h>
#include <sched.h>
#include <string.h>
#include <sys/mman.h>

#include "daemon/cli/probe-findings.h"
#include "daemon/collect/scopes/all.h"
#include "daemon/config/load.h"
#include "daemon/plan/build.h"
#include "daemon/plan/plan.h"
#include "lib/count/diagnose.h"
#include "lib/host/detect.h"
#include "lib/host/pmu.h"
#include "lib/host/topology.h"

enum {
	LOOP_ROUNDS = 50000000,
	LOOP_INSTRUCTIONS = 2 * LOOP_ROUNDS,
	/* No core retires more in a cycle. */
	HIGHEST_IPC = 12,
	N_PAGES = 1000,
};

#define COUNT_TOLERANCE 0.02
#define ESTIMATE_TOLERANCE 0.2 /* when other users of the PMU left only a part of the time */

#if defined(__x86_64__) || defined(__i386__)
#define LOOP_BODY "1: dec %0\n jnz 1b"
#elif defined(__aarch64__)
#define LOOP_BODY "1: subs %0, %0, 1\n b.ne 1b"
#else
#define LOOP_BODY ""
#endif

/* Work of a known amount, and its count. */
struct trial {
	const char *check;
	const char *name;
	struct event_code code;
	void (*work)(void *data);
	void *data;

	double count;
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
	const int r = counter_read(kernel, leader, 1, before);

	if (r < 0)
		return r;
	trial->work(trial->data);
	return counter_read(kernel, leader, 1, after);
}

/* Returns whether there are counts; if not, it has noted why. */
static bool measure(struct probe *probe, struct trial *trial)
{
	struct kernel *kernel = probe->host->kernel;
	const struct counter_place self = {.kind = PLACE_TASK};
	struct reading before = {0};
	struct reading after = {0};
	struct error detail;
	size_t refused;
	int fd;

	int r = counter_open(kernel, &trial->code, 1, &self, &fd, &refused);
	if (r < 0) {
		diagnose_open(kernel, r, trial->name, &self, &detail);
		probe_note_refusal(probe, trial->check, FINDING_WARNING, detail.text);
		return false;
	}
	r = read_around_work(kernel, fd, trial, &before, &after);
	counter_close(kernel, &fd, 1);
	if (r < 0 && r != -ENODATA) {
		probe_note(probe, trial->check, FINDING_PROBLEM, "look for perf messages in dmesg",
			   "cannot read %s: %s", trial->name, strerror(-r));
		return false;
	}

	const uint64_t enabled = count_delta(before.enabled, after.enabled);
	const uint64_t running = count_delta(before.running, after.running);
	if (r < 0 || running == 0) {
		probe_note(probe, trial->check, FINDING_PROBLEM,
			   diagnose_starved(probe->host->nmi_watchdog, false),
			   "%s was never counted", trial->name);
		return false;
	}
	trial->estimated = running < enabled;
	trial->count = (double)count_delta(before.values[0], after.values[0]) *
		       scale_factor(enabled, running);
	return true;
}

static bool is_near(const struct trial *trial, double expected)
{
	return fabs(trial->count - expected) <=
	       expected * (trial->estimated ? ESTIMATE_TOLERANCE : COUNT_TOLERANCE);
}

static void test_faults(struct probe *probe)
{
	const size_t size = N_PAGES * (size_t)getpagesize();
	struct trial trial = {
		.check = "fault-test",
		.name = "page-faults:u",
		.code = {.type = PERF_TYPE_SOFTWARE,
			 .config = PERF_COUNT_SW_PAGE_FAULTS,
			 .exclude_kernel = true},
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
			   trial.count);
	}
	munmap(trial.data, size);
}

static void judge_loop(struct probe *probe, const char *pmu, const struct trial *instructions,
		       const struct trial *cycles)
{
	const bool plausible = is_near(instructions, LOOP_INSTRUCTIONS) &&
			       cycles->count * HIGHEST_IPC >= LOOP_INSTRUCTIONS;

	probe_note(probe, "self-test", plausible ? FINDING_OK : FINDING_PROBLEM,
		   plausible ? NULL
			     : "do not trust hardware events here; a hypervisor may offer a PMU "
			       "that it does not run, so check its PMU setting and its version",
		   "%s%s: a loop of %d instructions counted as %.0f, in %.0f cycles%s", pmu,
		   plausible ? "" : " is implausible", LOOP_INSTRUCTIONS, instructions->count,
		   cycles->count,
		   instructions->estimated || cycles->estimated
			   ? " (estimated, as others share the PMU)"
			   : "");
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

static struct trial loop_trial(const struct plan_part *part)
{
	return (struct trial){"self-test", part->names[0], part->codes[0], .work = run_loop};
}

/* One after the other, as the NMI watchdog may leave only one counter. */
static void test_cores(struct probe *probe, const struct plan_part *instructions_part,
		       const struct plan_part *cycles_part)
{
	const char *pmu = instructions_part->pmu;
	struct trial instructions = loop_trial(instructions_part);
	struct trial cycles = loop_trial(cycles_part);

	if (probe->host->hybrid && !move_to_cores(probe->host->kernel, pmu))
		probe_note(probe, "self-test", FINDING_SKIPPED, NULL,
			   "%s: this process may not run on its cores", pmu);
	else if (measure(probe, &instructions) && measure(probe, &cycles))
		judge_loop(probe, pmu, &instructions, &cycles);
}

/*
 * The event is planned as for a command, so the codes under test are those in use. Returns NULL,
 * and notes why, if it cannot be counted.
 */
static struct plan *plan_event(struct probe *probe, const char *event)
{
	const struct config_flags flags = {.events = {&event, 1}, .command = getpid()};
	CLEANUP(config_freep) struct config *config = NULL;
	CLEANUP(plan_releasep) struct plan *plan = NULL;
	struct host *host = NULL;
	struct error error;

	int r = config_from_flags(&all_scopes, &flags, &config, &error);
	if (r == 0)
		r = host_new(probe->host->kernel, NULL, NULL, &host, &error);
	if (r == 0)
		r = plan_build(STEAL(config), host, &(struct plan_options){0}, &plan, &error);
	if (r != 0) {
		probe->out_of_memory |= r == -ENOMEM;
		probe_note_refusal(probe, "self-test", FINDING_WARNING, error.text);
		return NULL;
	}

	const struct plan_count *count = plan->groups->counts;
	if (count->reason == REASON_NO_PMU)
		probe_note(probe, "self-test", FINDING_SKIPPED, NULL,
			   "there is no hardware PMU to count the loop");
	else if (count->reason != REASON_NONE)
		probe_note_refusal(probe, "self-test", FINDING_WARNING, count->detail);
	return count->reason == REASON_NONE ? STEAL(plan) : NULL;
}

static void test_loop(struct probe *probe)
{
	CLEANUP(plan_releasep) struct plan *instructions = plan_event(probe, "instructions:u");
	CLEANUP(plan_releasep)
	struct plan *cycles = instructions ? plan_event(probe, "cycles:u") : NULL;

	for (size_t i = 0;
	     cycles && i < MIN(instructions->groups->n_parts, cycles->groups->n_parts); i++)
		test_cores(probe, &instructions->groups->parts[i], &cycles->groups->parts[i]);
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
