#include "daemon/cli/list-presets.h"

#include <string.h>

#include "daemon/cli/describe.h"
#include "daemon/cli/list-print.h"
#include "daemon/collect/scopes/all.h"
#include "daemon/config/load.h"
#include "daemon/config/preset.h"
#include "daemon/plan/build.h"
#include "daemon/plan/plan.h"
#include "lib/host/detect.h"

#define SOURCE "preset"

/* What a preset gives here, as objects and in words. */
struct summary {
	json_t *metrics;
	struct buffer gives;
	struct buffer lacks;
	bool failed;
};

static void summary_release(struct summary *summary)
{
	json_decref(summary->metrics);
	buffer_release(&summary->gives);
	buffer_release(&summary->lacks);
}

/* An available one has a detail if some kind of core lacks it. */
static void add_metric(struct summary *summary, const char *name, bool formula, enum reason reason,
		       const char *detail)
{
	const bool available = reason == REASON_NONE;
	struct buffer *words = available ? &summary->gives : &summary->lacks;
	json_t *object = json_pack("{s:b, s:b}", "formula", formula, "available", available);

	if (!available)
		summary->failed |=
			json_object_set_new(object, "reason", json_string(reason_name(reason))) < 0;
	if (detail)
		summary->failed |= json_object_set_new(object, "detail", json_text(detail)) < 0;
	summary->failed |= json_object_set_new(summary->metrics, name, object) < 0;

	buffer_printf(words, "%s%s", words->length > 0 ? ", " : "", name);
	if (available && detail)
		buffer_puts(words, " (on one kind of core)");
}

static const char *detail_of(const struct plan_group *group, const struct plan_metric *metric)
{
	const struct formula *formula = metric->formula;

	if (metric->reason != REASON_NONE)
		return metric->detail;
	for (size_t i = 0; i < group->n_counts; i++)
		for (size_t j = 0; j < formula->n_terms; j++)
			if (group->counts[i].detail &&
			    strcmp(group->counts[i].stem, formula->terms[j]) == 0)
				return group->counts[i].detail;
	return NULL;
}

static json_t *describe_preset(const struct plan_group *group)
{
	CLEANUP(summary_release) struct summary summary = {.metrics = json_object()};
	CLEANUP(buffer_release) struct buffer text = {0};
	const char *name = group->config->name;
	const bool uncore = group->config->scope->uncore;

	for (size_t i = 0; i < group->n_counts; i++)
		add_metric(&summary, group->counts[i].stem, false, group->counts[i].reason,
			   group->counts[i].detail);
	for (size_t i = 0; i < group->n_metrics; i++)
		add_metric(&summary, group->metrics[i].name, true, group->metrics[i].reason,
			   detail_of(group, &group->metrics[i]));

	const char *gives = buffer_text(&summary.gives);
	const char *lacks = buffer_text(&summary.lacks);
	if (summary.failed || !gives || !lacks)
		return NULL;
	buffer_printf(&text, "%s. Here it gives %s.",
		      preset_description((size_t)yaml_word_index(preset_names(), name)),
		      *gives ? gives : "nothing");
	if (!*gives)
		buffer_printf(&text, " Reason: %s.", group->counts[group->n_counts - 1].detail);
	else if (*lacks)
		buffer_printf(&text, " It lacks %s.", lacks);
	return json_pack("{s:s, s:s, s:s, s:s, s:s, s:[], s:[], s:s, s:b, s:b, s:O}", "name", name,
			 "kind", SOURCE, "description", buffer_text(&text), "source", SOURCE, "pmu",
			 uncore ? "by socket" : "cpu", "aliases", "qualifiers", "counters", "",
			 "precise", false, "uncore", uncore, "metrics", summary.metrics);
}

static int plan_presets(const struct options *options, struct kernel *kernel,
			struct string_list names, struct plan **ret, struct error *error)
{
	CLEANUP(config_freep) struct config *config = NULL;
	const struct plan_options untried = {.event_dirs = options->event_dirs, .untried = true};
	struct host *host = NULL;

	return config_from_flags(&all_scopes, &(struct config_flags){.presets = names}, &config, error)
		?: host_new(kernel, options->model, options->leaf_0a, &host, error)
		?: plan_build(STEAL(config), host, &untried, ret, error);
}

int list_presets(const struct options *options, struct kernel *kernel, json_t *entries,
		 struct error *error)
{
	const struct yaml_words *all = preset_names();
	const char *pattern = options->arguments.items[0];
	const bool every =
		pattern && (!strcasecmp(pattern, SOURCE) || !strcasecmp(pattern, SOURCE "s"));
	CLEANUP(plan_releasep) struct plan *plan = NULL;
	const char *names[PRESETS_MAX];
	size_t count = 0;

	for (size_t i = 0; i < all->count; i++)
		if (every || list_matches(pattern, all->words[i]))
			names[count++] = all->words[i];
	if (count == 0)
		return 0;

	const int r =
		plan_presets(options, kernel, (struct string_list){names, count}, &plan, error);
	for (size_t i = 0; r == 0 && i < plan->n_groups; i++)
		if (json_array_append_new(entries, describe_preset(&plan->groups[i])) < 0)
			return error_no_memory(error);
	return r;
}
