/* The names that a group's counts go by, in formulas and in the exposition. */
#include <stdio.h>
#include <string.h>

#include "daemon/plan/draft.h"
#include "lib/cpu/modifiers.h"

static bool ends_in_word(const char *name, const char *word)
{
	const size_t before = strlen(name) - strlen(word);

	return text_ends_with(name, word) && (before == 0 || name[before - 1] == '_');
}

int draft_family(const struct draft *draft, const char *stem, const char *unit,
		 enum family_type type, const char *help, struct family_spec *ret)
{
	const bool adds_unit = unit && !ends_in_word(stem, unit);

	*ret = (struct family_spec){
		.name = arena_printf(&draft->planner->plan->arena, "pmcd_%s_%s%s%s",
				     draft->config->scope->name, stem, adds_unit ? "_" : "",
				     adds_unit ? unit : ""),
		.help = help,
		.type = type,
		.unit = unit,
		/* Whole nanoseconds add up exactly. */
		.nanoseconds = type == FAMILY_COUNTER && unit && strcmp(unit, "seconds") == 0,
	};
	return ret->name && help ? 0 : -ENOMEM;
}

int draft_name_metric(const struct draft *draft, const char *stem, const char *unit,
		      const char *meaning, struct plan_metric *planned)
{
	struct arena *arena = &draft->planner->plan->arena;
	const int length = (int)strlen(meaning) - text_ends_with(meaning, ".");
	const int r =
		draft_family(draft, stem, unit, FAMILY_GAUGE,
			     arena_printf(arena, "%.*s, over the last interval.", length, meaning),
			     &planned->last);

	if (r < 0)
		return r;
	planned->average = (struct family_spec){
		.name = arena_printf(arena, "%s_average", planned->last.name),
		.help = arena_printf(arena, "%.*s, with its terms smoothed over 60 s.", length,
				     meaning),
		.type = FAMILY_GAUGE,
	};
	if (!planned->average.name || !planned->average.help)
		return -ENOMEM;
	if (!draft->metrics[draft->planned->n_metrics - 1].formula.take_turns)
		return 0;
	planned->coverage = (struct family_spec){
		.name = arena_printf(arena, "%s_coverage", planned->last.name),
		.help = "The least share of the last interval for which one of the formula's "
			"events was counted.",
		.type = FAMILY_GAUGE,
	};
	return planned->coverage.name ? 0 : -ENOMEM;
}

static bool same_sum(const struct draft_sum *a, const struct draft_sum *b)
{
	if (a->n_terms != b->n_terms)
		return false;
	for (size_t i = 0; i < a->n_terms; i++)
		if (a->terms[i].weight != b->terms[i].weight ||
		    !event_code_equal(&a->terms[i].encoding->code, &b->terms[i].encoding->code))
			return false;
	return true;
}

bool draft_same_count(const struct draft_count *a, const struct draft_count *b)
{
	if (a->planned->ruled_out || b->planned->ruled_out || a->spelled == b->spelled)
		return true;
	if (a->planned->reason != REASON_NONE || b->planned->reason != REASON_NONE)
		return a->config->from_preset || b->config->from_preset;
	for (size_t core_type = 0; core_type < MAX_CORE_TYPES; core_type++)
		if (!same_sum(&a->sums[core_type], &b->sums[core_type]))
			return false;
	return a->worked_out == b->worked_out;
}

static bool is_level(const struct draft_count *count)
{
	const struct draft_sum *sum = &count->sums[0];

	return sum->n_terms > 0 && sum->terms[0].encoding->snapshot;
}

static int check_levels(const struct draft *draft, const struct draft_count *count)
{
	for (size_t i = 0; i < count->sums[0].n_terms; i++)
		if (count->sums[0].terms[i].encoding->snapshot != is_level(count))
			return config_fail(draft->planner->error, &count->config->origin,
					   "%s adds a level to a running count",
					   count->planned->label);
	return 0;
}

/* Of two counts under one stem, formulas get the one that `when` lets through. */
static int register_stem(struct draft *draft, const char *stem, struct draft_count *count)
{
	struct draft_count *earlier = map_get(&draft->by_stem, stem, strlen(stem));

	if (earlier && !draft_same_count(earlier, count))
		return config_fail(draft->planner->error, &count->config->origin,
				   "\"%s\" already names another event of this group, on line %u; "
				   "give one of them another name with `as`",
				   stem, earlier->config->origin.line);
	if (earlier && count->planned->ruled_out)
		count->planned->superseded = true;
	else if (earlier && earlier->planned->ruled_out)
		earlier->planned->superseded = true;
	if (count->planned->superseded || (earlier && earlier->planned->reason == REASON_NONE))
		return 0;
	return map_put(&draft->by_stem, stem, strlen(stem), count);
}

int draft_name_count(struct draft *draft, struct draft_count *count)
{
	struct arena *arena = &draft->planner->plan->arena;
	struct plan_count *planned = count->planned;
	const char *as = count->config->as;
	const char *help = count->config->help ?: count->description;

	if (!count->mode)
		count->mode = "";
	if (!as)
		planned->stem = count->event_stem;
	else if (text_ends_with(as, count->mode))
		planned->stem = as;
	else
		planned->stem = arena_printf(arena, "%s%s", as, count->mode);
	if (!planned->stem)
		return -ENOMEM;
	if (!help || !help[0])
		help = arena_printf(arena, "The count of %s.", planned->label);

	return check_levels(draft, count)
		       ?: draft_family(draft, planned->stem, count->unit,
				       is_level(count) ? FAMILY_GAUGE : FAMILY_COUNTER, help,
				       &planned->family)
		       ?: register_stem(draft, planned->stem, count);
}

/* A formula may call a count by its `as`, without the mode that its stem has gained. */
static struct draft_count *find_by_as(const struct draft *draft, const char *as)
{
	for (size_t i = 0; i < N_MODES; i++) {
		char stem[256];

		snprintf(stem, sizeof(stem), "%s%s", as, mode_suffixes[i]);

		struct draft_count *count = map_get(&draft->by_stem, stem, strlen(stem));
		if (count && count->config->as && strcmp(count->config->as, as) == 0)
			return count;
	}
	return NULL;
}

struct draft_count *draft_stem(const struct draft *draft, const char *stem)
{
	struct draft_count *count =
		map_get(&draft->by_stem, stem, strlen(stem)) ?: find_by_as(draft, stem);
	size_t cursor = 0;

	if (count)
		return count;
	while ((count = map_next(&draft->by_stem, &cursor)))
		if (count->config->as && strcmp(count->config->as, stem) == 0)
			return count;
	return NULL;
}

int draft_refuse_stem(struct draft *draft, const char *stem, const struct origin *origin)
{
	struct nearest nearest = {.wanted = stem};
	const char *with_mode = NULL;
	size_t cursor = 0;

	for (const struct draft_count *count; (count = map_next(&draft->by_stem, &cursor));) {
		const char *rest = text_after(count->planned->stem, stem);

		if (rest && strcmp(rest, count->mode) == 0)
			with_mode = count->planned->stem;
		nearest_offer(&nearest, count->planned->stem);
	}
	if (with_mode || nearest.name[0])
		config_fail(draft->planner->error, origin,
			    "group \"%s\" has no event with the stem \"%s\"; did you mean \"%s\"?",
			    draft->config->name, stem, with_mode ?: nearest.name);
	else
		config_fail(draft->planner->error, origin,
			    "group \"%s\" has no event with the stem \"%s\"; add it to `events`",
			    draft->config->name, stem);
	return -EINVAL;
}
