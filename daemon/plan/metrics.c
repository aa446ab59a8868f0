/* A group's formulas: the user's, the IPC that it gets by itself, and their histograms. */
#include <string.h>

#include "daemon/plan/draft.h"

static const char *const modes[] = {"", "_user", "_kernel"};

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
		for (size_t i = 0; i < draft->config->n_counts; i++) {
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

static struct draft_metric *find_metric(struct draft *draft, const char *name)
{
	for (size_t i = 0; i < draft->planned->n_metrics; i++)
		if (strcmp(draft->metrics[i].planned->name, name) == 0)
			return &draft->metrics[i];
	return NULL;
}

static int add_metric(struct draft *draft, const struct config_metric *config,
		      struct draft_count *const *terms, size_t n_terms)
{
	struct arena *arena = &draft->planner->plan->arena;
	struct draft_metric *metric = &draft->metrics[draft->planned->n_metrics++];
	struct plan_metric *planned = metric->planned;
	const char *meaning = config->help ?: config->formula.text;
	const int length = (int)strlen(meaning) - text_ends_with(meaning, ".");
	const char *average = arena_printf(arena, "%s_average", config->name);

	metric->origin = &config->origin;
	planned->name = config->name;
	planned->formula = &config->formula;
	planned->first_slot = draft->planned->n_slots;
	draft->planned->n_slots += n_terms;
	for (size_t i = 0; i < n_terms; i++) {
		metric->terms[i] = terms[i];
		if (planned->reason == REASON_NONE && terms[i]->planned->reason != REASON_NONE) {
			planned->reason = terms[i]->planned->reason;
			planned->detail = terms[i]->planned->detail;
		}
	}
	if (!average)
		return -ENOMEM;
	return draft_family(draft, config->name, NULL, FAMILY_GAUGE,
			    arena_printf(arena, "%.*s, over the last interval.", length, meaning),
			    &planned->last)
		       ?: draft_family(draft, average, NULL, FAMILY_GAUGE,
				       arena_printf(arena,
						    "%.*s, with its terms smoothed over 60 s.",
						    length, meaning),
				       &planned->average);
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
	struct draft_count *terms[IPC_TERMS];
	size_t offset;

	if (!find_ipc_terms(draft, mode, ways, terms))
		return 0;
	for (enum ipc_term term = 0; term < IPC_TERMS; term++)
		terms[term]->planned->gives_ipc = true;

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
	return formula_parse(text, arena, &ipc->formula, &offset, draft->planner->error)
		       ?: add_metric(draft, ipc, terms, IPC_TERMS);
}

static bool has_core_event(const struct draft *draft)
{
	for (size_t i = 0; i < draft->config->n_counts; i++)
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
	for (size_t i = 0; i < ARRAY_SIZE(modes) && r == 0; i++)
		r = add_ipc(draft, modes[i], ways);
	return r;
}

static int add_formula(struct draft *draft, const struct config_metric *config)
{
	struct draft_count *terms[FORMULA_MAX_TERMS];

	for (size_t i = 0; i < config->formula.n_terms; i++) {
		terms[i] = draft_find_stem(draft, config->formula.terms[i], &config->origin);
		if (!terms[i])
			return -EINVAL;
	}
	return add_metric(draft, config, terms, config->formula.n_terms);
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
	struct draft_metric *metric = find_metric(draft, config->name);

	if (!metric)
		return refuse_histogram(draft, config);

	struct family_spec *family = &metric->planned->distribution;
	const char *stem = arena_printf(arena, "%s_distribution", config->name);
	const char *help = arena_printf(arena, "The value of %s in each interval.", config->name);
	const int r =
		stem ? draft_family(draft, stem, NULL, FAMILY_HISTOGRAM, help, family) : -ENOMEM;
	family->bounds = config->bounds;
	family->n_bounds = config->n_bounds;
	return r;
}

int draft_add_metrics(struct draft *draft)
{
	const struct config_group *config = draft->config;
	const size_t room = config->n_metrics + ARRAY_SIZE(modes);
	struct plan_metric *planned =
		ARENA_NEW(&draft->planner->plan->arena, struct plan_metric, room);

	draft->metrics = ARENA_NEW(&draft->planner->scratch, struct draft_metric, room);
	if (!planned || !draft->metrics)
		return -ENOMEM;
	for (size_t i = 0; i < room; i++)
		draft->metrics[i].planned = &planned[i];
	draft->planned->metrics = planned;
	draft->planned->n_slots = config->n_counts;

	/* IPC comes first, so that its part is the first and the fullest. */
	int r = add_ipcs(draft);
	for (size_t i = 0; i < config->n_metrics && r == 0; i++)
		r = add_formula(draft, &config->metrics[i]);
	for (size_t i = 0; i < config->n_histograms && r == 0; i++)
		r = add_histogram(draft, &config->histograms[i]);
	return r;
}
