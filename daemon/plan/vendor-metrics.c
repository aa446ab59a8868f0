#include "daemon/plan/vendor-metrics.h"

#include <string.h>

#include "daemon/plan/expansion.h"
#include "daemon/plan/vendor-units.h"
#include "lib/events/sources/files.h"

enum {
	MAX_VENDOR_METRICS = 4096, /* in a plan, with the groups written out */
};

void vendor_selection_release(struct vendor_selection *selection)
{
	free(selection->items);
}

/* The bit of the metric's kind of core; 0 if it is for all; or -1 if the group has none such. */
static int core_type_of(const struct draft *draft, const struct file_metric *metric)
{
	const struct host *host = draft->planner->plan->host;

	if (!metric->pmu)
		return 0;
	/* A hybrid model with no small cores has the plain PMU; a guest could be on either kind. */
	if (!host->hybrid)
		return strcmp(metric->pmu, "cpu_core") == 0 && !host->cpu.hypervisor[0] ? 0 : -1;
	for (size_t type = 0; type < draft->n_core_types; type++)
		if (draft->core_types[type] && strcmp(draft->core_types[type], metric->pmu) == 0)
			return 1 << type;
	return -1;
}

static int choose(struct draft *draft, struct vendor_selection *selection,
		  struct vendor_choice choice)
{
	for (size_t i = 0; i < selection->count; i++)
		if (selection->items[i].metric == choice.metric &&
		    (choice.metric || strcasecmp(selection->items[i].word, choice.word) == 0))
			return 0;
	if (++draft->planner->n_vendor_metrics > MAX_VENDOR_METRICS)
		return config_fail(draft->planner->error, &draft->config->vendor_metrics_origin,
				   "the config selects more than %d vendor metrics",
				   MAX_VENDOR_METRICS);
	if (ARRAY_RESERVE(selection->items, selection->capacity, selection->count + 1) < 0)
		return -ENOMEM;
	selection->items[selection->count++] = choice;
	return 0;
}

static int select_word(struct draft *draft, const struct file_metric *const *metrics, size_t n,
		       const char *word, struct vendor_selection *selection)
{
	bool found = false;
	int r = 0;

	for (size_t i = 0; i < n && r == 0; i++) {
		if (!metric_is_selected(metrics[i], word) || core_type_of(draft, metrics[i]) < 0)
			continue;
		found = true;
		r = choose(draft, selection, (struct vendor_choice){metrics[i], word});
	}
	return found ? r : choose(draft, selection, (struct vendor_choice){NULL, word});
}

int draft_select_vendor_metrics(struct draft *draft, struct vendor_selection *ret)
{
	const struct string_list *words = &draft->config->vendor_metrics;
	const struct metric_table *table = &(struct metric_table){0};
	int r = 0;

	if (words->count > 0 && !draft->planned->ruled_out)
		r = draft_vendor_table(draft, &draft->config->vendor_metrics_origin, &table);
	if (r < 0 || words->count == 0)
		return r;

	const struct file_metric **metrics =
		ARENA_NEW(&draft->planner->scratch, const struct file_metric *, table->count);
	if (!metrics)
		return -ENOMEM;
	metric_table_order(table, metrics);
	for (size_t i = 0; i < words->count && r == 0; i++)
		r = select_word(draft, metrics, table->count, words->items[i], ret);
	return r;
}

/* A name that no CPU's files have is a typo. */
static int report_typo(struct draft *draft, const char *word)
{
	struct planner *planner = draft->planner;
	const struct origin *origin = &draft->config->vendor_metrics_origin;
	struct nearest nearest = {.wanted = word};
	struct error cause;
	const int r =
		event_files_metric_known_anywhere(catalog_files(planner->catalog), word, &nearest);

	if (r != 0)
		return MIN(r, 0);
	error_format(&cause, "no CPU has a metric or a group of metrics \"%s\"", word);
	if (nearest.name[0])
		error_format(&cause, "%s; did you mean \"%s\"?", cause.text, nearest.name);
	if (planner->options->refuse_typos)
		return config_fail(planner->error, origin, "%s", cause.text);
	return planner_warn(planner, origin, cause.text);
}

static int explain_missing(struct draft *draft, const char *word, struct draft_formula *ret)
{
	struct plan *plan = draft->planner->plan;
	const char *cpu = plan->host->cpu.name;
	const char *version = event_files_version(catalog_files(draft->planner->catalog));

	ret->formula =
		arena_copy(&plan->arena, &(struct formula){.text = ""}, 1, sizeof(*ret->formula));
	ret->own_reason = !draft->planned->ruled_out;
	ret->reason = ret->own_reason ? REASON_UNKNOWN : REASON_UNSUPPORTED;
	if (draft->planned->ruled_out)
		ret->detail = arena_printf(&plan->arena, "`when` rules %s out on %s", word, cpu);
	else if (version)
		ret->detail =
			arena_printf(&plan->arena,
				     "the event files (version %s) have no metric or group "
				     "%s for the counted cores of %s; see `pmcd list metrics`",
				     version, word, cpu);
	else
		ret->detail = arena_printf(&plan->arena,
					   "no event file covers %s; install pmcd-exporter-events, "
					   "or name the tools/perf/pmu-events of a newer Linux in "
					   "event_dirs or --event-dir",
					   cpu);
	if (!ret->formula || !ret->detail)
		return -ENOMEM;
	return draft->planned->ruled_out ? 0 : report_typo(draft, word);
}

