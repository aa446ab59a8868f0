#include "daemon/collect/collector.h"

#include "daemon/collect/group.h"
#include "daemon/collect/health.h"
#include "daemon/collect/inventory.h"
#include "lib/bpf/gatherer.h"

struct collector *collector_new(struct kernel *kernel, struct executor *executor,
				struct store *store)
{
	struct collector *collector = calloc(1, sizeof(*collector));

	if (!collector)
		return NULL;
	collector->kernel = kernel;
	collector->executor = executor;
	collector->store = store;
	store->name_groups = targets_name_groups;
	collector->inventory = inventory_new(kernel, store);
	if (collector->inventory)
		return collector;
	free(collector);
	return NULL;
}

void collector_free(struct collector *collector)
{
	if (!collector)
		return;
	for (size_t i = 0; i < collector->n_groups; i++)
		collector->groups[i]->state.retired = true;
	for (size_t i = 0; i < collector->n_groups; i++)
		group_retire(collector->groups[i], collector->kernel->now(collector->kernel));
	collector->executor->drain(collector->executor);
	gatherer_release(collector->gatherer);
	health_free(collector->health);
	inventory_free(collector->inventory);
	plan_release(collector->plan);
	free(collector->groups);
	free(collector);
}

void collector_allow_gathering(struct collector *collector)
{
	collector->may_gather = true;
}

const struct plan *collector_plan(const struct collector *collector)
{
	return collector->plan;
}
