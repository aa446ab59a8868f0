#include "daemon/plan/build.h"

#include <string.h>

#include "daemon/plan/backend.h"
#include "daemon/plan/sharing.h"
#include "daemon/plan/when.h"
#include "daemon/plan/wildcards.h"
#include "lib/events/sources/files.h"
#include "lib/host/detect.h"
#include "lib/host/pmu.h"

/*
 * Leaves out a kind of core that the group's `cpus` avoid. An offline CPU is in no PMU's list, so
 * with one among them every kind stays.
 */
static int narrow_core_types(struct draft *draft)
{
	const struct kernel *kernel = draft->planner->plan->host->kernel;
	struct cpuset unclaimed = *draft->config->cpus;
	const char *used[MAX_CORE_TYPES];
	size_t n_used = 0;

	for (size_t core_type = 0; core_type < draft->n_core_types; core_type++) {
		struct cpuset own;
		const int r = pmu_read_cpus(kernel, draft->core_types[core_type], &own);

		if (r < 0)
			return r == -ENOMEM ? r : 0;
		if (cpuset_overlaps(&own, &unclaimed))
			used[n_used++] = draft->core_types[core_type];
		cpuset_subtract(&unclaimed, &own);
	}
	if (n_used > 0 && cpuset_count(&unclaimed) == 0) {
		memcpy(draft->core_types, used, n_used * sizeof(used[0]));
		draft->n_core_types = n_used;
	}
	return 0;
}

static int find_core_types(struct draft *draft)
{
	const struct host *host = draft->planner->plan->host;

	for (size_t i = 0; i < host->n_pmus && draft->n_core_types < MAX_CORE_TYPES; i++)
		if (host->pmus[i].core && !host->pmus[i].offline)
			draft->core_types[draft->n_core_types++] = host->pmus[i].name;
	draft->n_core_types = MAX(draft->n_core_types, 1U);
	if (draft->n_core_types == 1 || host->described || !draft->config->cpus ||
	    plan_follows_tasks(draft->config))
		return 0;
	return narrow_core_types(draft);
}

static size_t count_metric_series(const struct config_group *config,
				  const struct plan_metric *metric)
{
	/* A histogram adds +Inf, _sum and _count to its bounds. */
	return group_exports(config, EXPORT_FORMULAS) + group_exports(config, EXPORT_AVERAGES) +
	       (group_exports(config, EXPORT_COVERAGE) && metric->coverage.name) +
	       (metric->distribution.name ? metric->distribution.n_bounds + 3 : 0);
}

static size_t count_series(const struct plan_group *group)
{
	const struct config_group *config = group->config;
	size_t n = config->scope->info != NULL;

	if (group_exports(config, EXPORT_COVERAGE))
		n += 2 * group->n_parts;
	if (group->sample)
		return n + group->sample->n_series;
	for (size_t i = 0; i < group->n_counts; i++)
		n += group_exports(config, EXPORT_COUNTS) && group->counts[i].reason == REASON_NONE;
	for (size_t i = 0; i < group->n_metrics; i++)
		if (group->metrics[i].reason == REASON_NONE)
			n += count_metric_series(config, &group->metrics[i]);
	return n;
}

/* Only the plan knows, as a group may get IPC unasked. Returns 0 or -ENOMEM. */
static int warn_if_nothing_is_exported(const struct draft *draft)
{
	const struct config_group *config = draft->config;
	const bool has_formulas = draft->planned->n_metrics > 0;

	if (config->n_histograms > 0 ||
	    (draft->planned->n_counts > 0 && group_exports(config, EXPORT_COUNTS)) ||
	    (has_formulas &&
	     (group_exports(config, EXPORT_FORMULAS) || group_exports(config, EXPORT_AVERAGES))) ||
	    config->unexported == 0)
		return 0;
	return planner_warn(
		draft->planner, &config->origin,
		has_formulas ? "`export` leaves out all that the group measures; add formulas"
			     : "`export` leaves out all that the group measures; add counts");
}

