#include "daemon/plan/sharing.h"

#include <string.h>

#include "daemon/plan/backend.h"
#include "lib/count/scheduler-event.h"

enum {
	MOST_TARGETS = 1 << 16,
	MOST_ROWS = 2 * MOST_TARGETS,
};

/* Whose preemption is a neighbour's depends on what the group selects. */
static bool is_of_one_selection(const struct plan_part *part)
{
	for (size_t i = 0; i < part->n_members; i++)
		if (counts_preemptions(&part->codes[i]))
			return true;
	return false;
}

static bool are_equal(const struct plan_part *a, const struct plan_part *b)
{
	if (a->n_members != b->n_members || strcmp(a->pmu, b->pmu) != 0 || is_of_one_selection(a))
		return false;
	for (size_t i = 0; i < a->n_members; i++)
		if (!event_code_equal(&a->codes[i], &b->codes[i]))
			return false;
	return true;
}

/* Gives the number of parts if it has no equal. */
static size_t find_equal(const struct plan_meter *meter, const struct plan_part *part)
{
	size_t i = 0;

	while (i < meter->n_parts && !are_equal(meter->parts[i].part, part))
		i++;
	return i;
}

static void add_user(struct plan_shared_part *shared, const struct config_group *config)
{
	if (config->scope->place == PLACE_TASK)
		shared->for_tasks = true;
	else if (!config->cpus)
		shared->on_usual_cpus = true;
	else
		CPUSET_FOREACH (cpu, config->cpus)
			cpuset_add(&shared->listed_cpus, cpu);
}

/* A row is in use for one scan longer than its target. */
static void add_targets(struct plan_meter *meter, const struct config_group *config)
{
	const size_t n = 2 * MIN(config->max_targets, (size_t)MOST_TARGETS);

	if (config->scope->place == PLACE_TASK)
		meter->n_threads = MAX(meter->n_threads, n);
	else
		meter->n_rows = MIN(meter->n_rows + n, (size_t)MOST_ROWS);
	for (size_t i = 0; i < config->n_matches; i++)
		meter->follows_strangers |= !config->matches[i].pid && !config->matches[i].pidfile;
}

static bool has_only_files(const struct plan_group *group)
{
	for (size_t i = 0; i < group->n_parts; i++)
		if (!group->parts[i].from_file)
			return false;
	return true;
}

int draft_share_parts(struct draft *draft)
{
	struct plan_meter *meter = &draft->planner->plan->meter;
	struct plan_group *group = draft->planned;

	if (group->config->backend != BACKEND_BPF || group->backend.failure != REASON_NONE ||
	    group->n_parts == 0)
		return 0;
	if (has_only_files(group))
		return draft_do_without_bpf(draft);
	if (ARRAY_RESERVE(meter->parts, meter->capacity, meter->n_parts + group->n_parts) < 0)
		return -ENOMEM;

	struct plan_shared_part *parts = meter->parts;
	for (struct plan_part *part = draft->parts; part < draft->parts + group->n_parts; part++) {
		if (part->from_file)
			continue;
		part->in_meter = find_equal(meter, part);
		if (part->in_meter < meter->n_parts) {
			part->same_as = parts[part->in_meter].part;
		} else {
			parts[meter->n_parts++] = (struct plan_shared_part){.part = part};
			meter->n_members += part->n_members;
		}
		add_user(&parts[part->in_meter], group->config);
	}
	add_targets(meter, group->config);
	return 0;
}

void drafts_share_coverage(const struct planner *planner)
{
	/* The first round gathers it in the part that came first, and the second hands it out. */
	for (int round = 0; round < 2; round++) {
		for (const struct draft *draft = planner->drafts;
		     draft < planner->drafts + planner->plan->n_groups; draft++) {
			for (struct plan_part *part = draft->parts;
			     part < draft->parts + draft->planned->n_parts; part++)
				if (part->same_as)
					part->coverage = part->same_as->coverage =
						MIN(part->coverage, part->same_as->coverage);
		}
	}
}
