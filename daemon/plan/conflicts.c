/* One name, one meaning: the checks across all the groups of a config. */
#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "daemon/plan/draft.h"

/* The exposition formats add these, so names that differ only by one of them collide. */
static const char *const suffixes[] = {"_total", "_count", "_sum", "_bucket", "_created", "_info"};

/* Stems that pmcd itself exports in a scope. */
static const char *const reserved_stems[] = {
	"enabled_seconds",     "running_seconds",  "info", "samples_lost", "branch_samples",
	"load_latency_cycles", "sample_throttles",
};

/* One group's use of a metric name. */
struct use {
	const struct family_spec *family;
	const struct draft *draft;
	const struct draft_count *count; /* one of these two */
	const struct draft_metric *metric;
	const struct origin *origin;
	const struct use *earlier;
};

struct checker {
	struct planner *planner;
	const struct draft *drafts;
	struct map names;
	/* For each group, the last group that it was compared with. */
	const struct draft **compared;
};

static void checker_release(struct checker *checker)
{
	map_release(&checker->names);
}

static bool same_text_but_spaces(const char *a, const char *b)
{
	for (;; a++, b++) {
		a += strspn(a, " \t\n");
		b += strspn(b, " \t\n");
		if (!*a || tolower((unsigned char)*a) != tolower((unsigned char)*b))
			return *a == *b;
	}
}

static bool same_thing(const struct use *a, const struct use *b)
{
	if (a->count && b->count && a->count->planned->by && b->count->planned->by)
		return true;
	if (a->count || b->count)
		return a->count && b->count && draft_same_count(a->count, b->count);
	if (strcmp(a->metric->planned->name, b->metric->planned->name) != 0 ||
	    a->family->n_bounds != b->family->n_bounds)
		return false;
	for (size_t i = 0; i < a->family->n_bounds; i++)
		if (a->family->bounds[i] != b->family->bounds[i])
			return false;
	if (a->metric->planned->vendor && b->metric->planned->vendor)
		return true;
	return same_text_but_spaces(a->metric->planned->formula->text,
				    b->metric->planned->formula->text);
}

static bool is_reserved(const struct draft *draft, const char *name)
{
	const char *stem = name + strlen("pmcd__") + strlen(draft->config->scope->name);

	for (size_t i = 0; i < ARRAY_SIZE(reserved_stems); i++) {
		const char *rest = text_after(stem, reserved_stems[i]);
		bool taken = rest && !*rest;

		for (size_t j = 0; rest && j < ARRAY_SIZE(suffixes); j++)
			taken |= strcmp(rest, suffixes[j]) == 0;
		if (taken)
			return true;
	}
	return false;
}

static int check_reserved(const struct checker *checker, const struct use *use)
{
	if (!is_reserved(use->draft, use->family->name))
		return 0;
	return config_fail(checker->planner->error, use->origin,
			   "%s is one of pmcd's own metrics; choose another name",
			   use->family->name);
}

static int refuse_twice(const struct checker *checker, const struct use *use,
			const struct use *other)
{
	if (strcmp(use->family->name, other->family->name) != 0)
		return config_fail(
			checker->planner->error, use->origin,
			"%s and %s (group \"%s\") differ only by a suffix that Prometheus "
			"adds; rename one",
			use->family->name, other->family->name, other->draft->config->name);
	return config_fail(checker->planner->error, use->origin,
			   "%s already means something else, in group \"%s\" (%s:%u); rename one",
			   use->family->name, other->draft->config->name, other->origin->file,
			   other->origin->line);
}

static int check_earlier(struct checker *checker, const struct use *use)
{
	for (const struct use *other = use->earlier; other; other = other->earlier) {
		const struct draft **compared = &checker->compared[other->draft - checker->drafts];

		/* Earlier formulas all equal the latest; counts may be alike in several ways. */
		if ((use->count || other == use->earlier) && !same_thing(use, other))
			return refuse_twice(checker, use, other);
		if (use->metric && !draft_may_overlap(use->draft))
			break;
		if (other->draft == use->draft || *compared == use->draft)
			continue;
		*compared = use->draft;

		const char *difference = drafts_overlap(use->draft, other->draft);
		if (difference)
			return config_fail(
				checker->planner->error, use->origin,
				"groups \"%s\" and \"%s\" would fill one series of %s from "
				"different %s",
				other->draft->config->name, use->draft->config->name,
				use->family->name, difference);
	}
	return 0;
}

static int add_use(struct checker *checker, const struct use *fresh)
{
	const char *name = fresh->family->name;

	if (!name)
		return 0;

	struct use *use = arena_copy(&checker->planner->scratch, fresh, 1, sizeof(*use));
	if (!use)
		return -ENOMEM;
	use->earlier = map_get(&checker->names, name, strlen(name));
	return check_reserved(checker, use)
		       ?: check_earlier(checker, use)
		       ?: map_put(&checker->names, name, strlen(name), use);
}

/* What a vendor metric would be called on another CPU is not known, so it claims no name. */
static bool is_ruled_out(const struct draft_metric *metric)
{
	for (size_t i = 0; i < metric->planned->formula->n_terms; i++)
		if (metric->formula.terms[i]->planned->ruled_out)
			return true;
	return metric->planned->vendor && metric->planned->reason != REASON_NONE;
}

