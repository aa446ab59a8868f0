/* A group's formulas: the IPC that it gets by itself, the user's, the vendor's, and their
 * histograms. */
#include <string.h>

#include "daemon/plan/expansion.h"
#include "daemon/plan/vendor-metrics.h"
#include "lib/cpu/modifiers.h"

enum ipc_term {
	IPC_INSTRUCTIONS,
	IPC_CYCLES,
	IPC_TERMS,
};

static const struct {
	const char *name;
	uint64_t amd;
	uint64_t arm;
} ipc_terms[IPC_TERMS] = {
	[IPC_INSTRUCTIONS] = {"instructions", 0xc0, 0x08},
	[IPC_CYCLES] = {"cycles", 0x76, 0x11},
};

/* Whether a code, however it was spelled, is one of the ways to count the wanted event. */
static bool is_code_of(const struct host *host, const struct draft_term *term, enum ipc_term wanted,
		       const struct resolution *ways)
{
	const struct event_code *code = &term->encoding->code;
	const bool raw = code->type != PERF_TYPE_HARDWARE && code->type != PERF_TYPE_HW_CACHE;

	if (term->class != EVENT_CORE || term->weight != 1)
		return false;
	if (raw && host->cpu.vendor == VENDOR_AMD)
		return code->config == ipc_terms[wanted].amd;
	if (raw && host->cpu.vendor == VENDOR_ARM)
		return code->config == ipc_terms[wanted].arm;
	for (size_t i = 0; i < ways->n_routes; i++) {
		for (size_t j = 0; j < ways->routes[i].n_encodings; j++) {
			const struct event_code *way = &ways->routes[i].encodings[j].code;

			if (raw == (way->type != PERF_TYPE_HARDWARE) &&
			    way->config == code->config && code->type != PERF_TYPE_HW_CACHE)
				return true;
		}
	}
	return false;
}

static bool counts_ipc_term(const struct draft *draft, const struct draft_count *count,
			    enum ipc_term wanted, const struct resolution *ways)
{
	if (count->planned->reason != REASON_NONE) {
		const char *stem = count->event_stem ?: count->planned->stem;
		const char *rest = text_after(stem, ipc_terms[wanted].name);

		return rest && strcmp(rest, count->mode) == 0;
	}
	for (size_t core_type = 0; core_type < draft->n_core_types; core_type++) {
		const struct draft_sum *sum = &count->sums[core_type];

		if (sum->n_terms > 1 ||
		    (sum->n_terms == 1 &&
		     !is_code_of(draft->planner->plan->host, sum->terms, wanted, ways)))
			return false;
	}
	return true;
}

static bool on_same_core_types(const struct draft_count *a, const struct draft_count *b)
{
	if (a->planned->reason != REASON_NONE || b->planned->reason != REASON_NONE)
		return true;
	for (size_t core_type = 0; core_type < MAX_CORE_TYPES; core_type++)
		if (a->sums[core_type].n_terms != b->sums[core_type].n_terms)
			return false;
	return true;
}

/* Finds each term's count in one mode, and prefers one that is available. */
static bool find_ipc_terms(struct draft *draft, const char *mode, const struct resolution *ways,
			   struct draft_count **ret)
{
	for (enum ipc_term term = 0; term < IPC_TERMS; term++) {
		ret[term] = NULL;
		for (size_t i = 0; i < draft->planned->n_counts; i++) {
			struct draft_count *count = &draft->counts[i];

			if (strcmp(count->mode, mode) == 0 &&
			    (!ret[term] || ret[term]->planned->reason != REASON_NONE) &&
			    (term == 0 || on_same_core_types(ret[0], count)) &&
			    counts_ipc_term(draft, count, term, &ways[term]))
				ret[term] = count;
		}
		if (!ret[term])
			return false;
	}
	return true;
}

static int add_metric(struct draft *draft, const struct config_metric *config,
		      const struct draft_formula *formula)
{
	return draft_name_metric(
		draft, config->name, NULL, config->help ?: config->formula.text,
		draft_append_metric(draft, config->name, formula, &config->origin));
}

static bool defines(const struct config_group *group, const char *name)
{
	for (size_t i = 0; i < group->n_metrics; i++)
		if (strcmp(group->metrics[i].name, name) == 0)
			return true;
	return false;
}

static int add_ipc(struct draft *draft, const char *mode, const struct resolution *ways)
{
	struct arena *arena = &draft->planner->plan->arena;
	struct draft_count **terms =
		ARENA_NEW(&draft->planner->scratch, struct draft_count *, IPC_TERMS);
	struct draft_formula formula = {.terms = terms};
	size_t offset;

	if (!terms)
		return -ENOMEM;
	if (!find_ipc_terms(draft, mode, ways, terms))
		return 0;
	for (enum ipc_term term = 0; term < IPC_TERMS; term++) {
		terms[term]->planned->gives_ipc = true;
		if (formula.reason == REASON_NONE && terms[term]->planned->reason != REASON_NONE) {
			formula.reason = terms[term]->planned->reason;
			formula.detail = terms[term]->planned->detail;
		}
	}

	struct config_metric *ipc = ARENA_NEW(arena, struct config_metric, 1);
	const char *text = arena_printf(arena, "instructions%s / cycles%s", mode, mode);
	if (!ipc || !text)
		return -ENOMEM;
	ipc->name = arena_printf(arena, "ipc%s", mode);
	ipc->help = "Instructions per cycle";
	ipc->origin = draft->config->origin;
	if (!ipc->name)
		return -ENOMEM;
	if (defines(draft->config, ipc->name))
		return 0;
	formula.formula = &ipc->formula;
	return formula_parse(text, arena, &ipc->formula, &offset, draft->planner->error)
		       ?: add_metric(draft, ipc, &formula);
}

