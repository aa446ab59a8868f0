/* From a group's counts to the events that give them on each kind of core. */
#include <ctype.h>
#include <string.h>

#include "daemon/collect/draft.h"

enum {
	/* Each search walks every known name, and the daemon only gains a hint from it. */
	MOST_TYPO_HINTS = 16,
};

/* Why a count could not be had, kept across its variants. */
struct failure {
	enum reason reason;
	const char *detail;
	const struct config_term *unknown; /* the first name that no CPU has */
	struct nearest nearest;
	bool some_known;
};

/* A term of a variant, looked up. One of the two is set. */
struct lookup {
	struct resolution resolution;
	const struct draft_count *count;
};

static bool when_holds(const struct host *host, const struct string_list *globs)
{
	for (size_t i = 0; i < globs->count; i++)
		if (cpu_matches(&host->cpu, globs->items[i]))
			return true;
	return globs->count == 0;
}

/* A name that is merely unknown says less than any other reason. */
static void note_failure(struct failure *failure, enum reason reason, const char *detail)
{
	if (failure->reason == REASON_NONE ||
	    (failure->reason == REASON_UNKNOWN && reason != REASON_UNKNOWN)) {
		failure->reason = reason;
		failure->detail = detail;
	}
}

static int look_up(struct draft *draft, const struct config_term *term, struct lookup *ret)
{
	struct planner *planner = draft->planner;
	struct error cause;

	if (term->stem) {
		ret->count = draft_find_stem(draft, term->stem, &term->origin);
		return ret->count ? 0 : -EINVAL;
	}

	const struct event_request request = {
		.spelling = term->spelling,
		.modifiers = term->modifiers,
		.confined =
			plan_follows_tasks(draft->config) || draft->config->scope == SCOPE_CGROUP,
	};
	const int r = catalog_resolve(planner->catalog, &request, &planner->plan->arena,
				      &ret->resolution, &cause);
	return r == -EINVAL ? config_fail(planner->error, &term->origin, "%s: %s", term->spelling,
					  cause.text)
			    : r;
}

static const struct route *route_on_side(const struct resolution *resolution, const char *side)
{
	if (resolution->class != EVENT_CORE)
		return resolution->n_routes > 0 ? &resolution->routes[0] : NULL;
	for (size_t i = 0; side && i < resolution->n_routes; i++)
		if (strcmp(resolution->routes[i].pmu, side) == 0)
			return &resolution->routes[i];
	return NULL;
}

static const char *scope_mismatch(const struct draft *draft, enum event_class class,
				  const struct route *route)
{
	if (draft->config->scope == SCOPE_UNCORE)
		return class == EVENT_CORE || class == EVENT_SOFTWARE
			       ? "is no uncore event; count it in a group of another scope"
			       : NULL;
	if (class == EVENT_UNCORE || route->n_units > 1 ||
	    (route->n_rungs > 0 && (route->rungs[0].per_package || route->rungs[0].snapshot)))
		return "counts for a whole package; put it in a group with `scope: uncore`";
	return NULL;
}

/* Returns 1 with the term filled in, 0 with the failure noted, or -ENOMEM. */
static int pick_event(struct draft *draft, const char *spelling,
		      const struct resolution *resolution, size_t side, struct draft_term *ret,
		      struct failure *failure)
{
	const struct route *route = route_on_side(resolution, draft->sides[side]);
	struct route refusal;

	if (resolution->reason != REASON_NONE) {
		note_failure(failure, resolution->reason, resolution->detail);
		return 0;
	}

	const char *mismatch = route ? scope_mismatch(draft, resolution->class, route)
				     : "belongs to another kind of core";
	if (mismatch) {
		const char *detail =
			arena_printf(&draft->planner->plan->arena, "%s %s", spelling, mismatch);

		note_failure(failure, REASON_UNSUPPORTED, detail);
		return detail ? 0 : -ENOMEM;
	}
	*ret = (struct draft_term){
		.spelling = spelling, .class = resolution->class, .route = route};

	const int r = trial_route(draft, spelling, route, &ret->encoding, &refusal);
	if (r == 0 && !ret->encoding)
		note_failure(failure, refusal.reason, refusal.detail);
	return r < 0 ? r : ret->encoding != NULL;
}