static int add_group(struct checker *checker, const struct draft *draft)
{
	int r = 0;

	/* Its names are pmcd's own. */
	if (draft->planned->sample)
		return 0;
	for (size_t i = 0; i < draft->planned->n_counts && r == 0; i++) {
		const struct draft_count *count = &draft->counts[i];

		if (!count->planned->ruled_out)
			r = add_use(checker, &(struct use){.family = &count->planned->family,
							   .draft = draft,
							   .count = count,
							   .origin = &count->config->origin});
	}
	for (size_t i = 0; i < draft->planned->n_metrics && r == 0; i++) {
		const struct draft_metric *metric = &draft->metrics[i];
		const struct family_spec *families[] = {
			&metric->planned->last, &metric->planned->average,
			&metric->planned->coverage, &metric->planned->distribution};

		for (size_t j = 0; j < ARRAY_SIZE(families) && r == 0 && !is_ruled_out(metric); j++)
			r = add_use(checker, &(struct use){.family = families[j],
							   .draft = draft,
							   .metric = metric,
							   .origin = metric->origin});
	}
	return r;
}

static int check_suffixes(const struct checker *checker)
{
	const struct use *use;
	size_t cursor = 0;

	while ((use = map_next(&checker->names, &cursor))) {
		const char *name = use->family->name;

		for (size_t i = 0; i < ARRAY_SIZE(suffixes); i++) {
			if (!text_ends_with(name, suffixes[i]))
				continue;

			const struct use *other =
				map_get(&checker->names, name, strlen(name) - strlen(suffixes[i]));
			if (other)
				return refuse_twice(checker, use, other);
		}
	}
	return 0;
}

int drafts_check_names(struct planner *planner, const struct draft *drafts, size_t n_drafts)
{
	CLEANUP(checker_release)
	struct checker checker = {
		.planner = planner,
		.drafts = drafts,
		.compared = ARENA_NEW(&planner->scratch, const struct draft *, n_drafts),
	};
	int r = checker.compared ? 0 : -ENOMEM;

	for (size_t i = 0; i < n_drafts && r == 0; i++)
		r = add_group(&checker, &drafts[i]);
	return r < 0 ? r : check_suffixes(&checker);
}

/* Who has a name: a group, and there a vendor metric or something of the config's. */
struct holder {
	const char *group;
	const char *vendor_metric;
};

static int hold_name(struct planner *planner, struct map *names, const char *name,
		     struct holder holder)
{
	struct holder *copy = arena_copy(&planner->scratch, &holder, 1, sizeof(holder));

	if (!copy)
		return -ENOMEM;
	return name ? map_put(names, name, strlen(name), copy) : 0;
}

static int hold_metric_names(const struct draft *draft, struct map *names,
			     const struct plan_metric *metric)
{
	const struct holder holder = {draft->config->name, metric->vendor ? metric->name : NULL};

	return hold_name(draft->planner, names, metric->last.name, holder)
		?: hold_name(draft->planner, names, metric->average.name, holder)
		?: hold_name(draft->planner, names, metric->coverage.name, holder);
}

/* Whoever else has the name, or one that differs only by a suffix. */
static const struct holder *find_rival(const struct map *names, const char *name,
				       const char *vendor_metric)
{
	const struct holder *holder = map_get(names, name, strlen(name));
	char longer[512];

	if (holder && holder->vendor_metric && strcmp(holder->vendor_metric, vendor_metric) == 0)
		return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(suffixes) && !holder; i++) {
		snprintf(longer, sizeof(longer), "%s%s", name, suffixes[i]);
		holder = map_get(names, longer, strlen(longer));
		if (!holder && text_ends_with(name, suffixes[i]))
			holder = map_get(names, name, strlen(name) - strlen(suffixes[i]));
	}
	return holder;
}

static int yield_name(const struct draft *draft, struct map *names, struct plan_metric *metric)
{
	const struct holder *rival = find_rival(names, metric->last.name, metric->name)
		?: find_rival(names, metric->average.name, metric->name)
		?: find_rival(names, metric->coverage.name, metric->name);

	if (!rival && !is_reserved(draft, metric->last.name))
		return hold_metric_names(draft, names, metric);
	metric->reason = REASON_UNSUPPORTED;
	metric->own_reason = true;
	metric->detail = arena_printf(&draft->planner->plan->arena,
				      "the name %s is taken by group %s; to have both, put \"NAME: "
				      "%s\" under `metrics`",
				      metric->last.name, rival ? rival->group : draft->config->name,
				      metric->name);
	return metric->detail ? 0 : -ENOMEM;
}

static int hold_own_names(const struct draft *draft, struct map *names)
{
	const struct plan_group *group = draft->planned;
	int r = 0;

	for (size_t i = 0; i < group->n_counts && r == 0; i++)
		if (!group->counts[i].ruled_out)
			r = hold_name(draft->planner, names, group->counts[i].family.name,
				      (struct holder){draft->config->name, NULL});
	for (size_t i = 0; i < group->n_metrics && r == 0; i++)
		if (!group->metrics[i].vendor && !is_ruled_out(&draft->metrics[i]))
			r = hold_metric_names(draft, names, &group->metrics[i]);
	return r;
}

/* The user does not choose a vendor's names, so a clash, as of Arm's `ipc`, fails no config. */
int drafts_yield_vendor_names(struct planner *planner)
{
	CLEANUP(map_release) struct map names = {0};
	const size_t n = planner->n_vendor_metrics > 0 ? planner->plan->n_groups : 0;
	int r = 0;

	for (size_t i = 0; i < n && r == 0; i++)
		r = hold_own_names(&planner->drafts[i], &names);
	for (const struct draft *draft = planner->drafts; draft < planner->drafts + n; draft++)
		for (size_t i = 0; i < draft->planned->n_metrics && r == 0; i++)
			if (draft->metrics[i].planned->vendor &&
			    draft->metrics[i].planned->reason == REASON_NONE)
				r = yield_name(draft, &names, draft->metrics[i].planned);
	return r;
}
