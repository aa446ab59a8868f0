#include "daemon/collect/group.h"

#include "daemon/collect/handover.h"
#include "daemon/collect/inventory.h"
#include "daemon/collect/providers/bpf-meter.h"

/*
 * A total is the same however seldom it is read, unless it has to be scaled or comes from a file
 * that may go. Any hardware event can be multiplexed by another program at any time.
 */
static bool can_rest(const struct plan_group *planned)
{
	for (size_t i = 0; i < planned->n_parts; i++)
		if (planned->parts[i].class != EVENT_SOFTWARE || planned->parts[i].from_file)
			return false;
	for (size_t i = 0; i < planned->n_metrics; i++)
		if (planned->metrics[i].reason == REASON_NONE)
			return false;
	return planned->n_pieces == 0 && !planned->sample;
}

int group_new(struct collector *collector, struct plan *plan, size_t index,
	      struct shared_meter *meter, size_t series_limit, struct group **ret,
	      struct error *error)
{
	const struct plan_group *planned = &plan->groups[index];
	struct group *group =
		calloc(1, sizeof(*group) + planned->n_parts * sizeof(group->parts[0]));

	if (!group)
		return error_no_memory(error);
	group->state = (struct group_state){.collector = collector,
					    .planned = planned,
					    .rests = can_rest(planned),
					    .parts = group->parts};
	group->plan = plan_hold(plan);
	group->discovery.context = (struct group_context){
		collector->kernel, plan->host, planned, inventory_online(collector->inventory),
		planned->config->backend == BACKEND_BPF && meter ? shared_meter_hold(meter) : NULL};
	group->rescan.state = SCAN_UNAPPLIED;
	/* It hears of no hotplug until it is in force. */
	group->pass.wakeful_ticks = TICKS_AFTER_HOTPLUG;
	TAILQ_INIT(&group->sources);
	TAILQ_INIT(&group->live);
	TAILQ_INIT(&group->lingering);
	TAILQ_INIT(&group->evicted);
	for (size_t i = 0; i < planned->n_counts; i++)
		group->state.has_levels |= planned->counts[i].family.type == FAMILY_GAUGE;
	*ret = group;

	const int r = discovery_start(&group->discovery, &group->state, &collector->n_series,
				      series_limit, error);
	group->state.provider = group->discovery.provider;
	return r;
}

bool group_read_provider(struct group *group, uint64_t as_of)
{
	struct provider *provider = group->state.provider;

	if (!provider || !provider->ops->read_all)
		return false;
	provider->ops->read_all(provider, as_of);
	return true;
}

static void close_sources(struct job *job)
{
	struct group *group = CONTAINER_OF(job, struct group, ending);

	for (struct source *source = TAILQ_FIRST(&group->sources), *next; source; source = next) {
		next = TAILQ_NEXT(source, in_group);
		source_close(source);
	}
	plan_release(group->plan);
}

static void free_group(struct job *job)
{
	struct group *group = CONTAINER_OF(job, struct group, ending);

	group->state.collector->n_closing--;
	free(group);
}

static void stop_discovery(struct job *job)
{
	struct group *group = CONTAINER_OF(job, struct group, ending);

	discovery_stop(&group->discovery, &group->sources);
}

static void close_later(struct job *job)
{
	struct executor *executor =
		CONTAINER_OF(job, struct group, ending)->state.collector->executor;

	*job = (struct job){.work = close_sources, .done = free_group};
	executor->submit(executor, WORKER_CLOSE, job);
}

void group_retire(struct group *group, uint64_t now)
{
	struct executor *executor = group->state.collector->executor;
	const struct target_change *change;
	struct target *target;

	group->state.retired = true;
	TAILQ_FOREACH (target, &group->live, in_group)
		handover_read_rivals(target, now);
	discovery_retire(&group->discovery);
	TAILQ_FOREACH (target, &group->live, in_group)
		target_unbind(target);
	TAILQ_FOREACH (target, &group->lingering, in_group)
		target_unbind(target);
	if (group->rescan.state == SCAN_UNAPPLIED && group->discovery.scan)
		STAILQ_FOREACH (change, &scan_changes(group->discovery.scan)->targets, link)
			target_unbind(change->target);

	group->state.collector->n_closing++;
	/* It waits behind a scan that is still under way. */
	group->ending = (struct job){.work = stop_discovery, .done = close_later};
	executor->submit(executor, WORKER_SCAN, &group->ending);
}
