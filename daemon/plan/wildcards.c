#include "daemon/plan/wildcards.h"

#include "lib/events/syntax/spelling.h"

struct expansion {
	struct planner *planner;
	const struct config_term *model;
	struct config_term *terms; /* of the variant that is being written out */
	size_t n_terms;
	size_t term_capacity;
	struct config_count *counts;
	size_t n_counts;
	size_t count_capacity;
};

static void expansion_release(struct expansion *expansion)
{
	free(expansion->terms);
	free(expansion->counts);
}

static bool has_wildcard(const struct config_count *count)
{
	for (size_t i = 0; i < count->n_variants; i++)
		for (size_t j = 0; j < count->variants[i].n_terms; j++)
			if (is_wildcard(count->variants[i].terms[j].spelling ?: ""))
				return true;
	return false;
}

static int add_term(const char *spelling, void *data)
{
	struct expansion *expansion = data;

	if (ARRAY_RESERVE(expansion->terms, expansion->term_capacity, expansion->n_terms + 1) < 0)
		return -ENOMEM;
	expansion->terms[expansion->n_terms] = *expansion->model;
	expansion->terms[expansion->n_terms++].spelling = spelling;
	return 0;
}

static int check_limit(struct planner *planner, const struct config_term *term, size_t n_matches)
{
	const struct config *config = planner->plan->config;
	size_t total = planner->n_wildcard_events += n_matches - 1;

	for (size_t i = 0; i < config->n_groups; i++)
		total += config->groups[i].n_counts;
	if (total <= CONFIG_MAX_EVENTS)
		return 0;
	return config_fail(planner->error, &term->origin,
			   "%s matches %zu events, which makes more than %d in all; narrow it",
			   term->spelling, n_matches, CONFIG_MAX_EVENTS);
}

static int expand_variant(struct expansion *expansion, struct config_variant *variant)
{
	struct planner *planner = expansion->planner;

	expansion->n_terms = 0;
	for (size_t i = 0; i < variant->n_terms; i++) {
		const struct config_term *term = expansion->model = &variant->terms[i];
		const size_t before = expansion->n_terms;
		const int r = term->spelling ? catalog_expand(planner->catalog, term->spelling,
							      &planner->plan->arena, add_term,
							      expansion, planner->error)
					     : add_term(NULL, expansion);

		if (r < 0 || check_limit(planner, term, expansion->n_terms - before) < 0)
			return r ?: -EINVAL;
	}
	variant->n_terms = expansion->n_terms;
	variant->terms = arena_copy(&planner->scratch, expansion->terms, expansion->n_terms,
				    sizeof(*expansion->terms));
	return variant->terms ? 0 : -ENOMEM;
}

static int add_count(struct expansion *expansion, const struct config_count *count)
{
	if (!count->variants || ARRAY_RESERVE(expansion->counts, expansion->count_capacity,
					      expansion->n_counts + 1) < 0)
		return -ENOMEM;
	expansion->counts[expansion->n_counts++] = *count;
	return 0;
}

static int add_each_match(struct expansion *expansion, struct config_count count, bool braced)
{
	const struct config_variant all = count.variants[0];
	int r = 0;

	for (size_t i = 0; i < all.n_terms && r == 0; i++) {
		struct config_variant one = all;

		one.terms = &all.terms[i];
		one.n_terms = 1;
		count.variants = arena_copy(&expansion->planner->scratch, &one, 1, sizeof(one));
		r = add_count(expansion, &count);
		count.follows = braced;
	}
	return r;
}

static int expand_count(struct expansion *expansion, struct config_count count, bool braced)
{
	struct config_variant *variants = arena_copy(&expansion->planner->scratch, count.variants,
						     count.n_variants, sizeof(*variants));
	int r = variants ? 0 : -ENOMEM;

	for (size_t i = 0; i < count.n_variants && r == 0; i++)
		r = expand_variant(expansion, &variants[i]);
	if (r < 0)
		return r;
	count.variants = variants;
	return count.as ? add_count(expansion, &count) : add_each_match(expansion, count, braced);
}

int draft_expand_wildcards(struct draft *draft, const struct config_count **ret, size_t *n)
{
	CLEANUP(expansion_release) struct expansion expansion = {.planner = draft->planner};
	const struct config_count *end = draft->config->counts + draft->config->n_counts;

	for (const struct config_count *count = draft->config->counts; count < end; count++) {
		const bool braced = count->follows || (count + 1 < end && count[1].follows);
		const int r = has_wildcard(count) ? expand_count(&expansion, *count, braced)
						  : add_count(&expansion, count);

		if (r < 0)
			return r;
	}
	*n = expansion.n_counts;
	*ret = arena_copy(&draft->planner->scratch, expansion.counts, *n, sizeof(**ret));
	return *ret ? 0 : -ENOMEM;
}
