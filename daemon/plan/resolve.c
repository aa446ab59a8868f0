/* From a weighted sum to the events that give it on each kind of core. */
#include "daemon/plan/resolve.h"

#include <ctype.h>
#include <string.h>

#include "daemon/plan/facts.h"
#include "daemon/plan/scheduler.h"
#include "lib/cpu/capacity.h"
#include "lib/events/sources/builtin.h"

/* A term of a variant, looked up. One of the two is set. */
struct lookup {
	struct resolution resolution;
	const struct draft_count *count;
};

static int look_up(struct draft *draft, const struct config_term *term, struct lookup *ret)
{
	struct planner *planner = draft->planner;
	struct error cause;

	if (term->stem) {
		ret->count = draft_stem(draft, term->stem);
		return ret->count ? 0 : draft_refuse_stem(draft, term->stem, &term->origin);
	}

	const struct event_request request = {
		.spelling = term->spelling,
		.modifiers = term->modifiers,
		.filter = term->filter,
		.confined = draft->config->scope->place != PLACE_CPU,
	};
	const int r = catalog_resolve(planner->catalog, &request, &planner->plan->arena,
				      &ret->resolution, &cause);
	return r == -EINVAL ? config_fail(planner->error, &term->origin, "%s: %s", term->spelling,
					  cause.text)
			    : r;
}

/* A target must hold all that the PMU counts for. */
static const char *uncore_mismatch(const struct scope *scope, const struct config_term *term,
				   const struct route *route)
{
	const enum cpu_domain domain = pmu_domain(route->pmu);

	if (scope->domain >= domain && (term->in_formula || scope->targets == TARGETS_BY_DOMAIN))
		return NULL;
	if (domain == DOMAIN_CORE)
		return "counts for a whole core; put it in a group with `scope: core`";
	if (domain == DOMAIN_L3)
		return "counts for a whole L3 cache; put it in a group with `scope: l3`";
	return term->in_formula
		       ? "counts for a whole socket, so the formula holds only in scope system or "
			 "socket, or if it has no core event, in scope uncore"
		       : "counts for a whole package; put it in a group with `scope: uncore`";
}

static const char *scope_mismatch(const struct draft *draft, const struct config_term *term,
				  enum event_class class, const struct route *route)
{
	if (route->n_encodings > 0 && route->encodings[0].code.exclude_host &&
	    draft->planner->plan->config->exclude_guest)
		return "counts only guests, whom `exclude_guest` leaves out";
	if (draft->config->scope->uncore)
		return class == EVENT_CORE || class == EVENT_SOFTWARE
			       ? "is no uncore event; count it in a group of another scope"
			       : NULL;
	if (class == EVENT_UNCORE)
		return uncore_mismatch(draft->config->scope, term, route);
	if (route->n_units > 1 || (route->n_encodings > 0 && (route->encodings[0].per_package ||
							      route->encodings[0].snapshot)))
		return "counts for a whole package; put it in a group with `scope: uncore`";
	if (route->n_encodings > 0 && route->encodings[0].needs.registers == REGISTER_LDLAT)
		return "reads zero unless it is sampled; use `sample: {kind: load_latency}`";
	/* A command is counted as perf would count it, and only its total is shown. */
	if (route->n_encodings > 0 && (route->encodings[0].needs.fixed & FIXED_METRICS) &&
	    plan_is_switched(draft->config) && !draft->config->command)
		return "lags and jumps for a task or cgroup that sleeps; use the topdown preset, "
		       "which counts other events there";
	return route->n_encodings > 0 ? scheduler_mismatch(draft, &route->encodings[0].code) : NULL;
}

/* Returns 1 with the term filled in, 0 with the failure noted, or -ENOMEM. */
static int pick_event(struct draft *draft, const struct config_term *term,
		      const struct resolution *resolution, size_t core_type, struct draft_term *ret,
		      struct failure *failure)
{
	const struct route *route =
		draft_route_on_core_type(resolution, draft->core_types[core_type]);
	const char *spelling = term->spelling;
	struct route refusal;

	if (resolution->reason != REASON_NONE) {
		absence_note(failure, resolution->reason, resolution->detail);
		return 0;
	}

	const char *mismatch =
		route ? scope_mismatch(draft, term, resolution->class, route)
		      : "belongs to another kind of core than those that are online and counted";
	if (mismatch) {
		const char *detail =
			arena_printf(&draft->planner->plan->arena, "%s %s", spelling, mismatch);

		absence_note(failure, REASON_UNSUPPORTED, detail);
		return detail ? 0 : -ENOMEM;
	}
	*ret = (struct draft_term){.spelling = spelling,
				   .class = resolution->class,
				   .route = route,
				   .pinned = resolution->pinned,
				   .in_formula = term->in_formula};

	const int r = trial_route(draft, spelling, route, &ret->encoding, &refusal);
	if (r == 0 && !ret->encoding)
		absence_note(failure, refusal.reason, refusal.detail);
	return r < 0 ? r : ret->encoding != NULL;
}

static bool add_stem(struct draft_sum *sum, const struct draft_count *count, size_t core_type,
		     double weight, struct failure *failure)
{
	const struct draft_sum *own = &count->sums[core_type];

	for (size_t i = 0; i < own->n_terms; i++) {
		sum->terms[sum->n_terms] = own->terms[i];
		sum->terms[sum->n_terms++].weight *= weight;
	}
	if (own->n_terms == 0)
		absence_note(failure, count->planned->reason ?: REASON_UNSUPPORTED,
			     count->planned->detail);
	return own->n_terms > 0;
}

