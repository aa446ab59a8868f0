/* What the names of a formula mean in a group: stems, events and other formulas. */
#include "daemon/plan/expansion.h"

#include <string.h>

#include "daemon/formula/expand.h"
#include "daemon/plan/facts.h"
#include "daemon/plan/formula-events.h"
#include "daemon/plan/vendor-errata.h"
#include "lib/events/sources/files.h"

/* One call of draft_expand(). Its calls give -ENODATA for "unavailable", and say why here. */
struct expander {
	struct draft *draft;
	unsigned core_types;
	const char *pmu; /* whose vendor metrics are meant */
	struct error why;
};

int draft_vendor_table(struct draft *draft, const struct origin *origin,
		       const struct metric_table **ret)
{
	struct planner *planner = draft->planner;
	struct error cause;
	const int r = event_files_metrics(catalog_files(planner->catalog), ret, &cause);

	return r < 0 && r != -ENOMEM ? config_fail(planner->error, origin, "%s", cause.text) : r;
}

static const struct origin *origin_of(const struct formula_owner *owner)
{
	return owner->metric ? &owner->metric->origin : &owner->variant->origin;
}

/* `text` is the vendor's own, or that with a correction. Each is parsed once for a plan. */
static int parse_vendor_text(struct expander *expander, const struct file_metric *metric,
			     const char *text, const struct formula **ret)
{
	struct planner *planner = expander->draft->planner;
	struct error cause;
	size_t offset;

	*ret = map_get(&planner->vendor_formulas, text, strlen(text));
	if (*ret)
		return 0;

	struct formula *formula = ARENA_NEW(&planner->scratch, struct formula, 1);
	const int r = formula ? formula_parse(text, &planner->scratch, formula, &offset, &cause)
			      : -ENOMEM;
	if (r == -EINVAL)
		return error_set(&expander->why, -ENODATA,
				 "%s: the formula of %s is broken at character %zu: %s",
				 metric->path, metric->name, offset + 1, cause.text);
	*ret = formula;
	return r ?: map_put(&planner->vendor_formulas, formula->text, strlen(text), formula);
}

static int make_source(struct expander *expander, const struct formula_owner *owner, bool exported,
		       struct formula_source *ret)
{
	struct arena *scratch = &expander->draft->planner->scratch;

	ret->context = arena_copy(scratch, owner, 1, sizeof(*owner));
	if (!ret->context)
		return -ENOMEM;
	if (!owner->vendor) {
		ret->name = owner->metric ? owner->metric->name : owner->count->as;
		ret->formula = owner->metric ? &owner->metric->formula : owner->variant->formula;
		return 0;
	}

	const char *text = vendor_formula(expander->draft, owner->vendor, exported);
	ret->name = owner->vendor->name;
	return text ? parse_vendor_text(expander, owner->vendor, text, &ret->formula) : -ENOMEM;
}

static int find_event(struct expander *expander, const struct formula_owner *owner,
		      const char *name, bool trusted, struct draft_count **ret)
{
	struct draft *draft = expander->draft;
	struct formula_event event = {
		.term = {.weight = 1, .spelling = draft_spell_event(draft, name)},
		.trusted = trusted || owner->vendor || (owner->count && owner->count->from_preset),
		.raw = owner->vendor || (owner->count && owner->count->unit),
		.some_core_types = expander->core_types != 0,
	};

	if (!event.term.spelling)
		return -ENOMEM;
	event.term.origin =
		owner->vendor ? (struct origin){.file = owner->vendor->path} : *origin_of(owner);
	for (size_t i = 0; owner->variant && i < owner->variant->n_events; i++)
		if (strcmp(owner->variant->events[i].name, name) == 0)
			event.term = owner->variant->events[i].term;
	if (owner->variant)
		event.when = owner->variant->when;

	const int r = draft_formula_event(draft, &event, ret);
	if (r == -EINVAL && owner->vendor)
		return error_set(&expander->why, -ENODATA, "%s", draft->planner->error->text);
	return r;
}

/* EVENT:R and PMU@EVENT@R stand for a latency that perf samples, or else takes from the files. */
static int find_latency(struct expander *expander, const struct metric_table *table,
			const struct formula_owner *owner, const char *name,
			struct formula_meaning *ret)
{
	struct arena *scratch = &expander->draft->planner->scratch;
	const char *start =
		strchr(name, '@') && !text_ends_with(name, ":R") ? strchr(name, '@') + 1 : name;
	const char *event = arena_strndup(scratch, start, strcspn(start, "@:"));

	if (!event)
		return -ENOMEM;

	const double *cycles = metric_table_latency(table, event);
	if (!cycles)
		return error_set(&expander->why, -ENODATA,
				 "it needs the retire latency of %s, which only sampling gives",
				 event);