/* Where the files say that a group of the metric's events would not count. */
static bool must_not_group(const struct host *host, const char *constraint)
{
	return strcmp(constraint, "NO_GROUP_EVENTS") == 0 ||
	       (strcmp(constraint, "NO_GROUP_EVENTS_SMT") == 0 && host->smt) ||
	       ((strcmp(constraint, "NO_GROUP_EVENTS_NMI") == 0 ||
		 strcmp(constraint, "NO_NMI_WATCHDOG") == 0) &&
		host->nmi_watchdog);
}

static bool has_core_event(const struct draft_formula *formula)
{
	for (size_t i = 0; i < formula->formula->n_terms; i++)
		for (size_t type = 0; type < MAX_CORE_TYPES; type++)
			if (formula->terms[i]->sums[type].n_terms > 0 &&
			    formula->terms[i]->sums[type].terms->class == EVENT_CORE)
				return true;
	return false;
}

static bool was_added(const struct draft *draft, const char *name)
{
	for (size_t i = 0; i < draft->planned->n_metrics; i++)
		if (draft->planned->metrics[i].vendor && !draft->planned->metrics[i].pmu &&
		    strcmp(draft->planned->metrics[i].name, name) == 0)
			return true;
	return false;
}

/* A threshold only informs, so one that is broken is left out. Returns 0 or -ENOMEM. */
static int describe(struct arena *arena, const struct file_metric *metric,
		    struct plan_vendor_metric *vendor)
{
	struct formula *threshold = ARENA_NEW(arena, struct formula, 1);
	size_t offset;
	const int r = threshold ? formula_parse(metric->threshold, arena, threshold, &offset, NULL)
				: -ENOMEM;

	vendor->threshold = r == 0 ? threshold : NULL;
	vendor->level = metric->level;
	vendor->description = arena_strdup(arena, metric->description);
	vendor->parent = metric->parent ? arena_strdup(arena, metric->parent->name) : NULL;
	if (r == -ENOMEM || !vendor->description || (metric->parent && !vendor->parent))
		return -ENOMEM;
	return 0;
}

static int name_families(struct draft *draft, const struct vendor_export *export,
			 struct plan_metric *planned)
{
	struct arena *arena = &draft->planner->plan->arena;
	const char *meaning =
		*planned->vendor->description ? planned->vendor->description : planned->name;
	const int length = (int)strlen(meaning) - text_ends_with(meaning, ".");

	if (!export->unit && *export->vendor_unit)
		meaning = arena_printf(arena, "%.*s (%s)", length, meaning, export->vendor_unit);
	return meaning ? draft_name_metric(draft, export->stem, export->unit, meaning, planned)
		       : -ENOMEM;
}

static int add(struct draft *draft, const struct vendor_choice *choice,
	       const struct draft_formula *formula, const char *pmu)
{
	struct arena *arena = &draft->planner->plan->arena;
	const struct file_metric *metric = choice->metric;
	const char *name = arena_strdup(arena, metric ? metric->name : choice->word);
	struct plan_vendor_metric *vendor = ARENA_NEW(arena, struct plan_vendor_metric, 1);
	struct vendor_export export;

	if (!name || !vendor)
		return -ENOMEM;
	vendor_export(name, metric ? metric->scale_unit : "", &export);
	*vendor = (struct plan_vendor_metric){
		.description = "",
		.unit = export.unit,
		.vendor_unit = arena_strdup(arena, export.vendor_unit),
	};
	if (!vendor->vendor_unit || (metric && describe(arena, metric, vendor) < 0))
		return -ENOMEM;

	struct plan_metric *planned =
		draft_append_metric(draft, name, formula, &draft->config->vendor_metrics_origin);
	planned->vendor = vendor;
	planned->pmu = pmu;
	planned->scale = export.scale;
	return name_families(draft, &export, planned);
}

int draft_add_vendor_metric(struct draft *draft, const struct vendor_choice *choice)
{
	const struct file_metric *metric = choice->metric;
	struct draft_formula formula = {0};

	if (!metric)
		return explain_missing(draft, choice->word, &formula)
			       ?: add(draft, choice, &formula, NULL);

	const unsigned core_type = (unsigned)core_type_of(draft, metric);
	const int r =
		draft_expand(draft, &(struct formula_owner){.vendor = metric}, core_type, &formula);
	if (r < 0)
		return r;
	formula.take_turns = true;
	formula.must_not_group = must_not_group(draft->planner->plan->host, metric->constraint);

	/* What uses no core's events is the same for each kind of core. */
	if (core_type != 0 && (formula.reason != REASON_NONE || has_core_event(&formula)))
		return add(draft, choice, &formula, draft->core_types[__builtin_ctz(core_type)]);
	formula.core_types = 0;
	return was_added(draft, metric->name) ? 0 : add(draft, choice, &formula, NULL);
}
