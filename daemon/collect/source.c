#include "daemon/collect/source.h"

#include "daemon/collect/tally.h"

#define TIME_BETWEEN_SPLITS (600 * NSEC_PER_SEC)

/* Counts a part that is starved or refused in, or out of, its group's health and its target. */
static void account(struct source *source, const struct source_part *part, bool begins)
{
	struct group_state *group = source->target->group;
	struct part_health *health = &group->parts[part->number];
	const size_t step = begins ? 1 : SIZE_MAX;

	if (part->state == PART_STARVED) {
		health->n_starved += step;
	} else if (part->state == PART_REFUSED) {
		health->n_refused += step;
		group->n_refused += step;
	} else {
		return;
	}
	if (begins && part->state == PART_REFUSED) {
		health->refusal = part->refusal;
		health->refused_member = part->refused_member;
		health->refused_place = source->place;
	}
	group->status_changed = true;
	tally_block(source->target, source_planned(source, part), begins);
}

void source_attach(struct source *source, struct target *target)
{
	source->target = target;
	LIST_INSERT_HEAD(&target->sources, source, in_target);
	target->group->n_descriptors += source->n_descriptors;
	for (size_t i = 0; i < source->n_parts; i++)
		account(source, &source->parts[i], true);
}

void source_detach(struct source *source)
{
	for (size_t i = 0; i < source->n_parts; i++)
		account(source, &source->parts[i], false);
	source->target->group->n_descriptors -= source->n_descriptors;
	LIST_REMOVE(source, in_target);
	source->target = NULL;
}

void source_await_descriptors(struct source *source)
{
	for (size_t i = 0; i < source->n_parts; i++) {
		if (source->parts[i].refusal != -EMFILE)
			continue;
		source->parts[i].state = PART_DEAD;
		atomic_store(&source->dead, true);
	}
}

static void sum_levels(struct target *target)
{
	const struct source *source;

	LIST_FOREACH (source, &target->sources, in_target)
		for (size_t i = 0; i < source->n_parts; i++)
			tally_clear_levels(target, source_planned(source, &source->parts[i]));
	LIST_FOREACH (source, &target->sources, in_target)
		for (size_t i = 0; i < source->n_parts; i++)
			if (source->parts[i].levels)
				tally_add_levels(target, source_planned(source, &source->parts[i]),
						 source->parts[i].levels);
}

void source_read(struct source *source, uint64_t now, bool final)
{
	if (!source->ops->read)
		return;
	source->ops->read(source, now, final);
	source->discards = false;
	source->unread = false;
	if (source->target->group->has_levels)
		sum_levels(source->target);
}

void source_close(struct source *source)
{
	if (source->ops->close)
		source->ops->close(source);
	free(source);
}

static void close_on_worker(struct job *job)
{
	struct source *source = CONTAINER_OF(job, struct source, closing);

	source->ops->close(source);
}

static void free_closed(struct job *job)
{
	free(CONTAINER_OF(job, struct source, closing));
}

void source_close_later(struct source *source, struct executor *executor)
{
	source->closing = (struct job){.work = close_on_worker, .done = free_closed};
	if (source->ops->close)
		executor->submit(executor, WORKER_CLOSE, &source->closing);
	else
		free(source);
}

void source_ask_reopen(struct source *source)
{
	atomic_store(&source->dead, true);
	source->target->group->needs_scan = true;
}

/* Parts that could run if they were smaller are split by a new plan. */
static void consider_split(const struct group_state *group, const struct plan_part *part)
{
	struct collector *collector = group->collector;
	const uint64_t now = collector->kernel->now(collector->kernel);

	if (part->class != EVENT_CORE || part->n_members - part->has_clock == 1 ||
	    part->coverage == 0 || part->codes[0].pinned || now < collector->next_split)
		return;
	collector->needs_new_plan = true;
	collector->next_split = now + TIME_BETWEEN_SPLITS;
}

void source_set_state(struct source *source, struct source_part *part, enum part_state state)
{
	if (part->state == state)
		return;
	account(source, part, false);
	part->state = state;
	account(source, part, true);
	if (state == PART_DEAD)
		source_ask_reopen(source);
	if (state == PART_STARVED)
		consider_split(source->target->group, source_planned(source, part));
}

void source_refuse(struct source *source, struct source_part *part, const struct refusal *refusal)
{
	if (part->state == PART_REFUSED && part->refusal == refusal->code)
		return;
	account(source, part, false);
	part->state = PART_REFUSED;
	part->refusal = refusal->code;
	part->refused_member = refusal->member;
	source->place = (struct counter_place){.kind = PLACE_CPU, .cpu = refusal->cpu};
	account(source, part, true);
}

static struct part_times *history_of(const struct source *source, const struct source_part *part)
{
	return &source->target->times[source_planned(source, part)->first_of_set];
}

uint64_t source_part_ran_at(const struct source *source, const struct source_part *part)
{
	return history_of(source, part)->ran_at;
}

void source_add_times(struct source *source, const struct source_part *part, uint64_t enabled,
		      uint64_t running)
{
	struct part_times *times = &source->target->times[part->number];

	times->enabled_in_interval += enabled;
	times->running_in_interval += running;
	if (!times->enabled)
		return;
	series_set(times->enabled, times->enabled->value + (double)enabled);
	series_set(times->running, times->running->value + (double)running);
}

void source_add_counts(struct source *source, const struct source_part *part, const double *deltas,
		       uint64_t running, uint64_t now)
{
	struct part_times *history = history_of(source, part);

	if (running > 0) {
		history->ran_at = MAX(now, 1U);
		history->unmeasured = false;
	} else if (!deltas && history->ran_at == 0) {
		history->unmeasured = true;
		tally_withhold(source->target, source_planned(source, part));
	}
	if (deltas && !history->unmeasured)
		tally_add(source->target, source_planned(source, part), deltas);
}
