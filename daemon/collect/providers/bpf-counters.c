#include "daemon/collect/providers/bpf-counters.h"

#include <string.h>

#include "lib/count/hotplug-check.h"
#include "lib/count/scheduler-event.h"
#include "lib/host/pmu.h"
#include "lib/host/topology.h"

struct cpu_counters_set {
	int *fds;     /* for each member of each part, or -1 */
	bool in_use;  /* some part is wanted on it */
	bool started; /* the meter has them */
	bool for_cgroups;
	bool opened_apart; /* so one part may have outlived another */
	int checked_fd;
	size_t checked_members;
	struct hotplug_check check;
	uint64_t checked_stretches;
};

static struct kernel *kernel_of(const struct shared_counters *counters)
{
	return counters->plan->host->kernel;
}

static struct refusal *refusal_of(const struct shared_counters *counters, size_t part, int cpu)
{
	return &counters->refusals[part * counters->n_cpus + (size_t)cpu];
}

int shared_counters_init(struct shared_counters *counters, const struct plan *plan,
			 struct meter *meter, size_t n_cpus)
{
	const size_t n_parts = plan->meter.n_parts;

	*counters = (struct shared_counters){
		.plan = plan, .meter = meter, .n_events = plan->meter.n_members};
	counters->by_cpu = calloc(n_cpus, sizeof(*counters->by_cpu));
	counters->fds = calloc(n_cpus * counters->n_events, sizeof(int));
	counters->offered = calloc(n_parts, sizeof(*counters->offered));
	counters->refusals = calloc(n_parts * n_cpus, sizeof(*counters->refusals));
	if (!counters->by_cpu || !counters->fds || !counters->offered || !counters->refusals)
		return -ENOMEM;
	counters->n_cpus = n_cpus;
	memset(counters->fds, -1, n_cpus * counters->n_events * sizeof(int));
	for (size_t cpu = 0; cpu < n_cpus; cpu++)
		counters->by_cpu[cpu] = (struct cpu_counters_set){
			.fds = counters->fds + cpu * counters->n_events,
			.checked_fd = -1,
		};
	return 0;
}

static void close_cpu(struct shared_counters *counters, int cpu)
{
	const struct plan_meter *planned = &counters->plan->meter;
	struct cpu_counters_set *set = &counters->by_cpu[cpu];
	int *fds = set->fds;

	if (!set->in_use)
		return;
	meter_stop(counters->meter, cpu);
	for (size_t p = 0; p < planned->n_parts; fds += planned->parts[p++].part->n_members)
		if (fds[0] >= 0)
			counter_close(kernel_of(counters), fds, planned->parts[p].part->n_members);
	memset(set->fds, -1, counters->n_events * sizeof(int));
	*set = (struct cpu_counters_set){.fds = set->fds, .checked_fd = -1};
}

void shared_counters_release(struct shared_counters *counters)
{
	for (size_t cpu = 0; cpu < counters->n_cpus; cpu++)
		close_cpu(counters, (int)cpu);
	free(counters->by_cpu);
	free(counters->fds);
	free(counters->offered);
	free(counters->refusals);
}

/*
 * The check interrupts the CPU. So it spares one on which nothing was counted, and one whose
 * counters the last reading saw moving.
 */
static bool has_been_offline(struct shared_counters *counters, int cpu)
{
	struct cpu_counters_set *set = &counters->by_cpu[cpu];
	volatile struct meter_cpu *shown = &meter_program(counters->meter)->cpus[cpu];
	const uint64_t stretches = shown->stretches;

	if (set->checked_fd < 0 || (!set->for_cgroups && stretches == set->checked_stretches))
		return false;
	set->checked_stretches = stretches;
	/* That serves once, since not every tick has a reading. */
	if (__atomic_exchange_n(&shown->counters_move, 0, __ATOMIC_RELAXED) && !set->opened_apart) {
		set->check = (struct hotplug_check){0};
		return false;
	}
	return hotplug_check_failed(&set->check, kernel_of(counters), set->checked_fd,
				    set->checked_members);
}

static struct refusal open_part(struct shared_counters *counters, const struct plan_part *part,
				int cpu, int *fds)
{
	struct cpu_counters_set *set = &counters->by_cpu[cpu];
	const struct counter_place place = {.kind = PLACE_CPU, .cpu = cpu};
	size_t refused = 0;
	const int r = counter_open(kernel_of(counters), part->codes, part->n_members, &place, fds,
				   &refused);

	if (r < 0) {
		memset(fds, -1, part->n_members * sizeof(int));
		return (struct refusal){r, (uint32_t)refused, cpu};
	}
	set->opened_apart |= set->started;
	set->started = false;
	if (set->checked_fd < 0) {
		set->checked_fd = fds[0];
		set->checked_members = part->n_members;
		hotplug_check_start(&set->check, kernel_of(counters));
	}
	return (struct refusal){0};
}