static bool add_stem(struct draft_sum *sum, const struct draft_count *count, size_t side,
		     double weight, struct failure *failure)
{
	const struct draft_sum *own = &count->sums[side];

	for (size_t i = 0; i < own->n_terms; i++) {
		sum->terms[sum->n_terms] = own->terms[i];
		sum->terms[sum->n_terms++].weight *= weight;
	}
	if (own->n_terms == 0)
		note_failure(failure, count->planned->reason ?: REASON_UNSUPPORTED,
			     count->planned->detail);
	return own->n_terms > 0;
}

/* Leaves *ret without terms if the variant cannot be counted on that side. */
static int pick_sum(struct draft *draft, const struct draft_count *count,
		    const struct config_variant *variant, const struct lookup *lookups, size_t side,
		    struct draft_sum *ret, struct failure *failure)
{
	size_t room = 0;

	for (size_t i = 0; i < variant->n_terms; i++)
		room += lookups[i].count ? lookups[i].count->sums[side].n_terms : 1;
	if (room > PART_MAX_MEMBERS)
		return config_fail(draft->planner->error, &count->config->origin,
				   "this sum has more than %d events", PART_MAX_MEMBERS);

	struct draft_sum sum = {ARENA_NEW(&draft->planner->scratch, struct draft_term, room), 0};
	if (!sum.terms)
		return -ENOMEM;
	for (size_t i = 0; i < variant->n_terms; i++) {
		const struct config_term *term = &variant->terms[i];
		struct draft_term *picked = &sum.terms[sum.n_terms];

		if (lookups[i].count) {
			if (!add_stem(&sum, lookups[i].count, side, term->weight, failure))
				return 0;
			continue;
		}

		const int r = pick_event(draft, term->spelling, &lookups[i].resolution, side,
					 picked, failure);
		if (r <= 0)
			return r;
		picked->weight = term->weight * (count->config->unit ? 1 : picked->encoding->scale);
		sum.n_terms++;
	}
	*ret = sum;
	return 0;
}

static bool runs_on_every_cpu(const struct draft_sum *sum)
{
	for (size_t i = 0; i < sum->n_terms; i++)
		if (sum->terms[i].class != EVENT_CORE)
			return true;
	return false;
}

static size_t count_sides(const struct draft_sum *sums, size_t n_sides)
{
	size_t n = 0;

	for (size_t side = 0; side < n_sides; side++)
		n += sums[side].n_terms > 0;
	return n;
}

static bool same_unit(const char *a, const char *b)
{
	return a == b || (a && b && strcmp(a, b) == 0);
}

/* The unit that all the terms share, if there is one. */
static const char *variant_unit(const struct config_variant *variant, const struct lookup *lookups)
{
	const char *unit = NULL;

	for (size_t i = 0; i < variant->n_terms; i++) {
		const char *own =
			lookups[i].count ? lookups[i].count->unit : lookups[i].resolution.unit;

		if (i > 0 && !same_unit(own, unit))
			return NULL;
		unit = own;
	}
	return unit;
}

static bool is_plain(const struct config_variant *variant)
{
	return variant->n_terms == 1 && variant->terms[0].spelling && variant->terms[0].weight == 1;
}

/* The first variant describes the count, until one is taken. */
static void describe(struct draft_count *count, const struct config_variant *variant,
		     const struct lookup *lookups)
{
	const struct resolution *first = &lookups[0].resolution;

	count->unit = count->config->unit ?: variant_unit(variant, lookups);
	count->event_stem = is_plain(variant) ? first->stem : NULL;
	count->description = is_plain(variant) ? first->description : NULL;
	count->pmu_named = true;
	for (size_t i = 0; i < variant->n_terms; i++)
		count->pmu_named &= lookups[i].count ? lookups[i].count->pmu_named
						     : lookups[i].resolution.pmu_named;
}

/* Fills the sides that have no sum yet. */
static int try_variant(struct draft *draft, struct draft_count *count,
		       const struct config_variant *variant, const struct lookup *lookups,
		       struct failure *failure)
{
	const size_t had = count_sides(count->sums, draft->n_sides);
	struct draft_sum sums[MAX_SIDES] = {0};
	bool everywhere = false;

	for (size_t side = 0; side < draft->n_sides; side++) {
		if (count->sums[side].n_terms > 0 ||
		    !config_variant_applies(variant, draft->planner->plan->host,
					    draft->sides[side]))
			continue;

		const int r = pick_sum(draft, count, variant, lookups, side, &sums[side], failure);
		if (r < 0)
			return r;
		everywhere |= runs_on_every_cpu(&sums[side]);
	}