static uint64_t digest_codes(uint64_t digest, const struct plan_part *part)
{
	const bool starves = part->coverage == 0;

	digest = hash_bytes(digest, &starves, sizeof(starves));
	digest = hash_bytes(digest, part->pmu, strlen(part->pmu));
	for (size_t i = 0; i < part->n_units; i++)
		digest = hash_bytes(digest, &part->units[i]->type, sizeof(part->units[i]->type));
	for (size_t i = 0; i < part->n_members; i++) {
		struct perf_event_attr attr;

		event_code_to_attr(&part->codes[i], &attr);
		digest = hash_bytes(digest, &attr, sizeof(attr));
		if (part->codes[i].filter)
			digest = hash_bytes(digest, part->codes[i].filter,
					    strlen(part->codes[i].filter));
	}
	return digest;
}

static uint64_t digest_meter(const struct plan_meter *meter)
{
	const size_t sizes[] = {meter->n_rows, meter->n_threads, meter->follows_strangers};
	uint64_t digest = hash_bytes(0, sizes, sizeof(sizes));

	for (const struct plan_shared_part *shared = meter->parts;
	     shared < meter->parts + meter->n_parts; shared++) {
		const bool places[] = {shared->for_tasks, shared->on_usual_cpus};

		digest = hash_bytes(digest_codes(digest, shared->part), places, sizeof(places));
		digest = hash_bytes(digest, &shared->listed_cpus, sizeof(shared->listed_cpus));
	}
	return digest;
}

static uint64_t digest_part(uint64_t digest, const struct plan_part *part)
{
	digest = hash_bytes(digest_codes(digest, part), &part->in_meter, sizeof(part->in_meter));
	for (size_t i = 0; i < part->n_addends; i++) {
		const double addend[] = {part->addends[i].member, part->addends[i].slot,
					 part->addends[i].weight};

		digest = hash_bytes(digest, addend, sizeof(addend));
	}
	return digest;
}

static uint64_t digest_group(const struct plan *plan, const struct plan_group *group)
{
	uint64_t digest =
		hash_bytes(group->config->digest, &group->n_slots, sizeof(group->n_slots));

	digest = hash_bytes(digest, &(bool){group->enabled.name != NULL}, sizeof(bool));
	/* A program with other parts replaces the old, and all its groups move with it. */
	if (group->config->backend == BACKEND_BPF)
		digest = hash_bytes(digest, &plan->meter.digest, sizeof(plan->meter.digest));
	for (size_t i = 0; i < group->n_counts; i++) {
		const char *name = group->counts[i].family.name;

		digest = hash_bytes(digest, name, strlen(name));
	}
	for (size_t i = 0; i < group->n_pieces; i++)
		digest = formula_digest(digest, group->pieces[i].formula);
	for (size_t i = 0; i < group->n_metrics; i++) {
		const struct plan_metric *metric = &group->metrics[i];

		digest = formula_digest(digest, metric->formula);
		digest = hash_bytes(digest, metric->last.name, strlen(metric->last.name));
		digest = hash_bytes(digest, &metric->scale, sizeof(metric->scale));
	}
	for (size_t i = 0; i < group->n_parts; i++)
		digest = digest_part(digest, &group->parts[i]);
	return digest;
}

static int list_parts(const struct draft *draft, struct plan_metric *metric)
{
	const struct plan_group *group = draft->planned;
	CLEANUP(freep) uint32_t *parts = calloc(group->n_parts + 1, sizeof(*parts));

	for (size_t i = 0; parts && i < group->n_parts; i++)
		if (plan_part_adds_to(&group->parts[i], metric))
			parts[metric->n_parts++] = (uint32_t)i;
	metric->parts = parts ? arena_copy(&draft->planner->plan->arena, parts, metric->n_parts,
					   sizeof(*parts))
			      : NULL;
	return metric->parts ? 0 : -ENOMEM;
}