static bool has_core_event(const struct draft *draft)
{
	for (size_t i = 0; i < draft->planned->n_counts; i++)
		for (size_t core_type = 0; core_type < draft->n_core_types; core_type++)
			if (draft->counts[i].sums[core_type].n_terms > 0 &&
			    draft->counts[i].sums[core_type].terms[0].class == EVENT_CORE)
				return true;
	return false;
}

static int add_ipcs(struct draft *draft)
{
	struct planner *planner = draft->planner;
	struct resolution ways[IPC_TERMS] = {0};
	int r = 0;

	for (enum ipc_term term = 0; term < IPC_TERMS && r == 0 && has_core_event(draft); term++)
		r = catalog_resolve(planner->catalog,
				    &(struct event_request){.spelling = ipc_terms[term].name},
				    &planner->scratch, &ways[term], planner->error);
	for (size_t i = 0; i < N_MODES && r == 0; i++)
		r = add_ipc(draft, mode_suffixes[i], ways);
	return r;
}

static int add_formula(struct draft *draft, const struct config_metric *config)
{
	const struct formula_owner owner = {.metric = config};
	struct draft_formula formula;
	const int r =
		draft_check_formula(draft, &owner) ?: draft_expand(draft, &owner, 0, &formula);

	if (r != 0)
		return r;
	formula.take_turns = config->take_turns;
	return add_metric(draft, config, &formula);
}

static int refuse_histogram(struct draft *draft, const struct config_histogram *config)
{
	struct nearest nearest = {.wanted = config->name};

	for (size_t i = 0; i < draft->planned->n_metrics; i++)
		nearest_offer(&nearest, draft->metrics[i].planned->name);
	if (nearest.name[0])
		return config_fail(draft->planner->error, &config->origin,
				   "group \"%s\" has no formula \"%s\"; did you mean \"%s\"?",
				   draft->config->name, config->name, nearest.name);
	return config_fail(draft->planner->error, &config->origin,
			   "group \"%s\" has no formula \"%s\"; a histogram needs an entry of "
			   "`metrics`, or cycles and instructions for ipc",
			   draft->config->name, config->name);
}

static int add_histogram(struct draft *draft, const struct config_histogram *config)
{
	struct arena *arena = &draft->planner->plan->arena;
	struct family_spec family = {
		.help = arena_printf(arena, "The value of %s in each interval.", config->name),
		.type = FAMILY_HISTOGRAM,
		.bounds = config->bounds,
		.n_bounds = config->n_bounds,
	};

	/* On a hybrid CPU a vendor metric is there once for each kind of core. */
	for (size_t i = 0; i < draft->planned->n_metrics; i++) {
		struct plan_metric *metric = draft->metrics[i].planned;

		if (strcasecmp(metric->name, config->name) != 0)
			continue;
		family.name = arena_printf(arena, "%s_distribution", metric->last.name);
		if (!family.name || !family.help)
			return -ENOMEM;
		metric->distribution = family;
	}
	return family.name ? 0 : refuse_histogram(draft, config);
}

int draft_add_metrics(struct draft *draft)
{
	CLEANUP(vendor_selection_release) struct vendor_selection vendor = {0};
	const struct config_group *config = draft->config;
	int r = draft_select_vendor_metrics(draft, &vendor);

	if (r < 0)
		return r;

	const size_t room = config->n_metrics + N_MODES + vendor.count;
	struct plan_metric *planned =
		ARENA_NEW(&draft->planner->plan->arena, struct plan_metric, room);
	draft->metrics = ARENA_NEW(&draft->planner->scratch, struct draft_metric, room);
	if (!planned || !draft->metrics)
		return -ENOMEM;
	for (size_t i = 0; i < room; i++)
		draft->metrics[i].planned = &planned[i];
	draft->planned->metrics = planned;

	/* IPC comes first, so that its part is the first and the fullest. */
	r = add_ipcs(draft);
	for (size_t i = 0; i < config->n_metrics && r == 0; i++)
		r = add_formula(draft, &config->metrics[i]);
	for (size_t i = 0; i < vendor.count && r == 0; i++)
		r = draft_add_vendor_metric(draft, &vendor.items[i]);
	for (size_t i = 0; i < config->n_histograms && r == 0; i++)
		r = add_histogram(draft, &config->histograms[i]);
	return r;
}
