#include "daemon/plan/needs.h"

#include "lib/count/core-timer.h"
#include "lib/count/scheduler-event.h"
#include "lib/host/pmu.h"
#include "lib/host/topology.h"

/* Where a PMU is opened. That of a described machine is taken to be this one's CPUs. */
static int pmu_cpus(const struct host *host, const char *pmu, bool has_cpumask,
		    const struct cpuset *selected, struct cpuset *ret)
{
	const int r = host->described ? -ENOENT : pmu_read_cpus(host->kernel, pmu, ret);

	if (r == -ENOENT) {
		*ret = has_cpumask ? (struct cpuset){.words = {1}} : *selected;
		return 0;
	}
	if (r == 0 && !has_cpumask)
		cpuset_intersect(ret, selected);
	return r;
}

static int add_sockets(const struct kernel *kernel, const struct cpuset *cpus,
		       struct cpuset *sockets)
{
	CPUSET_FOREACH (cpu, cpus) {
		struct cpu_position position;
		const int r = topology_position(kernel, cpu, &position);

		if (r < 0)
			return r;
		cpuset_add(sockets, (int)MAX(position.socket, 0));
	}
	return 0;
}

static size_t count_descriptors(const struct plan_part *part)
{
	return is_scheduler_event(part->codes) ? 0 : part->n_members;
}

static int add_part(const struct host *host, const struct plan_part *part,
		    const struct cpuset *selected, struct cpuset *sockets, size_t *descriptors)
{
	for (size_t i = 0; i < MAX(part->n_units, 1U); i++) {
		const struct pmu *unit = part->n_units > 0 ? part->units[i] : NULL;
		struct cpuset cpus;
		int r = pmu_cpus(host, unit ? unit->name : part->pmu, unit && unit->has_cpumask,
				 selected, &cpus);

		if (r == 0 && unit)
			r = add_sockets(host->kernel, &cpus, sockets);
		if (r < 0)
			return r;
		*descriptors += cpuset_count(&cpus) * count_descriptors(part);
	}
	return 0;
}

static int count_domains(const struct kernel *kernel, enum cpu_domain domain,
			 const struct cpuset *selected, size_t *ret)
{
	CLEANUP(seating_release) struct seating seating = {0};
	struct cpuset firsts;
	const int r = seating_read(&seating, kernel, selected);

	if (r < 0)
		return r;
	seating_firsts(&seating, domain, selected, &firsts);
	*ret = cpuset_count(&firsts);
	return 0;
}

int plan_estimate_needs(const struct plan *plan, const struct plan_group *group,
			struct plan_needs *ret)
{
	const struct scope *scope = group->config->scope;
	struct cpuset selected;
	struct cpuset sockets = {0};
	int r = topology_select(plan->host->kernel, group->config->cpus, &selected);

	*ret = (struct plan_needs){.series = group->n_parts > 0 ? group->series_per_target : 0};
	if (plan_follows_tasks(group->config)) {
		ret->each = scope->name;
		ret->descriptors =
			group->n_core_type_events * CORE_TIMER_DESCRIPTORS + group->has_task_clock;
		for (size_t i = 0; i < group->n_parts; i++)
			ret->descriptors += count_descriptors(&group->parts[i]);
		return 0;
	}
	for (size_t i = 0; i < group->n_parts && r == 0; i++)
		r = add_part(plan->host, &group->parts[i], &selected, &sockets, &ret->descriptors);

	size_t n_targets = scope->uncore ? cpuset_count(&sockets) : 1;
	if (scope->targets == TARGETS_BY_CPU)
		n_targets = cpuset_count(&selected);
	if (r == 0 && scope->targets == TARGETS_BY_DOMAIN && !scope->uncore)
		r = count_domains(plan->host->kernel, scope->domain, &selected, &n_targets);
	if (r < 0)
		return r;
	ret->series *= n_targets;
	if (scope->targets == TARGETS_DISCOVERED)
		ret->each = scope->name;
	return 0;
}

void plan_needs_add(struct plan_needs *total, const struct plan_needs *needs)
{
	if (needs->each) {
		total->each = needs->each;
		return;
	}
	total->descriptors += needs->descriptors;
	total->series += needs->series;
}