	const char *text = arena_printf(scratch, "%.17g", *cycles);
	ret->inner = (struct formula_source){.name = name, .context = owner};
	return text ? parse_vendor_text(expander, owner->vendor, text, &ret->inner.formula)
		    : -ENOMEM;
}

static int name_for_vendor(struct expander *expander, const struct formula_owner *owner,
			   const char *name, struct formula_meaning *ret)
{
	struct draft_count *count = NULL;
	const struct metric_table *table;
	int r = draft_vendor_table(expander->draft, &expander->draft->config->origin, &table);

	if (r < 0)
		return r;

	const struct file_metric *metric = metric_table_find(table, name, expander->pmu);
	if (metric)
		return make_source(expander, &(struct formula_owner){.vendor = metric}, false,
				   &ret->inner);
	if (text_ends_with(name, ":R") || text_ends_with(name, "@R"))
		return find_latency(expander, table, owner, name, ret);
	r = find_event(expander, owner, name, true, &count);
	ret->term = count;
	return r;
}

static bool names_event(const struct formula_owner *owner, const char *name)
{
	for (size_t i = 0; owner->variant && i < owner->variant->n_events; i++)
		if (strcmp(owner->variant->events[i].name, name) == 0)
			return true;
	return !formula_is_word(name);
}

static const struct config_metric *find_user_metric(const struct config_group *group,
						    const char *name)
{
	for (size_t i = 0; i < group->n_metrics; i++)
		if (strcmp(group->metrics[i].name, name) == 0)
			return &group->metrics[i];
	return NULL;
}

static bool asks_for(const struct config_group *group, const char *vendor_metric)
{
	for (size_t i = 0; i < group->vendor_metrics.count; i++)
		if (strcasecmp(group->vendor_metrics.items[i], vendor_metric) == 0)
			return true;
	return false;
}

/* A counter is worked out from readings, so it takes another such counter's formula as its own. */
static int name_stem(struct expander *expander, struct draft_count *count,
		     struct formula_meaning *ret)
{
	for (const struct draft_piece *piece = count->pieces; piece && expander->core_types != 0;
	     piece = piece->next) {
		const struct formula_owner owner = {.variant = piece->variant,
						    .count = count->config};

		if ((piece->formula.core_types & expander->core_types) == expander->core_types)
			return make_source(expander, &owner, false, &ret->inner);
		if (piece->formula.core_types & expander->core_types)
			return error_set(&expander->why, -ENODATA,
					 "%s is worked out differently on each kind of core",
					 count->planned->label);
	}
	ret->term = count;
	return 0;
}

/* A vendor metric that the group asks for may be missing, so that one file serves a fleet. */
static int name_vendor_metric(struct expander *expander, const struct formula_owner *owner,
			      const char *name, struct formula_meaning *ret)
{
	struct draft *draft = expander->draft;
	const struct metric_table *table;
	const int r = draft_vendor_table(draft, origin_of(owner), &table);

	if (r < 0)
		return r;

	const struct file_metric *metric = metric_table_find(table, name, expander->pmu);
	if (metric)
		return make_source(expander, &(struct formula_owner){.vendor = metric}, false,
				   &ret->inner);
	if (!asks_for(draft->config, name))
		return draft_refuse_stem(draft, name, origin_of(owner));
	return error_set(&expander->why, -ENODATA,
			 "the event files have no metric %s that holds for all cores of %s", name,
			 draft->planner->plan->host->cpu.name);
}

static int find_name(void *data, const struct formula_source *source, const char *name,
		     struct formula_meaning *ret)
{
	struct expander *expander = data;
	const struct formula_owner *owner = source->context;
	struct draft_count *count = NULL;

	if (owner->vendor)
		return name_for_vendor(expander, owner, name, ret);
	if (names_event(owner, name)) {
		const int r = find_event(expander, owner, name, false, &count);

		ret->term = count;
		return r;
	}
	count = draft_stem(expander->draft, name);
	if (count)
		return name_stem(expander, count, ret);

	const struct config_metric *metric = find_user_metric(expander->draft->config, name);
	if (metric)
		return make_source(expander, &(struct formula_owner){.metric = metric}, false,
				   &ret->inner);
	return name_vendor_metric(expander, owner, name, ret);
}

static bool is_on_core_types(const struct draft_count *count, unsigned core_types)
{
	for (size_t type = 0; type < MAX_CORE_TYPES; type++)
		if ((core_types & (1U << type)) && count->sums[type].n_terms == 0)
			return false;
	return count->planned->reason == REASON_NONE;
}

