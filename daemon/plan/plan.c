#include "daemon/plan/plan.h"

#include <math.h>
#include <strings.h>

#include "lib/cpu/capacity.h"
#include "lib/host/pmu.h"

bool plan_follows_tasks(const struct config_group *group)
{
	return group->scope->place == PLACE_TASK && group->backend != BACKEND_BPF;
}

bool plan_is_switched(const struct config_group *group)
{
	return plan_follows_tasks(group) ||
	       (group->scope->place == PLACE_CGROUP && group->backend == BACKEND_KERNEL);
}

const struct plan_part *plan_file_part(const struct plan_group *group)
{
	for (size_t i = 0; i < group->n_parts; i++)
		if (group->parts[i].from_file)
			return &group->parts[i];
	return NULL;
}

enum reason plan_reason_for_no_bpf(int code)
{
	if (code == -EPERM)
		return REASON_PERMISSION;
	return code == -E2BIG || is_shortage(code) ? REASON_LIMIT : REASON_UNSUPPORTED;
}

bool plan_part_reads_metrics(const struct plan_part *part)
{
	for (size_t i = 0; i < part->n_members && part->class == EVENT_CORE; i++)
		if (part->needs[i].fixed & FIXED_METRICS)
			return true;
	return false;
}

bool plan_part_adds_to(const struct plan_part *part, const struct plan_metric *metric)
{
	for (size_t i = 0; i < part->n_addends; i++)
		if (part->addends[i].slot - metric->first_slot < metric->formula->n_terms)
			return true;
	return false;
}

double plan_metric_coverage(const struct plan_group *group, const struct plan_metric *metric)
{
	double least = 1;

	for (size_t i = 0; i < metric->n_parts && !isnan(least); i++)
		if (!(group->parts[metric->parts[i]].coverage >= least))
			least = group->parts[metric->parts[i]].coverage;
	return least;
}

bool plan_over_threshold(const struct plan_group *group, size_t metric, const double *values)
{
	const struct plan_metric *own = &group->metrics[metric];
	const struct formula *threshold = own->vendor ? own->vendor->threshold : NULL;
	double terms[FORMULA_MAX_TERMS];
	double holds;

	for (size_t i = 0; threshold && i < threshold->n_terms; i++) {
		terms[i] = NAN;
		for (size_t j = 0; j < group->n_metrics; j++) {
			const struct plan_metric *other = &group->metrics[j];

			if (other->vendor && (!other->pmu || other->pmu == own->pmu) &&
			    strcasecmp(other->name, threshold->terms[i]) == 0)
				terms[i] = values[j] / other->scale;
		}
	}
	return threshold && formula_evaluate(threshold, terms, NAN, &holds) && holds != 0;
}

struct plan *plan_hold(struct plan *plan)
{
	atomic_fetch_add(&plan->holders, 1);
	return plan;
}

void plan_release(struct plan *plan)
{
	if (!plan || atomic_fetch_sub(&plan->holders, 1) > 1)
		return;
	counter_close(plan->host->kernel, plan->trial_fds, plan->n_trial_fds);
	free(plan->trial_fds);
	free(plan->meter.parts);
	arena_release(&plan->arena);
	config_free(plan->config);
	host_free(plan->host);
	free(plan);
}

void plan_part_resume(const struct plan_part *part, struct kernel *kernel, int leader_fd)
{
	if (part->coverage != 0)
		kernel->event_ioctl(kernel, leader_fd, PERF_EVENT_IOC_ENABLE, 0);
}