/* Returns 1, 0 with the failure noted, or -ENOMEM. */
static int is_within_reach(struct draft *draft, const struct draft_sum *sum,
			   struct failure *failure)
{
	struct error why;
	const int r = draft_check_reach_of_sum(draft, sum, &why);

	if (r != -ENODATA)
		return r ?: 1;

	const char *detail = arena_strdup(&draft->planner->plan->arena, why.text);
	absence_note(failure, REASON_UNSUPPORTED, detail);
	return detail ? 0 : -ENOMEM;
}

/* Leaves *ret without terms if the variant cannot be counted on that core type. */
static int pick_sum(struct draft *draft, const struct draft_count *count,
		    const struct config_variant *variant, const struct lookup *lookups,
		    size_t core_type, struct draft_sum *ret, struct failure *failure)
{
	size_t room = 0;

	for (size_t i = 0; i < variant->n_terms; i++)
		room += lookups[i].count ? lookups[i].count->sums[core_type].n_terms : 1;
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
			if (!add_stem(&sum, lookups[i].count, core_type, term->weight, failure))
				return 0;
			continue;
		}

		const int r =
			pick_event(draft, term, &lookups[i].resolution, core_type, picked, failure);
		if (r <= 0)
			return r;
		picked->weight = term->weight * (count->config->unit ? 1 : picked->encoding->scale);
		sum.n_terms++;
	}

	/* An event that a formula names is a count without a name, and that formula is checked. */
	const bool was_formula = count->config->as && variant->terms[0].in_formula;
	const int r = was_formula ? is_within_reach(draft, &sum, failure) : 1;
	if (r > 0)
		*ret = sum;
	return MIN(r, 0);
}

static bool runs_on_every_cpu(const struct draft_sum *sum)
{
	for (size_t i = 0; i < sum->n_terms; i++)
		if (sum->terms[i].class != EVENT_CORE)
			return true;
	return false;
}

static size_t count_core_types(const struct draft_sum *sums, size_t n_core_types)
{
	size_t n = 0;

	for (size_t core_type = 0; core_type < n_core_types; core_type++)
		n += sums[core_type].n_terms > 0;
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

/* Fills the core types that have no sum yet. */
static int try_variant(struct draft *draft, struct draft_count *count,
		       const struct config_variant *variant, const struct lookup *lookups,
		       struct failure *failure)
{
	const size_t had = count_core_types(count->sums, draft->n_core_types);
	struct draft_sum sums[MAX_CORE_TYPES] = {0};
	bool everywhere = false;

	for (size_t core_type = 0; core_type < draft->n_core_types; core_type++) {
		if (count->sums[core_type].n_terms > 0 ||
		    !config_variant_applies(variant, draft->planner->plan->host,
					    draft->core_types[core_type]))
			continue;

		const int r = pick_sum(draft, count, variant, lookups, core_type, &sums[core_type],
				       failure);
		if (r < 0)
			return r;
		everywhere |= runs_on_every_cpu(&sums[core_type]);
	}

	/* A software event cannot stand in on one kind of core only. */
	const size_t gained = count_core_types(sums, draft->n_core_types);
	if (gained == 0 || (everywhere && gained < draft->n_core_types))
		return 0;
	if (had == 0)
		describe(count, variant, lookups);
	for (size_t core_type = 0; core_type < draft->n_core_types; core_type++)
		if (sums[core_type].n_terms > 0)
			count->sums[core_type] = sums[core_type];
	return 0;
}

uint64_t hash_folded(uint64_t digest, const char *text)
{
	for (; text && *text; text++) {
		const char letter = (char)tolower((unsigned char)*text);

		digest = hash_bytes(digest, &letter, 1);
	}
	return hash_bytes(digest, "", 0);
}

static const char *mode_of(const struct config_variant *variant, const struct lookup *lookups)
{
	return is_plain(variant) ? lookups[0].resolution.mode : "";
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
		if (term->filter)
			count->spelled =
				hash_bytes(count->spelled, term->filter, strlen(term->filter));
		count->spelled = hash_bytes(count->spelled, &term->weight, sizeof(term->weight));
	}
}

static bool may_be_mistyped(const struct resolution *resolution)
{
	return resolution->reason == REASON_UNKNOWN ||
	       (resolution->reason == REASON_NO_PMU && resolution->pmu_named);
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
		if (!may_be_mistyped(&lookups[i].resolution))
			failure->some_known |= variant->n_terms == 1;
		else if (absence_note_unknown(draft, failure, term, variant->n_terms == 1) < 0)
			return -ENOMEM;
	}
	return 0;
}

int draft_try_sum(struct draft *draft, struct draft_count *count,
		  const struct config_variant *variant, struct failure *failure)
{
	const struct host *host = draft->planner->plan->host;
	const bool applies =
		!draft->planned->ruled_out && config_variant_applies(variant, host, NULL);
	const bool needed =
		applies && count_core_types(count->sums, draft->n_core_types) < draft->n_core_types;

	/* SMT is on while some core has two threads online. */
	if (variant->smt != SMT_EITHER && config_when_holds(host, &variant->when))
		draft->planner->plan->depends_on_online_cpus = true;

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

int draft_conclude_count(struct draft *draft, struct draft_count *count,
			 const struct failure *failure)
{
	const size_t n_core_types = count_core_types(count->sums, draft->n_core_types);

	if (n_core_types == 0)
		return absence_explain(draft, count, failure);
	return n_core_types < draft->n_core_types ? absence_explain_core_type(draft, count) : 0;
}
