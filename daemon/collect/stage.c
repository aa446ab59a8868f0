/* Puts a plan in force, all or nothing. */
#include "daemon/collect/stage.h"

#include <string.h>

#include "daemon/collect/apply.h"
#include "daemon/collect/handover.h"
#include "daemon/collect/health.h"
#include "daemon/collect/inventory.h"
#include "daemon/collect/schedule.h"
#include "daemon/log/log.h"

struct stage {
	struct job closing;
	struct kernel *kernel;
	struct plan *plan;
	int *trial_fds;
	size_t n_trial_fds;
	struct group **groups; /* a group that goes on stands here and in the collector */
	size_t n_groups;
};

/* Group names are unique and part of the digest. One whose scope did not start gets a new try. */
static struct group *find_unchanged(const struct collector *collector,
				    const struct plan_group *planned)
{
	for (size_t i = 0; i < collector->n_groups; i++) {
		struct group *group = collector->groups[i];

		if (group->state.planned->digest == planned->digest && group->discovery.ops)
			return group;
	}
	return NULL;
}

/* Keeps the groups that stay the same, and says how many series the others will give back. */
static size_t keep_unchanged(const struct collector *collector, struct stage *stage)
{
	size_t leaving = atomic_load(&collector->n_series);

	for (size_t i = 0; i < stage->n_groups; i++) {
		stage->groups[i] = find_unchanged(collector, &stage->plan->groups[i]);
		if (stage->groups[i])
			leaving -=
				MIN(leaving, scan_count_series(stage->groups[i]->discovery.scan));
	}
	return leaving;
}

static int check_required(const struct group *group, struct error *error)
{
	if (!group->state.planned->config->required ||
	    !discovery_first_trouble(&group->discovery, error))
		return 0;
	return error_set(error, -ENODEV, "group \"%s\" is required, but cannot count: %s",
			 group->state.planned->config->name, error->text);
}

int collector_stage(struct collector *collector, struct plan *plan, struct stage **ret,
		    struct error *error)
{
	struct stage *stage = calloc(1, sizeof(*stage));

	*ret = stage;
	if (!stage)
		return error_no_memory(error);
	stage->kernel = collector->kernel;
	stage->plan = plan_hold(plan);
	stage->trial_fds = STEAL(plan->trial_fds);
	stage->n_trial_fds = plan->n_trial_fds;
	plan->n_trial_fds = 0;
	stage->groups = calloc(plan->n_groups + 1, sizeof(struct group *));
	if (!stage->groups)
		return error_no_memory(error);
	stage->n_groups = plan->n_groups;

	const size_t series_limit = plan->config->max_series + keep_unchanged(collector, stage);
	for (size_t i = 0; i < stage->n_groups; i++) {
		if (stage->groups[i])
			continue;

		const int r = group_new(collector, plan, i, series_limit, &stage->groups[i], error)
				      ?: check_required(stage->groups[i], error);
		if (r < 0)
			return r;
	}
	return 0;
}

static void close_trials(struct job *job)
{
	struct stage *stage = CONTAINER_OF(job, struct stage, closing);

	counter_close(stage->kernel, stage->trial_fds, stage->n_trial_fds);
}

static void free_stage(struct job *job)
{
	struct stage *stage = CONTAINER_OF(job, struct stage, closing);

	plan_release(stage->plan);
	free(stage->trial_fds);
	free(stage->groups);
	free(stage);
}

static void end_stage(struct collector *collector, struct stage *stage)
{
	stage->closing = (struct job){.work = close_trials, .done = free_stage};
	if (stage->n_trial_fds > 0)
		collector->executor->submit(collector->executor, WORKER_CLOSE, &stage->closing);
	else
		free_stage(&stage->closing);
}

static bool is_new(const struct stage *stage, size_t index)
{
	return stage->groups[index] && stage->groups[index]->plan == stage->plan;
}

void collector_discard(struct collector *collector, struct stage *stage)
{
	if (!stage)
		return;
	for (size_t i = 0; i < stage->n_groups; i++)
		if (is_new(stage, i))
			group_retire(stage->groups[i], 0);
	end_stage(collector, stage);
}

/* The groups' order decides who owns a series that several count. */
static void reorder(struct collector *collector, struct stage *stage, uint64_t now)
{
	struct target *target;

	for (size_t i = 0; i < collector->n_groups; i++)
		collector->groups[i]->state.retired = true;
	for (size_t i = 0; i < stage->n_groups; i++) {
		stage->groups[i]->state.retired = false;
		stage->groups[i]->state.position = (uint32_t)i;
	}
	for (size_t i = 0; i < stage->n_groups; i++)
		TAILQ_FOREACH (target, &stage->groups[i]->live, in_group)
			if (handover_read_rivals(target, now))
				target_elect(target);
}

static void switch_groups(struct collector *collector, struct stage *stage, uint64_t now)
{
	const bool scrape_waits = !collector_is_fresh(collector);

	if (!collector->plan)
		collector->epoch = now;
	collector->change++;
	reorder(collector, stage, now);
	for (size_t i = 0; i < stage->n_groups; i++) {
		stage->groups[i]->state.needs_scan |= stage->groups[i]->outcome.n_dropped > 0;
		if (!is_new(stage, i))
			continue;
		apply_commit(stage->groups[i], now);
		schedule_group(stage->groups[i], now);
		stage->groups[i]->pass.scrape_waits = scrape_waits;
	}
	for (size_t i = 0; i < collector->n_groups; i++)
		if (collector->groups[i]->state.retired)
			group_retire(collector->groups[i], now);

	free(collector->groups);
	collector->groups = STEAL(stage->groups);
	collector->n_groups = stage->n_groups;
	plan_release(collector->plan);
	collector->plan = STEAL(stage->plan);
	collector->reading_valid = false;
}

static bool has_warning(const struct plan *plan, const char *text)
{
	for (size_t i = 0; i < plan->warnings.count; i++)
		if (strcmp(plan->warnings.items[i], text) == 0)
			return true;
	return false;
}

/* A new plan of the running config says only what is new. */
static void log_warnings(const struct plan *old, const struct plan *plan)
{
	for (size_t i = 0; i < plan->warnings.count; i++)
		if (!old || old->config != plan->config ||
		    !has_warning(old, plan->warnings.items[i]))
			log_warning("%s", plan->warnings.items[i]);
}

int collector_commit(struct collector *collector, struct stage *stage, struct error *error)
{
	struct health *health = health_new(collector->store, stage->plan);
	int r = health ? 0 : -ENOMEM;

	for (size_t i = 0; i < stage->n_groups && r == 0; i++)
		if (is_new(stage, i))
			r = apply_prepare(stage->groups[i]);
	if (r < 0) {
		health_free(health);
		collector_discard(collector, stage);
		return error_no_memory(error);
	}

	const uint64_t now = collector->kernel->now(collector->kernel);
	log_warnings(collector->plan, stage->plan);
	switch_groups(collector, stage, now);
	health_start(health, collector, now);
	health_free(collector->health);
	collector->health = health;
	inventory_describe(collector->inventory, collector->plan->host);
	end_stage(collector, stage);
	return 0;
}
