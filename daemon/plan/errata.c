/* Faults of drivers and CPUs that the plan must step around. docs/counters.md has them all. */
#include <string.h>

#include "daemon/plan/draft.h"
#include "lib/cpu/encoder.h"
#include "lib/cpu/features.h"
#include "lib/host/topology.h"

/* Half of the range of AMD's memory controller counters, which stop at its end and do not wrap. */
#define UMC_HALF_RANGE (UINT64_C(1) << 47)

/* What Linux switches a group's counters with. */
enum context {
	CONTEXT_CPU,
	CONTEXT_TASK,
	CONTEXT_CGROUP,
};

static enum context context_of(const struct config_group *group)
{
	if (group->scope->place == PLACE_CGROUP && group->backend != BACKEND_BPF)
		return CONTEXT_CGROUP;
	return plan_follows_tasks(group) ? CONTEXT_TASK : CONTEXT_CPU;
}

static bool takes_a_counter(const struct draft_count *count)
{
	for (size_t i = 0; i < count->sums[0].n_terms; i++)
		if (count->sums[0].terms[i].class == EVENT_CORE)
			return true;
	return false;
}

static bool yields_to_other_context(const struct draft *draft)
{
	const struct planner *planner = draft->planner;

	for (const struct draft *other = planner->drafts;
	     other < planner->drafts + planner->plan->n_groups; other++)
		for (size_t i = 0; i < other->planned->n_counts &&
				   context_of(other->config) < context_of(draft->config);
		     i++)
			if (takes_a_counter(&other->counts[i]))
				return true;
	return false;
}

/*
 * The Pentium 4's driver gives an event that comes back to the PMU its old counter and ESCR, even
 * if another has them by now. So only groups that come and go together can be counted.
 */
void draft_avoid_errata(struct draft *draft)
{
	static const char detail[] =
		"the Pentium 4's driver mixes up the events of CPUs, tasks and cgroups; count "
		"hardware events for one of these only, or use `backend: bpf`";

	if (!cpu_has(&draft->planner->plan->host->cpu, CPU_ESCR) || !yields_to_other_context(draft))
		return;
	for (size_t i = 0; i < draft->planned->n_metrics; i++) {
		struct plan_metric *metric = draft->metrics[i].planned;

		for (size_t j = 0; j < metric->formula->n_terms && !metric->reason; j++) {
			if (takes_a_counter(draft->metrics[i].formula.terms[j])) {
				metric->reason = REASON_LIMIT;
				metric->detail = detail;
			}
		}
	}
	for (size_t i = 0; i < draft->planned->n_counts; i++)
		if (takes_a_counter(&draft->counts[i]))
			draft_refuse(&draft->counts[i], REASON_LIMIT, detail);
}

/* Gives each free counter the use that comes out wrong; see `endless_period`. */
static void prime_netburst(struct kernel *kernel, int cpu)
{
	const struct counter_place place = {.kind = PLACE_CPU, .cpu = cpu};
	struct event_code codes[NETBURST_FILLERS];
	int fds[NETBURST_FILLERS];
	size_t n_open = 0;
	size_t refused;

	netburst_fillers(codes);
	for (size_t i = 0; i < NETBURST_FILLERS; i++) {
		codes[i].pinned = codes[i].endless_period = true;
		n_open += counter_open(kernel, &codes[i], 1, &place, &fds[n_open], &refused) == 0;
	}
	counter_close(kernel, fds, n_open);
}

void planner_prepare_driver(const struct planner *planner)
{
	const struct host *host = planner->plan->host;
	struct cpuset online;

	if (!cpu_has(&host->cpu, CPU_ESCR) || host->described || planner->options->untried ||
	    topology_online(host->kernel, &online) < 0)
		return;
	CPUSET_FOREACH (cpu, &online)
		prime_netburst(host->kernel, cpu);
}

/*
 * Where CPUID shows no fixed counter, Linux 6.12 believes in sixteen, and what it puts there reads
 * zero. INV keeps an event on the general counters, and the CPU ignores it while CMASK is 0.
 */
static void avoid_fixed_counters(struct event_code *code)
{
	if (code->type == PERF_TYPE_RAW &&
	    (code->config == 0x00c0 || code->config == 0x003c || code->config == 0x013c))
		code->config |= EVTSEL_INV;
}

void part_avoid_errata(const struct host *host, struct plan_part *part, struct event_code *codes)
{
	const struct cpu_counters *counters = &host->cpu.counters;

	if (part->class == EVENT_CORE && cpu_has(&host->cpu, CPU_ESCR)) {
		/* For the same fault, its groups must never take turns. */
		codes[0].pinned = true;
		for (size_t i = 0; i < part->n_members - part->has_clock; i++)
			codes[i].endless_period = true;
	}
	if (part->class == EVENT_CORE && counters->version >= 2 && counters->fixed == 0)
		for (size_t i = 0; i < part->n_members; i++)
			avoid_fixed_counters(&codes[i]);
	if (strcmp(part->pmu, "amd_umc") == 0)
		part->reopen_at = UMC_HALF_RANGE;
	/* Linux 6.10 and 6.11 list a CPU for each die, and all of them read the package's counter.
	 */
	if (strcmp(part->pmu, "power") == 0 && host->cpu.vendor == VENDOR_AMD)
		part->per_package = true;
}