/* On a hybrid CPU, a part runs on its own kind of core only. */
static int select_cpus(const struct shared_counters *counters,
		       const struct plan_shared_part *shared, const struct cpuset *online,
		       const struct cpuset *usual, struct cpuset *ret)
{
	struct cpuset own = *online;
	const int r = shared->part->class == EVENT_CORE && counters->plan->host->hybrid
			      ? pmu_read_cpus(kernel_of(counters), shared->part->pmu, &own)
			      : 0;

	*ret = (struct cpuset){0};
	CPUSET_FOREACH (cpu, online)
		if ((size_t)cpu < counters->n_cpus && cpuset_has(&own, cpu) &&
		    (shared->for_tasks || cpuset_has(&shared->listed_cpus, cpu) ||
		     (shared->on_usual_cpus && cpuset_has(usual, cpu))))
			cpuset_add(ret, cpu);
	return r;
}

static void follow_part(struct shared_counters *counters, size_t number, size_t first_event,
			const struct cpuset *usual)
{
	const struct plan_shared_part *shared = &counters->plan->meter.parts[number];
	const struct plan_part *part = shared->part;

	CPUSET_FOREACH (cpu, &counters->offered[number]) {
		struct cpu_counters_set *set = &counters->by_cpu[cpu];
		int *fds = set->fds + first_event;

		set->in_use = true;
		set->for_cgroups |= cpuset_has(&shared->listed_cpus, cpu) ||
				    (shared->on_usual_cpus && cpuset_has(usual, cpu));
		*refusal_of(counters, number, cpu) = (struct refusal){0};
		if (fds[0] < 0 && !is_scheduler_event(part->codes))
			*refusal_of(counters, number, cpu) = open_part(counters, part, cpu, fds);
		else if (part->codes[0].pinned)
			plan_part_resume(part, kernel_of(counters), fds[0]);
	}
}

static void start_cpu(struct shared_counters *counters, int cpu)
{
	struct cpu_counters_set *set = &counters->by_cpu[cpu];

	if (set->started || !set->in_use)
		return;

	const int r = meter_start(counters->meter, cpu, set->fds);
	set->started = r == 0;
	for (size_t p = 0; r < 0 && r != -ENXIO && p < counters->plan->meter.n_parts; p++)
		*refusal_of(counters, p, cpu) = (struct refusal){.code = r, .cpu = cpu};
}

/* Counters that are open go on counting if sysfs cannot be read. */
int shared_counters_follow(struct shared_counters *counters)
{
	const struct plan_meter *planned = &counters->plan->meter;
	struct cpuset online;
	struct cpuset usual;
	int r = topology_online(kernel_of(counters), &online)
			?: topology_select(kernel_of(counters), NULL, &usual);

	for (int cpu = 0; r == 0 && (size_t)cpu < counters->n_cpus; cpu++)
		if (!cpuset_has(&online, cpu) || has_been_offline(counters, cpu))
			close_cpu(counters, cpu);
	for (size_t p = 0, event = 0; r == 0 && p < planned->n_parts;
	     event += planned->parts[p++].part->n_members) {
		struct cpuset cpus;

		r = select_cpus(counters, &planned->parts[p], &online, &usual, &cpus);
		if (r == 0) {
			counters->offered[p] = cpus;
			follow_part(counters, p, event, &usual);
		}
	}
	for (int cpu = 0; (size_t)cpu < counters->n_cpus; cpu++)
		start_cpu(counters, cpu);
	return r;
}

struct part_standing shared_counters_standing(const struct shared_counters *counters, size_t part,
					      const struct cpuset *cpus)
{
	struct part_standing standing = {0};

	CPUSET_FOREACH (cpu, &counters->offered[part]) {
		const struct refusal *refusal = refusal_of(counters, part, cpu);

		if (!cpuset_has(cpus, cpu))
			continue;
		standing.offered = true;
		/* A CPU that went offline just now is no reason to do without. */
		if (refusal->code != 0 && refusal->code != -ENODEV)
			standing.lacking = *refusal;
	}
	return standing;
}
