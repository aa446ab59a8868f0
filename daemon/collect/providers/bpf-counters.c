#include "daemon/collect/providers/bpf-counters.h"

#include <string.h>

#include "lib/count/diagnose.h"
#include "lib/count/hotplug-check.h"
#include "lib/host/pmu.h"

struct cpu_counters_set {
	int *fds;     /* for each member of each part, or -1 */
	bool started; /* the meter has them */
	int checked_fd;
	size_t checked_members;
	struct hotplug_check check;
};

/* The first failure of a pass. */
struct failure {
	int code;
	enum reason reason;
	struct error *error;
};

int shared_counters_init(struct shared_counters *counters, const struct group_context *context,
			 struct meter *meter, size_t n_cpus)
{
	*counters = (struct shared_counters){.context = context, .meter = meter};
	for (size_t p = 0; p < context->group->n_parts; p++)
		counters->n_events += context->group->parts[p].n_members;
	counters->by_cpu = calloc(n_cpus, sizeof(*counters->by_cpu));
	counters->fds = calloc(MAX(n_cpus * counters->n_events, 1U), sizeof(int));
	if (!counters->by_cpu || !counters->fds)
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
	const struct plan_group *group = counters->context->group;
	struct cpu_counters_set *set = &counters->by_cpu[cpu];
	int *fds = set->fds;

	if (set->checked_fd < 0)
		return;
	meter_stop(counters->meter, cpu);
	for (size_t p = 0; p < group->n_parts; fds += group->parts[p++].n_members)
		if (fds[0] >= 0)
			counter_close(counters->context->kernel, fds, group->parts[p].n_members);
	memset(set->fds, -1, counters->n_events * sizeof(int));
	*set = (struct cpu_counters_set){.fds = set->fds, .checked_fd = -1};
}

void shared_counters_release(struct shared_counters *counters)
{
	for (size_t cpu = 0; cpu < counters->n_cpus; cpu++)
		close_cpu(counters, (int)cpu);
	free(counters->by_cpu);
	free(counters->fds);
}

static void fail(struct failure *failure, int code, const char *what)
{
	if (failure->code < 0)
		return;
	failure->code = error_set(failure->error, code, "cannot %s: %s", what, strerror(-code));
	failure->reason = REASON_UNSUPPORTED;
}

static void open_part(struct shared_counters *counters, size_t number, int cpu, int *fds,
		      struct failure *failure)
{
	const struct plan_part *part = &counters->context->group->parts[number];
	struct kernel *kernel = counters->context->kernel;
	struct cpu_counters_set *set = &counters->by_cpu[cpu];
	const struct counter_place place = {.kind = PLACE_CPU, .cpu = cpu};
	size_t refused = 0;
	const int r = counter_open(kernel, part->codes, part->n_members, &place, fds, &refused);

	if (r < 0) {
		memset(fds, -1, part->n_members * sizeof(int));
		if (failure->code == 0) {
			failure->code = r;
			failure->reason = diagnose_open(kernel, r, part->names[refused], &place,
							failure->error);
		}
		counters->lacking[number] = (struct refusal){r, (uint32_t)refused, cpu};
		return;
	}
	set->started = false;
	if (set->checked_fd < 0) {
		set->checked_fd = fds[0];
		set->checked_members = part->n_members;
		hotplug_check_start(&set->check, kernel);
	}
}

/* On a hybrid CPU, a part runs on its own kind of core only. */
static int select_cpus(const struct group_context *context, const struct plan_part *part,
		       struct cpuset *cpus)
{
	struct cpuset own;

	if (part->class != EVENT_CORE || !context->host->hybrid)
		return 0;

	const int r = pmu_read_cpus(context->kernel, part->pmu, &own);
	if (r == 0)
		cpuset_intersect(cpus, &own);
	return r;
}

static void follow_part(struct shared_counters *counters, size_t number, size_t first_event,
			struct cpuset cpus, struct failure *failure)
{
	const struct plan_part *part = &counters->context->group->parts[number];
	const int r = select_cpus(counters->context, part, &cpus);

	/* Counters that are open go on counting, whatever sysfs says. */
	if (r < 0) {
		fail(failure, r, "read the CPUs of a PMU");
		return;
	}
	counters->offered[number] = cpuset_count(&cpus) > 0;
	counters->lacking[number] = (struct refusal){0};
	CPUSET_FOREACH (cpu, &cpus) {
		int *fds = (size_t)cpu < counters->n_cpus ? counters->by_cpu[cpu].fds + first_event
							  : NULL;

		if (!fds) {
			fail(failure, -ERANGE, "count on a CPU that is not among the possible");
			counters->lacking[number] = (struct refusal){.code = -ERANGE, .cpu = cpu};
		} else if (fds[0] < 0) {
			open_part(counters, number, cpu, fds, failure);
		} else if (part->codes[0].pinned) {
			plan_part_resume(part, counters->context->kernel, fds[0]);
		}
	}
}

static void start_cpu(struct shared_counters *counters, int cpu, struct failure *failure)
{
	struct cpu_counters_set *set = &counters->by_cpu[cpu];

	if (set->started || set->checked_fd < 0)
		return;

	const int r = meter_start(counters->meter, cpu, set->fds);
	set->started = r == 0;
	cpuset_add(&counters->used, cpu);
	if (r == 0 || r == -ENXIO)
		return;
	fail(failure, r, "hand the counters to the BPF program");
	for (size_t p = 0; p < counters->context->group->n_parts; p++)
		counters->lacking[p] = (struct refusal){.code = r, .cpu = cpu};
}

int shared_counters_follow(struct shared_counters *counters, const struct cpuset *cpus,
			   enum reason *reason, struct error *error)
{
	const struct plan_group *group = counters->context->group;
	struct failure failure = {.error = error};

	for (int cpu = 0; (size_t)cpu < counters->n_cpus; cpu++) {
		struct cpu_counters_set *set = &counters->by_cpu[cpu];

		if (set->checked_fd >= 0 &&
		    (!cpuset_has(cpus, cpu) ||
		     hotplug_check_failed(&set->check, counters->context->kernel, set->checked_fd,
					  set->checked_members)))
			close_cpu(counters, cpu);
	}
	for (size_t p = 0, event = 0; p < group->n_parts; event += group->parts[p++].n_members)
		follow_part(counters, p, event, *cpus, &failure);
	for (int cpu = 0; (size_t)cpu < counters->n_cpus; cpu++)
		start_cpu(counters, cpu, &failure);
	*reason = failure.reason;
	return failure.code;
}
