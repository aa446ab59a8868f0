#include "daemon/collect/status.h"

#include "daemon/collect/group.h"
#include "lib/count/diagnose.h"

enum {
	BPF_DESCRIPTORS = 32, /* of its maps, programs and hooks */
};

static enum reason explain_refusal(const struct group *group, size_t part, int code, size_t member,
				   const struct counter_place *place, struct error *detail)
{
	return diagnose_open(group->state.collector->kernel, code,
			     group->state.planned->parts[part].names[member], place, detail);
}

/* At most what a scope holds beside its sources, to follow tasks or to share counters out. */
static size_t scope_descriptors(const struct group *group)
{
	const struct plan_group *planned = group->state.planned;
	const size_t n_cpus = cpuset_count(group->discovery.context.online);
	size_t needed = BPF_DESCRIPTORS;

	if (planned->config->scope->place == PLACE_CPU)
		return 0;
	if (plan_follows_tasks(planned->config))
		return n_cpus;
	for (size_t i = 0; i < planned->n_parts; i++)
		needed += planned->parts[i].n_members * n_cpus;
	return needed;
}

static size_t descriptors_needed(const struct collector *collector)
{
	size_t needed = 0;

	for (size_t i = 0; i < collector->n_groups; i++)
		needed += collector->groups[i]->state.n_descriptors +
			  scope_descriptors(collector->groups[i]);
	return counter_limit_for(needed);
}

static struct availability part_status(const struct group *group, size_t part)
{
	static _Thread_local struct error detail;
	const struct part_health *health = &group->parts[part];
	const struct collector *collector = group->state.collector;

	if (health->n_refused > 0) {
		const enum reason reason =
			explain_refusal(group, part, health->refusal, health->refused_member,
					&health->refused_place, &detail);

		if (health->refusal == -EMFILE)
			error_format(&detail, "%s; this config needs %zu descriptors", detail.text,
				     descriptors_needed(collector));
		return (struct availability){reason, detail.text};
	}
	/* A part that is read from a file needs no counter, so it was the file that was missing. */
	if (health->n_starved > 0 &&
	    plan_file_part(group->state.planned) == &group->state.planned->parts[part])
		return (struct availability){REASON_UNSUPPORTED,
					     group->state.planned->config->scope->place ==
							     PLACE_CGROUP
						     ? "the cgroup has no cpu.stat; on cgroup v1, "
						       "the cpu hierarchy must have the same path"
						     : "the thread's schedstat could not be read"};
	if (health->n_starved > 0)
		return (struct availability){
			REASON_STARVED,
			diagnose_starved(collector->plan->host->nmi_watchdog,
					 plan_follows_tasks(group->state.planned->config))};
	return (struct availability){0};
}

static struct availability group_status(const struct group *group, enum reason planned,
					const char *detail)
{
	if (planned != REASON_NONE)
		return (struct availability){planned, detail};
	if (group->discovery.failure != REASON_NONE)
		return (struct availability){group->discovery.failure,
					     group->discovery.failure_detail};
	return group->outcome.report;
}

struct availability collector_count_status(const struct collector *collector, size_t group,
					   size_t count)
{
	const struct plan_count *planned = &collector->plan->groups[group].counts[count];
	struct availability status =
		group_status(collector->groups[group], planned->reason, planned->detail);

	for (size_t i = 0; i < planned->n_uses && status.reason == REASON_NONE; i++)
		status = part_status(collector->groups[group], planned->uses[i].part);
	if (status.reason == REASON_NONE)
		status.detail = planned->detail;
	return status;
}

struct availability collector_metric_status(const struct collector *collector, size_t group,
					    size_t metric)
{
	const struct group *running = collector->groups[group];
	const struct plan_group *planned = &collector->plan->groups[group];
	struct availability status = group_status(running, planned->metrics[metric].reason,
						  planned->metrics[metric].detail);

	for (size_t i = 0; i < planned->n_parts && status.reason == REASON_NONE; i++)
		if (running->parts[i].n_refused + running->parts[i].n_starved > 0 &&
		    plan_part_adds_to(&planned->parts[i], &planned->metrics[metric]))
			status = part_status(running, i);
	return status;
}

const char *collector_group_note(const struct collector *collector, size_t group)
{
	const struct group *running = collector->groups[group];

	return running->discovery.ops && running->discovery.ops->note
		       ? running->discovery.ops->note(running->discovery.state)
		       : NULL;
}

bool collector_matches_nothing(const struct collector *collector, size_t group)
{
	const struct group *running = collector->groups[group];
	const struct scan_outcome *outcome = &running->outcome;

	return running->state.planned->config->scope->targets == TARGETS_DISCOVERED &&
	       running->discovery.ops && running->n_live + outcome->n_dropped == 0 &&
	       outcome->failure == 0 && outcome->report.reason == REASON_NONE;
}
