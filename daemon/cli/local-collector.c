#include "daemon/cli/local-collector.h"

#include "daemon/collect/schedule.h"
#include "daemon/collect/stage.h"
#include "daemon/collect/status.h"
#include "daemon/plan/build.h"
#include "lib/host/detect.h"

void local_collector_init(struct local_collector *local, struct kernel *kernel)
{
	*local = (struct local_collector){.kernel = kernel};
	store_init(&local->store);
	deferred_executor_init(&local->jobs);
}

void local_collector_stop(struct local_collector *local)
{
	if (local->collector)
		collector_free(STEAL(local->collector));
	store_release(&local->store);
	store_init(&local->store);
}

int local_collector_start(struct local_collector *local, struct config *config,
			  const struct plan_options *options, struct error *error)
{
	CLEANUP(plan_releasep) struct plan *plan = NULL;
	struct stage *stage = NULL;
	struct host *host = NULL;

	int r = host_new(local->kernel, NULL, NULL, &host, error);
	if (r < 0) {
		config_free(config);
		return r;
	}
	r = plan_build(config, host, options, &plan, error);
	if (r < 0)
		return r;
	local->collector = collector_new(local->kernel, &local->jobs.executor, &local->store);
	if (!local->collector)
		return error_no_memory(error);
	if (local->whole_run)
		collector_measure_whole_run(local->collector);
	r = collector_stage(local->collector, plan, &stage, error);
	if (r < 0)
		collector_discard(local->collector, stage);
	else
		r = collector_commit(local->collector, stage, error);
	local->jobs.executor.drain(&local->jobs.executor);
	return r;
}

bool local_collector_counts_anything(const struct local_collector *local)
{
	const struct plan *plan = collector_plan(local->collector);

	for (size_t group = 0; group < plan->n_groups; group++) {
		for (size_t i = 0; i < plan->groups[group].n_counts; i++)
			if (collector_count_status(local->collector, group, i).reason ==
			    REASON_NONE)
				return true;
		for (size_t i = 0; i < plan->groups[group].n_metrics; i++)
			if (collector_metric_status(local->collector, group, i).reason ==
			    REASON_NONE)
				return true;
	}
	return false;
}

bool local_collector_work(struct local_collector *local)
{
	const bool busy = collector_work(local->collector);

	local->jobs.executor.drain(&local->jobs.executor);
	return busy;
}