	/* A software event cannot stand in on one kind of core only. */
	const size_t gained = count_sides(sums, draft->n_sides);
	if (gained == 0 || (everywhere && gained < draft->n_sides))
		return 0;
	if (had == 0)
		describe(count, variant, lookups);
	for (size_t side = 0; side < draft->n_sides; side++)
		if (sums[side].n_terms > 0)
			count->sums[side] = sums[side];
	return 0;
}

static uint64_t hash_folded(uint64_t digest, const char *text)
{
	for (; text && *text; text++) {
		const char letter = (char)tolower((unsigned char)*text);

		digest = hash_bytes(digest, &letter, 1);
	}
	return hash_bytes(digest, "", 0);
}

static const char *mode_of(const struct config_variant *variant, const struct lookup *lookups)
{
	if (is_plain(variant) && lookups[0].resolution.user_only)
		return "_user";
	return is_plain(variant) && lookups[0].resolution.kernel_only ? "_kernel" : "";
}

/* What every variant says about the count, whether or not it applies here. */
static void note_spelling(struct draft_count *count, const struct config_variant *variant,
			  const struct lookup *lookups)
{
	const char *mode = mode_of(variant, lookups);

	if (!count->mode)
		describe(count, variant, lookups);
	count->mode = !count->mode || strcmp(count->mode, mode) == 0 ? mode : "";
	for (size_t i = 0; i < variant->n_terms; i++) {
		const struct config_term *term = &variant->terms[i];
		/* Aliases share a stem, but `name=` can give any terms any stem. */
		const char *name = term->stem ?: lookups[i].resolution.stem;

		if (term->spelling && strchr(term->spelling, '='))
			name = term->spelling;
		count->spelled = hash_folded(hash_folded(count->spelled, name), term->modifiers);
		count->spelled = hash_bytes(count->spelled, &term->weight, sizeof(term->weight));
	}
}

static int note_names(struct draft *draft, const struct config_variant *variant,
		      const struct lookup *lookups, struct failure *failure)
{
	const bool guarded = variant->when.count > 0 || draft->config->when.count > 0;

	for (size_t i = 0; i < variant->n_terms; i++) {
		const struct config_term *term = &variant->terms[i];
		struct error warning;

		if (lookups[i].resolution.raw && !guarded) {
			error_format(&warning,
				     "the raw code %s means another event on another CPU model; "
				     "add `when`",
				     term->spelling);
			if (planner_warn(draft->planner, &term->origin, warning.text) < 0)
				return -ENOMEM;
		}
		if (lookups[i].resolution.reason != REASON_UNKNOWN) {
			failure->some_known |= variant->n_terms == 1;
			continue;
		}
		if (!draft->planner->options->refuse_typos &&
		    draft->planner->n_typo_searches++ >= MOST_TYPO_HINTS)
			continue;

		struct nearest nearest = {.wanted = term->spelling};
		const int r = catalog_is_typo(draft->planner->catalog, term->spelling, &nearest);
		if (r < 0)
			return r;
		failure->some_known |= r == 0 && variant->n_terms == 1;
		if (r > 0 && !failure->unknown) {
			failure->unknown = term;
			failure->nearest = nearest;
		}
	}
	return 0;
}

static int report_typo(struct draft *draft, const struct failure *failure)
{
	const char *nearest = failure->nearest.name;
	struct error cause;

	if (!failure->unknown || failure->some_known)
		return 0;
	error_format(&cause, "unknown event \"%s\"%s%s%s", failure->unknown->spelling,
		     nearest[0] ? "; did you mean \"" : "", nearest, nearest[0] ? "\"?" : "");
	if (failure->reason == REASON_UNKNOWN && !(nearest[0] && strstr(failure->detail, nearest)))
		error_format(&cause, "%s (%s)", cause.text, failure->detail);
	if (draft->planner->options->refuse_typos)
		return config_fail(draft->planner->error, &failure->unknown->origin, "%s",
				   cause.text);
	return planner_warn(draft->planner, &failure->unknown->origin, cause.text);
}

static int visit_variant(struct draft *draft, struct draft_count *count,
			 const struct config_variant *variant, struct failure *failure)
{
	const struct host *host = draft->planner->plan->host;
	const bool applies = when_holds(host, &draft->config->when) &&
			     config_variant_applies(variant, host, NULL);
	const bool needed = applies && count_sides(count->sums, draft->n_sides) < draft->n_sides;

	/* A user's events are checked on every host. A preset's would load sources for nothing. */
	if (count->config->from_preset && count->config->as && !needed)
		return 0;

	struct lookup *lookups =
		ARENA_NEW(&draft->planner->scratch, struct lookup, variant->n_terms);
	int r = lookups ? 0 : -ENOMEM;
	for (size_t i = 0; i < variant->n_terms && r == 0; i++)
		r = look_up(draft, &variant->terms[i], &lookups[i]);
	if (r < 0)
		return r;
	note_spelling(count, variant, lookups);
	if (!needed)
		return 0;
	if (!count->config->from_preset)
		r = note_names(draft, variant, lookups, failure);
	return r < 0 ? r : try_variant(draft, count, variant, lookups, failure);
}