static int finish_group(struct draft *draft)
{
	struct plan_group *group = draft->planned;

	for (size_t i = 0; i < group->n_metrics; i++)
		if (group->metrics[i].coverage.name &&
		    list_parts(draft, draft->metrics[i].planned) < 0)
			return -ENOMEM;
	group->series_per_target = count_series(group);
	/* The parts that are left take the numbers of the hardware's, whose times must not rise. */
	if (draft->is_paused)
		return 0;
	return draft_family(draft, "enabled", "seconds", FAMILY_COUNTER,
			    "Time for which a part of a group should have counted.",
			    &group->enabled)
		       ?: draft_family(draft, "running", "seconds", FAMILY_COUNTER,
				       "Time for which a part of a group did count.",
				       &group->running);
}

static int resolve_group(struct draft *draft)
{
	const struct config_count *counts;
	size_t n;

	if (draft->config->sample.kind != SAMPLE_NONE)
		return find_core_types(draft) ?: draft_resolve_sample(draft);
	return draft_expand_wildcards(draft, &counts, &n) ?: draft_choose_backend(draft, n) ?: find_core_types(draft) ?: draft_resolve_counts(draft, counts, n) ?: draft_add_metrics(draft);
}

static int finish_groups(struct planner *planner)
{
	int r = 0;

	for (size_t i = 0; i < planner->plan->n_groups && r == 0; i++) {
		struct draft *draft = &planner->drafts[i];

		r = draft_index_matches(draft) ?: draft_index_globs(draft) ?: finish_group(draft) ?: warn_if_nothing_is_exported(draft);
	}
	return r;
}

/* In the order in which Linux serves them, so that each is fitted to what the earlier leave. */
static int fit_groups(struct planner *planner)
{
	int r = 0;

	for (enum priority priority = 0; priority < N_PRIORITIES; priority++)
		for (size_t i = 0; i < planner->plan->n_groups && r == 0; i++)
			if (draft_priority(&planner->drafts[i]) == priority)
				r = draft_fit(&planner->drafts[i])
					    ?: draft_share_parts(&planner->drafts[i]);
	return r;
}

static int check_required(const struct plan_group *group, struct error *error)
{
	for (size_t i = 0; i < group->n_counts && group->config->required; i++) {
		const struct plan_count *count = &group->counts[i];

		if (count->reason != REASON_NONE && count->reason != REASON_PAUSED &&
		    !count->ruled_out)
			return error_set(error, -ENODEV,
					 "group \"%s\" is required, but %s is unavailable (%s): %s",
					 group->config->name, count->label,
					 reason_name(count->reason), count->detail);
	}
	for (size_t i = 0; i < group->n_metrics && group->config->required; i++) {
		const struct plan_metric *metric = &group->metrics[i];

		if (metric->vendor && metric->own_reason)
			return error_set(error, -ENODEV,
					 "group \"%s\" is required, but %s is unavailable (%s): %s",
					 group->config->name, metric->name,
					 reason_name(metric->reason), metric->detail);
	}
	return 0;
}

