#include "daemon/collect/health.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "daemon/collect/status.h"
#include "daemon/log/log.h"
#include "daemon/metrics/selection.h"

/* A part that keeps starving and recovering would otherwise fill the log. */
#define QUIET_TIME (60 * NSEC_PER_SEC)

enum {
	MOST_NAMES_LOGGED = 8,
};

static const struct family_spec event_available = {
	.name = "pmcd_event_available",
	.help = "Whether an event is being counted; if not, the reason label says why.",
	.type = FAMILY_GAUGE,
	.steady = true,
};
static const struct family_spec metric_available = {
	.name = "pmcd_metric_available",
	.help = "Whether a formula can be computed; if not, the reason label says why.",
	.type = FAMILY_GAUGE,
	.steady = true,
};
static const struct family_spec event_info = {
	.name = "pmcd_event",
	.help = "How an event was resolved, and the part that counts it.",
	.type = FAMILY_INFO,
	.steady = true,
};
static const struct family_spec event_files_info = {
	.name = "pmcd_event_files",
	.help = "Where the vendors' names and formulas came from.",
	.type = FAMILY_INFO,
	.steady = true,
};
static const struct family_spec targets = {
	.name = FAMILY_OF_GROUPS,
	.help = "The targets that a group follows, also those whose counters are refused.",
	.type = FAMILY_GAUGE,
};
static const struct family_spec targets_dropped = {
	.name = "pmcd_targets_dropped",
	.help = "The targets that a group leaves out because of max_targets or max_series.",
	.type = FAMILY_GAUGE,
};
static const struct family_spec uncounted = {
	.name = "pmcd_uncounted_seconds",
	.help = "CPU time of a group's processes that is known to have passed with no counter.",
	.type = FAMILY_COUNTER,
	.unit = "seconds",
	.nanoseconds = true,
};
static const struct family_spec samples = {
	.name = "pmcd_samples",
	.help = "Periodic samples taken.",
	.type = FAMILY_COUNTER,
};

/* A count's or a formula's availability, as it is shown and as it was logged. */
struct shown {
	struct series *series;
	enum reason reason;
	enum reason logged;
	uint64_t quiet_until;
};

struct group_health {
	struct shown *shown; /* its counts, then its formulas */
	size_t n_shown;
	struct series *targets;
	struct series *dropped;
	struct series *uncounted; /* NULL but for threads and processes */
};

struct health {
	struct store *store;
	struct arena arena;
	struct buffer labels;
	struct group_health *groups;
	size_t n_groups;
	struct series *samples;
	struct series **infos;
	size_t n_infos;
	size_t info_capacity;
};

static struct series *hold(struct health *health, const struct family_spec *family)
{
	const char *labels = buffer_text(&health->labels);

	return labels ? series_hold(health->store, family, labels) : NULL;
}

static void begin_labels(struct health *health, const struct plan_group *group)
{
	buffer_clear(&health->labels);
	labels_add(&health->labels, "group", group->config->name);
}

static const char *item_name(const struct plan_group *group, size_t item)
{
	return item < group->n_counts ? group->counts[item].label
				      : group->metrics[item - group->n_counts].name;
}

static struct series *hold_availability(struct health *health, const struct plan_group *group,
					size_t item, enum reason reason)
{
	const bool event = item < group->n_counts;

	begin_labels(health, group);
	labels_add(&health->labels, event ? "event" : "metric", item_name(group, item));
	if (!event && group->metrics[item - group->n_counts].pmu)
		labels_add(&health->labels, "pmu", group->metrics[item - group->n_counts].pmu);
	labels_add(&health->labels, "reason", reason_name(reason));
	return hold(health, event ? &event_available : &metric_available);
}

/* Holds an info series with the labels that were just written. */
static bool hold_labelled(struct health *health, const struct family_spec *family)
{
	if (ARRAY_RESERVE(health->infos, health->info_capacity, health->n_infos + 1) < 0)
		return false;
	health->infos[health->n_infos] = hold(health, family);
	return health->infos[health->n_infos++] != NULL;
}

static bool hold_info(struct health *health, const struct plan_group *group,
		      const struct plan_count *count, const struct plan_use *use)
{
	char config[24];

	snprintf(config, sizeof(config), "0x%" PRIx64, use->encoding->code.config);
	begin_labels(health, group);
	labels_add(&health->labels, "event", count->label);
	labels_add_number(&health->labels, "part", (long)use->part);
	labels_add(&health->labels, "via", via_name(use->encoding->via));
	labels_add(&health->labels, "pmu", use->pmu);
	labels_add(&health->labels, "config", config);
	return hold_labelled(health, &event_info);
}

