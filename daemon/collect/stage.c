/* Puts a plan in force, all or nothing. */
#include "daemon/collect/stage.h"

#include <string.h>

#include "daemon/collect/apply.h"
#include "daemon/collect/gathering.h"
#include "daemon/collect/handover.h"
#include "daemon/collect/health.h"
#include "daemon/collect/inventory.h"
#include "daemon/collect/linger.h"
#include "daemon/collect/providers/bpf-meter.h"
#include "daemon/collect/schedule.h"
#include "daemon/log/log.h"
#include "daemon/plan/build.h"

struct stage {
	struct job closing;
	struct kernel *kernel;
	struct plan *plan;
	int *trial_fds;
	size_t n_trial_fds;
	struct group **groups; /* a group that goes on stands here and in the collector */
	size_t n_groups;
	struct gatherer *gatherer; /* if the collector has none yet */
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

/* The running groups' if it has the plan's parts, and else a new one. Returns 0 or -ENOMEM. */
static int choose_meter(const struct collector *collector, struct plan *plan,
			struct shared_meter **ret)
{
	for (size_t i = 0; i < collector->n_groups; i++) {
		struct shared_meter *meter = collector->groups[i]->discovery.context.meter;

		if (meter && shared_meter_serves(meter, plan)) {
			*ret = shared_meter_hold(meter);
			return 0;
		}
	}
	*ret = plan->meter.n_parts > 0 ? shared_meter_new(plan) : NULL;
	return *ret || plan->meter.n_parts == 0 ? 0 : -ENOMEM;
}

/* The planner has tried the program, but not with these events. So `auto` may have to give it up.
 */
static int start_meter(const struct collector *collector, struct plan **plan,
		       struct shared_meter **ret, struct error *error)
{
	struct plan *other = NULL;
	struct error cause;

	if (choose_meter(collector, *plan, ret) < 0)
		return error_no_memory(error);

	const int refusal = *ret ? shared_meter_start(*ret, &cause) : 0;
	if (refusal == 0)
		return 0;
	shared_meter_release(STEAL(*ret));

	const int r = refusal == -ENOMEM
			      ? error_no_memory(error)
			      : plan_build_without_bpf(*plan, refusal, &cause, &other, error);
	if (r == 0) {
		plan_release(*plan);
		*plan = other;
	}
	return r;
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

	CLEANUP(shared_meter_releasep) struct shared_meter *meter = NULL;
	const int started = start_meter(collector, &stage->plan, &meter, error);

	plan = stage->plan;
	stage->trial_fds = STEAL(plan->trial_fds);
	stage->n_trial_fds = plan->n_trial_fds;
	plan->n_trial_fds = 0;
	if (started < 0)
		return started;
	stage->groups = calloc(plan->n_groups + 1, sizeof(struct group *));
	if (!stage->groups)
		return error_no_memory(error);
	stage->n_groups = plan->n_groups;

	const size_t series_limit = plan->config->max_series + keep_unchanged(collector, stage);
	for (size_t i = 0; i < stage->n_groups; i++) {
		if (stage->groups[i])
			continue;

		const int r =
			group_new(collector, plan, i, meter, series_limit, &stage->groups[i], error)
				?: check_required(stage->groups[i], error);
		if (r < 0)
			return r;
	}
	if (collector->may_gather && !collector->gatherer && gathering_pays(plan))
		stage->gatherer = gathering_start(plan);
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

	gatherer_release(stage->gatherer);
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

static bool is_replacing_any(const struct collector *collector)
{
	for (size_t i = 0; i < collector->n_groups; i++)
		if (collector->groups[i]->state.retired)
			return true;
	return false;
}

/* A family lives on while a series of it does, so it must be told. The first group's help holds. */
static void renew_help(struct store *store, const struct plan *plan)
{
	for (const struct plan_group *group = plan->groups + plan->n_groups;
	     group-- > plan->groups;) {
		for (size_t i = group->n_counts; i-- > 0;)
			if (group->counts[i].reason == REASON_NONE)
				store_renew_help(store, &group->counts[i].family);
		for (const struct plan_metric *metric = group->metrics;
		     metric < group->metrics + group->n_metrics; metric++) {
			store_renew_help(store, &metric->last);
			store_renew_help(store, &metric->average);
			store_renew_help(store, &metric->distribution);
			store_renew_help(store, &metric->coverage);
		}
	}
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
		stage->groups[i]->state.awaits_descriptors =
			is_replacing_any(collector) &&
			discovery_lacks_descriptors(&stage->groups[i]->discovery);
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
	linger_make_room(collector);
	renew_help(collector->store, collector->plan);
}

static void switch_gatherer(struct collector *collector, struct stage *stage)
{
	struct meter *meter = NULL;

	if (stage->gatherer)
		collector->gatherer = STEAL(stage->gatherer);
	if (collector->gatherer && !gathering_pays(collector->plan)) {
		gatherer_pair(collector->gatherer, NULL);
		gatherer_release(STEAL(collector->gatherer));
	}
	for (size_t i = 0; i < collector->n_groups; i++)
		if (collector->groups[i]->discovery.context.meter)
			meter = collector->groups[i]->discovery.context.meter->meter;
	gatherer_pair(collector->gatherer, meter);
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
			r = apply_prepare(stage->groups[i], stage->plan);
	if (r < 0) {
		health_free(health);
		collector_discard(collector, stage);
		return error_no_memory(error);
	}

	const uint64_t now = collector->kernel->now(collector->kernel);
	log_warnings(collector->plan, stage->plan);
	switch_groups(collector, stage, now);
	switch_gatherer(collector, stage);
	health_start(health, collector, now);
	health_free(collector->health);
	collector->health = health;
	inventory_describe(collector->inventory, collector->plan->host);
	end_stage(collector, stage);
	return 0;
}