static int find_fact(void *data, const struct formula_source *source, enum fact fact,
		     const char *argument, double *ret)
{
	struct expander *expander = data;
	const struct formula_owner *owner = source->context;

	if (fact != FACT_HAS_EVENT && fact != FACT_SOURCE_COUNT)
		return draft_fact(expander->draft, fact, argument, ret, &expander->why);

	struct draft_count *count = owner->vendor || names_event(owner, argument)
					    ? NULL
					    : draft_stem(expander->draft, argument);
	const int r = count ? 0 : find_event(expander, owner, argument, true, &count);
	if (r < 0)
		return r;

	/* An event that is only out of reach exists, and the branch that uses it says why. */
	const enum reason reason = count->planned->reason;
	if (fact == FACT_HAS_EVENT) {
		*ret = is_on_core_types(count, expander->core_types) ||
		       reason == REASON_PERMISSION || reason == REASON_NO_PMU;
		return 0;
	}
	*ret = count->sums[0].n_terms > 0 ? (double)MAX(count->sums[0].terms->route->n_units, 1U)
					  : 1;
	return 0;
}

/* The reason for an event that no count shows must say which it is. Returns 0 or -ENOMEM. */
static int note_missing_term(struct arena *arena, struct draft_formula *formula)
{
	for (size_t i = 0; i < formula->formula->n_terms && formula->reason == REASON_NONE; i++) {
		const struct plan_count *count = formula->terms[i]->planned;

		if (is_on_core_types(formula->terms[i], formula->core_types))
			continue;
		formula->reason = count->reason ?: REASON_UNSUPPORTED;
		formula->detail = count->detail;
		formula->own_reason = !count->stem && !count->ruled_out;
		if (formula->own_reason && !strstr(count->detail, count->label))
			formula->detail =
				arena_printf(arena, "%s: %s", count->label, count->detail);
		if (formula->own_reason && !formula->detail)
			return -ENOMEM;
	}
	return 0;
}

static int write_out(struct expander *expander, const struct formula_owner *owner,
		     struct formula *formula, struct draft_formula *ret)
{
	struct draft *draft = expander->draft;
	const struct formula_world world = {find_fact, find_name, expander};
	void *terms[FORMULA_MAX_TERMS];
	struct formula_source source;
	struct error cause;

	int r = make_source(expander, owner, true, &source)
			?: formula_expand(&source, &world, &draft->planner->plan->arena, formula,
					  terms, &cause);
	if (r == -ELOOP && owner->vendor)
		return error_set(&expander->why, -ENODATA, "%s: %s: %s", owner->vendor->path,
				 owner->vendor->name, cause.text);
	if (r == -ELOOP)
		return config_fail(draft->planner->error, origin_of(owner), "%s: %s", source.name,
				   cause.text);
	if (r != 0)
		return r;
	ret->terms = ARENA_NEW(&draft->planner->scratch, struct draft_count *, formula->n_terms);
	if (!ret->terms)
		return -ENOMEM;
	for (size_t i = 0; i < formula->n_terms; i++)
		ret->terms[i] = terms[i];
	if (formula->n_terms == 0)
		return error_set(
			&expander->why, -ENODATA,
			"on this machine its formula uses no event, so it measures nothing");
	r = note_missing_term(&draft->planner->plan->arena, ret);
	if (r < 0 || ret->reason != REASON_NONE)
		return r;
	return draft_check_reach(draft, ret->terms, formula->n_terms, ret->core_types,
				 &expander->why);
}

int draft_expand(struct draft *draft, const struct formula_owner *owner, unsigned core_types,
		 struct draft_formula *ret)
{
	struct arena *arena = &draft->planner->plan->arena;
	struct expander expander = {.draft = draft, .core_types = core_types};
	struct formula *formula = ARENA_NEW(arena, struct formula, 1);

	if (!formula)
		return -ENOMEM;
	expander.pmu = owner->vendor ? owner->vendor->pmu : NULL;
	*ret = (struct draft_formula){.formula = formula, .core_types = core_types};

	const int r = write_out(&expander, owner, formula, ret);
	if (r != -ENODATA)
		return r;
	if (owner->vendor)
		*formula = (struct formula){.text = arena_strdup(arena, owner->vendor->formula)};
	else
		*formula = (struct formula){
			.text = (owner->metric ? &owner->metric->formula : owner->variant->formula)
					->text};
	ret->reason = REASON_UNSUPPORTED;
	ret->detail = arena_strdup(arena, expander.why.text);
	ret->own_reason = !draft->planned->ruled_out;
	return formula->text && ret->detail ? 0 : -ENOMEM;
}

int draft_check_formula(struct draft *draft, const struct formula_owner *owner)
{
	const struct formula *formula =
		owner->metric ? &owner->metric->formula : owner->variant->formula;
	struct expander expander = {.draft = draft};
	struct formula_meaning meaning;
	int r = 0;

	for (size_t i = 0; i < formula->n_terms && (r == 0 || r == -ENODATA); i++)
		if (!names_event(owner, formula->terms[i]))
			r = find_name(&expander, &(struct formula_source){.context = owner},
				      formula->terms[i], &meaning);
	return r == -ENODATA ? 0 : r;
}