static bool hold_group(struct health *health, const struct plan_group *group,
		       struct group_health *held)
{
	const size_t n = group->n_counts + group->n_metrics;

	held->shown = ARENA_NEW(&health->arena, struct shown, n);
	if (!held->shown)
		return false;
	held->n_shown = n;
	for (size_t i = 0; i < n; i++) {
		struct shown *shown = &held->shown[i];

		shown->reason = i < group->n_counts ? group->counts[i].reason
						    : group->metrics[i - group->n_counts].reason;
		shown->series = hold_availability(health, group, i, shown->reason);
		if (!shown->series)
			return false;
	}
	for (size_t i = 0; i < group->n_counts; i++)
		for (size_t j = 0; j < group->counts[i].n_uses; j++)
			if (!hold_info(health, group, &group->counts[i], &group->counts[i].uses[j]))
				return false;
	begin_labels(health, group);
	held->targets = hold(health, &targets);
	held->dropped = hold(health, &targets_dropped);
	if (group->config->scope->place == PLACE_TASK && !group->config->command &&
	    !(held->uncounted = hold(health, &uncounted)))
		return false;
	return held->targets && held->dropped;
}

struct health *health_new(struct store *store, const struct plan *plan)
{
	struct health *health = calloc(1, sizeof(*health));

	if (!health)
		return NULL;
	health->store = store;
	health->samples = series_hold(store, &samples, "");
	health->groups = ARENA_NEW(&health->arena, struct group_health, plan->n_groups);

	bool held = health->samples && health->groups;
	if (held && plan->event_files_version) {
		labels_add(&health->labels, "version", plan->event_files_version);
		held = hold_labelled(health, &event_files_info);
	}
	while (held && health->n_groups < plan->n_groups) {
		const size_t i = health->n_groups++;

		held = hold_group(health, &plan->groups[i], &health->groups[i]);
	}
	if (held)
		return health;
	health_free(health);
	return NULL;
}

void health_free(struct health *health)
{
	if (!health)
		return;
	for (size_t i = 0; i < health->n_groups; i++) {
		for (size_t j = 0; j < health->groups[i].n_shown; j++)
			series_release(health->groups[i].shown[j].series);
		series_release(health->groups[i].targets);
		series_release(health->groups[i].dropped);
		series_release(health->groups[i].uncounted);
	}
	for (size_t i = 0; i < health->n_infos; i++)
		series_release(health->infos[i]);
	series_release(health->samples);
	free(health->infos);
	buffer_release(&health->labels);
	arena_release(&health->arena);
	free(health);
}

void health_count_tick(struct health *health)
{
	series_add(health->samples, 1);
}

/* False if it has something to say, but must keep quiet for now. */
static bool log_change(struct shown *shown, const struct plan_group *group, size_t item,
		       const struct availability *status, uint64_t now)
{
	const char *name = item_name(group, item);
	const bool event = item < group->n_counts;

	if (status->reason == shown->logged)
		return true;
	if (now < shown->quiet_until)
		return false;
	if (status->reason == REASON_NONE)
		log_info("group %s: %s is available again", group->config->name, name);
	else if (event && group->counts[item].ruled_out)
		log_debug("group %s: %s", group->config->name, status->detail);
	else if (event || group->metrics[item - group->n_counts].own_reason)
		log_warning("group %s: %s is unavailable (%s): %s", group->config->name, name,
			    reason_name(status->reason), status->detail);
	else
		log_info("group %s: %s is absent, as one of its terms is (%s)", group->config->name,
			 name, reason_name(status->reason));
	if (status->reason == REASON_NONE)
		shown->quiet_until = now + QUIET_TIME;
	shown->logged = status->reason;
	return true;
}

/* False if it has to be called again. */
static bool show(struct health *health, const struct collector *collector, size_t index,
		 size_t item, uint64_t now)
{
	const struct plan_group *group = &collector->plan->groups[index];
	struct shown *shown = &health->groups[index].shown[item];
	const struct availability status =
		item < group->n_counts
			? collector_count_status(collector, index, item)
			: collector_metric_status(collector, index, item - group->n_counts);

	if (item < group->n_counts && group->counts[item].superseded)
		return true;
	if (!shown->series || shown->reason != status.reason) {
		series_release(shown->series);
		shown->series = hold_availability(health, group, item, status.reason);
		shown->reason = status.reason;
	}
	if (shown->series)
		series_set(shown->series, status.reason == REASON_NONE);
	return log_change(shown, group, item, &status, now) && shown->series;
}