static int explain_absence(struct draft *draft, struct draft_count *count,
			   const struct failure *failure)
{
	struct plan *plan = draft->planner->plan;
	const char *model = plan->host->cpu.name;
	const char *label = count->planned->label;
	enum reason reason = REASON_UNSUPPORTED;
	const char *detail;

	if (failure->reason != REASON_NONE) {
		/* A preset's names are right, so an unknown one is an event that this CPU lacks. */
		if (failure->reason != REASON_UNKNOWN || !count->config->from_preset)
			reason = failure->reason;
		detail = failure->detail;
	} else if (!count->config->from_preset || !when_holds(plan->host, &draft->config->when)) {
		count->planned->ruled_out = true;
		detail = count->config->otherwise && when_holds(plan->host, &draft->config->when)
				 ? count->config->otherwise
				 : arena_printf(&plan->arena, "`when` rules %s out on %s", label,
						model);
	} else if (!draft->sides[0] && draft->config->scope != SCOPE_UNCORE) {
		reason = REASON_NO_PMU;
		detail = arena_printf(&plan->arena,
				      "%s needs a hardware PMU, and this machine shows none; in a "
				      "virtual machine, turn the virtual PMU on",
				      label);
	} else {
		detail = count->config->otherwise
				 ?: arena_printf(&plan->arena,
						 "the preset knows no events that measure %s on "
						 "%s; name them "
						 "under `counters`",
						 label, model);
	}
	draft_refuse(count, reason, detail);
	return detail ? 0 : -ENOMEM;
}

/* A sum over both kinds of core that lacks one kind would pass for the whole. */
static int explain_missing_side(struct draft *draft, struct draft_count *count)
{
	const bool partial = draft->config->scope == SCOPE_CPU || count->pmu_named;
	size_t side = 0;

	while (count->sums[side].n_terms > 0)
		side++;

	const char *detail = arena_printf(
		&draft->planner->plan->arena, "%s is not counted on the %s cores%s",
		count->planned->label, draft->sides[side],
		partial ? ""
			: ", so a sum over all cores would be too low; name one kind, as in "
			  "PMU/EVENT/, or limit `cpus` to it");
	count->planned->detail = detail;
	if (!partial)
		draft_refuse(count, REASON_UNSUPPORTED, detail);
	return detail ? 0 : -ENOMEM;
}

static int resolve_count(struct draft *draft, struct draft_count *count)
{
	const struct config_count *config = count->config;
	struct failure failure = {0};
	int r = 0;

	count->planned->label = config->as ?: config->variants[0].terms[0].spelling;
	for (size_t i = 0; i < config->n_variants && r == 0; i++)
		r = visit_variant(draft, count, &config->variants[i], &failure);
	if (r < 0)
		return r;

	const size_t n_sides = count_sides(count->sums, draft->n_sides);
	if (n_sides == 0)
		r = report_typo(draft, &failure) ?: explain_absence(draft, count, &failure);
	else if (n_sides < draft->n_sides)
		r = explain_missing_side(draft, count);
	return r < 0 ? r : draft_name_count(draft, count);
}

int draft_resolve_counts(struct draft *draft)
{
	const size_t n = draft->config->n_counts;
	struct plan_count *planned = ARENA_NEW(&draft->planner->plan->arena, struct plan_count, n);

	draft->counts = ARENA_NEW(&draft->planner->scratch, struct draft_count, n);
	if (!planned || !draft->counts)
		return -ENOMEM;
	draft->planned->counts = planned;
	draft->planned->n_counts = n;
	for (size_t i = 0; i < n; i++) {
		draft->counts[i].config = &draft->config->counts[i];
		draft->counts[i].planned = &planned[i];

		const int r = resolve_count(draft, &draft->counts[i]);
		if (r < 0)
			return r;
	}
	return 0;
}

void draft_refuse(struct draft_count *count, enum reason reason, const char *detail)
{
	memset(count->sums, 0, sizeof(count->sums));
	count->planned->reason = reason;
	count->planned->detail = detail;
}