static int draft_groups(struct planner *planner)
{
	struct plan *plan = planner->plan;
	const size_t n = plan->config->n_groups;
	struct plan_group *groups = ARENA_NEW(&plan->arena, struct plan_group, n);
	struct draft *drafts = ARENA_NEW(&planner->scratch, struct draft, n);
	int r = 0;

	if (!groups || !drafts)
		return -ENOMEM;
	plan->groups = groups;
	plan->n_groups = n;
	planner->drafts = drafts;
	for (size_t i = 0; i < n && r == 0; i++) {
		groups[i].config = &plan->config->groups[i];
		groups[i].ruled_out = !config_when_holds(plan->host, &groups[i].config->when);
		drafts[i].planner = planner;
		drafts[i].config = groups[i].config;
		drafts[i].planned = &groups[i];
		r = draft_check_when(&drafts[i]) ?: resolve_group(&drafts[i]);
	}
	for (size_t i = 0; i < n && r == 0; i++)
		draft_avoid_errata(&drafts[i]);
	for (size_t i = 0; i < n && r == 0; i++)
		draft_pause(&drafts[i]);
	planner_prepare_driver(planner);
	r = r ?: drafts_yield_vendor_names(planner) ?: fit_groups(planner) ?: finish_groups(planner);
	r = r ?: drafts_check_names(planner, drafts, n) ?: drafts_predict_coverage(planner);
	if (r == 0)
		plan->meter.digest = digest_meter(&plan->meter);
	for (size_t i = 0; i < n; i++) {
		if (r == 0)
			groups[i].digest = digest_group(plan, &groups[i]);
		r = r ?: check_required(&groups[i], planner->error);
		map_release(&drafts[i].by_stem);
		map_release(&drafts[i].formula_events);
		map_release(&drafts[i].selections);
	}
	return r;
}

static int open_catalog(struct planner *planner)
{
	const struct string_list *given = &planner->options->event_dirs;
	const struct string_list *configured = &planner->plan->config->event_dirs;
	const size_t n = given->count + configured->count;
	const char **directories = ARENA_NEW(&planner->scratch, const char *, n);

	if (!directories)
		return -ENOMEM;
	for (size_t i = 0; i < n; i++)
		directories[i] =
			i < given->count ? given->items[i] : configured->items[i - given->count];
	return catalog_new(planner->plan->host, directories, n, &planner->catalog);
}

static int note_event_files(struct planner *planner)
{
	const char *version = event_files_version(catalog_files(planner->catalog));
	struct plan *plan = planner->plan;

	plan->event_files_version = version ? arena_strdup(&plan->arena, version) : NULL;
	return version && !plan->event_files_version ? -ENOMEM : 0;
}

static int fill_plan(struct plan *plan, const struct plan_options *options, struct error *error)
{
	struct planner planner = {.plan = plan,
				  .options = options,
				  .error = error,
				  .bpf_refusal = options->bpf_refusal,
				  .bpf_cause = options->bpf_cause};
	int r = open_catalog(&planner) ?: draft_groups(&planner) ?: note_event_files(&planner);

	plan->warnings.items = arena_copy(&plan->arena, planner.warnings, plan->warnings.count,
					  sizeof(planner.warnings[0]));
	if (r == 0 && !plan->warnings.items)
		r = -ENOMEM;
	if (planner.catalog)
		catalog_free(planner.catalog);
	free(planner.warnings);
	map_release(&planner.kept_tracepoints);
	map_release(&planner.vendor_formulas);
	arena_release(&planner.scratch);
	return r;
}

int plan_build(struct config *config, struct host *host, const struct plan_options *options,
	       struct plan **ret, struct error *error)
{
	struct plan *plan = calloc(1, sizeof(*plan));

	if (!plan) {
		config_free(config);
		host_free(host);
		return error_no_memory(error);
	}
	plan->config = config;
	plan->host = host;
	plan->depends_on_online_cpus = host->hybrid;
	plan->options = *options;
	atomic_init(&plan->holders, 1);

	const int r = fill_plan(plan, options, error);
	if (r < 0) {
		plan_release(plan);
		return r == -ENOMEM ? error_no_memory(error) : r;
	}
	*ret = plan;
	return 0;
}

int plan_build_without_bpf(const struct plan *plan, int refusal, const struct error *cause,
			   struct plan **ret, struct error *error)
{
	struct plan_options options = plan->options;
	struct host *host = NULL;

	options.bpf_refusal = refusal;
	options.bpf_cause = *cause;
	return host_new(plan->host->kernel, NULL, NULL, &host, error)
		       ?: plan_build(config_hold(plan->config), host, &options, ret, error);
}