static void log_drop(struct group *group)
{
	const struct config_group *config = group->state.planned->config;

	if (group->outcome.n_dropped == 0 || group->log.drop)
		return;
	group->log.drop = true;
	if (group->outcome.drop_cause == DROPPED_BY_FULL_MAP) {
		log_warning("group %s: a map of the BPF program was full, so threads or processes "
			    "were dropped (%zu now; see pmcd_targets_dropped); raise max_targets, "
			    "which sizes the maps, or select less",
			    config->name, group->outcome.n_dropped);
		return;
	}

	const bool by_series = group->outcome.drop_cause == DROPPED_BY_MAX_SERIES;
	log_warning("group %s: %s of %zu is reached, so new targets are dropped (%zu now; see "
		    "pmcd_targets_dropped); raise it, or select less",
		    config->name, by_series ? "max_series" : "max_targets",
		    by_series ? group->state.collector->plan->config->max_series
			      : config->max_targets,
		    group->outcome.n_dropped);
}

static void show_uncounted(struct series *series, struct group *group)
{
	const struct config_group *config = group->state.planned->config;

	series_set(series, series->value + (double)group->uncounted);
	if (group->uncounted > 0 && !group->log.uncounted) {
		group->log.uncounted = true;
		log_warning(
			"group %s: its processes ran for %.3f s with no counter, so its totals are "
			"too low (see pmcd_uncounted_seconds_total); %s",
			config->name, (double)group->uncounted / NSEC_PER_SEC,
			config->backend == BACKEND_BPF
				? "a process was found late, or a map was full"
				: "back end kernel has to find a task first, and back end bpf does "
				  "not");
	}
	group->uncounted = 0;
}

/* It is said once, as a program that runs now and then would otherwise fill the log. */
static void log_no_match(struct group *group)
{
	const struct config_group *config = group->state.planned->config;

	if (group->log.no_match || config->command ||
	    !collector_matches_nothing(group->state.collector, group->state.position))
		return;
	group->log.no_match = true;
	log_warning(
		"group %s matches nothing, and counts nothing until a %s that it selects appears",
		config->name, config->scope->place == PLACE_TASK ? "process" : "cgroup");
}

static void log_failed_scan(struct group *group, uint64_t now)
{
	if (group->outcome.failure == 0 || group->outcome.report.reason != REASON_NONE ||
	    now < group->log.quiet_until)
		return;
	group->log.quiet_until = now + QUIET_TIME;
	log_warning("group %s: new targets cannot be found for now: %s",
		    group->state.planned->config->name, strerror(-group->outcome.failure));
}

static void log_note(struct group *group)
{
	const char *note = collector_group_note(group->state.collector, group->state.position);
	const uint64_t digest = note ? hash_bytes(0, note, strlen(note)) : 0;

	if (note && digest != group->log.note)
		log_info("group %s: %s", group->state.planned->config->name, note);
	group->log.note = digest;
}

void health_update(struct health *health, struct group *group, uint64_t now)
{
	const struct group_health *held = &health->groups[group->state.position];

	series_set(held->targets, (double)group->n_live);
	series_set(held->dropped, (double)group->outcome.n_dropped);
	if (held->uncounted && group->discovery.ops)
		show_uncounted(held->uncounted, group);
	log_drop(group);
	log_no_match(group);
	log_failed_scan(group, now);
	log_note(group);
	if (!group->state.status_changed)
		return;
	group->state.status_changed = false;
	for (size_t i = 0; i < held->n_shown; i++)
		group->state.status_changed |=
			!show(health, group->state.collector, group->state.position, i, now);
}

static void log_counted(struct health *health, const struct group *group)
{
	const struct plan_group *planned = group->state.planned;
	struct buffer *names = &health->labels;
	size_t n = 0;

	buffer_clear(names);
	for (size_t i = 0; i < (planned->n_counts ?: planned->n_metrics); i++)
		if (health->groups[group->state.position].shown[i].reason == REASON_NONE &&
		    n++ < MOST_NAMES_LOGGED)
			buffer_printf(names, "%s%s", n > 1 ? ", " : "", item_name(planned, i));
	if (n > MOST_NAMES_LOGGED)
		buffer_printf(names, " and %zu more", n - MOST_NAMES_LOGGED);
	if (n > 0 && buffer_text(names))
		log_info("group %s: counting %s (scope %s, %zu target%s)", planned->config->name,
			 names->data, planned->config->scope->name, group->n_live,
			 group->n_live == 1 ? "" : "s");
}

void health_start(struct health *health, const struct collector *collector, uint64_t now)
{
	series_show(health->samples, true);
	for (size_t i = 0; i < health->n_infos; i++)
		series_set(health->infos[i], 1);
	for (size_t i = 0; i < collector->n_groups; i++) {
		struct group *group = collector->groups[i];

		group->state.status_changed = true;
		health_update(health, group, now);
		if (group->plan == collector->plan)
			log_counted(health, group);
	}
}
