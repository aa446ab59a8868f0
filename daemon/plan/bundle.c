#include "daemon/plan/bundle.h"

#include <string.h>

#include "lib/events/fit.h"
#include "lib/host/model.h"

enum {
	OPEN_BUNDLES = 16,
};

/* What becomes of a kernel group, from worst to best. */
enum outlook {
	OUTLOOK_IMPOSSIBLE,
	OUTLOOK_NEVER_RUNS,  /* as the kernel showed, though each of its events runs alone */
	OUTLOOK_CROWDED_OUT, /* by other groups of the config */
	OUTLOOK_FINE,
};

bool bundle_compatible(const struct draft_term *a, const struct draft_term *b)
{
	if (a->class != b->class)
		return false;
	if (a->class == EVENT_CORE || a->class == EVENT_SOFTWARE)
		return true;
	if (a->route->n_units != b->route->n_units ||
	    a->encoding->per_package != b->encoding->per_package)
		return false;
	for (size_t i = 0; i < a->route->n_units; i++)
		if (a->route->units[i]->type != b->route->units[i]->type)
			return false;
	return strcmp(a->route->pmu, b->route->pmu) == 0;
}

size_t bundle_find_member(const struct bundle_lane *lane, const struct encoding *encoding)
{
	size_t i = 0;

	while (i < lane->n_members && !event_code_equal(&lane->members[i]->code, &encoding->code))
		i++;
	return i;
}

static bool add_member(struct bundle_lane *lane, const struct encoding *encoding, const char *name)
{
	const size_t last = lane->n_members;

	if (bundle_find_member(lane, encoding) < last)
		return true;
	if (last == PART_MAX_MEMBERS || (encoding->leads && last > 0 && lane->members[0]->leads))
		return false;

	const size_t position = encoding->leads ? 0 : last;
	for (size_t i = last; i > position; i--) {
		lane->members[i] = lane->members[i - 1];
		lane->names[i] = lane->names[i - 1];
	}
	lane->members[position] = encoding;
	lane->names[position] = name;
	lane->n_members++;
	return true;
}

/* Adds the members that one side's wants need. False if there is no room for them. */
static bool add_members(struct bundle_lane *lane, const struct want *wants, size_t n, size_t side)
{
	for (size_t i = 0; i < n; i++) {
		const struct draft_term *term = wants[i].term;
		const struct encoding *companion = term->encoding->companion;

		if (wants[i].side != side)
			continue;
		lane->route = term->route;
		if (!add_member(lane, term->encoding, term->spelling) ||
		    (companion && !add_member(lane, companion, term->spelling)))
			return false;
	}
	return true;
}

/* Returns 1, 0 or -ENOMEM. Where an event cannot run even alone, a split would not help. */
static int needs_split(struct draft *draft, const struct bundle_lane *lane,
		       const struct event_code *codes)
{
	const struct host *host = draft->planner->plan->host;

	/* A pinned group would meet its own running copy, and a Pentium 4 must not be disturbed. */
	if (lane->route->n_units > 0 || draft->config->pinned || draft->planned->sample ||
	    cpu_design(&host->cpu) == DESIGN_NETBURST)
		return 0;

	int r = trial_run(draft, lane->route, codes, lane->n_members);
	if (r != 0)
		return MIN(r, 0);
	r = 1;
	for (size_t i = 0; i < lane->n_members && r > 0; i++)
		r = trial_run(draft, lane->route, &codes[i], 1);
	return r;
}

/* Returns an outlook or -ENOMEM. The tables answer first, then the kernel. */
static int judge_lane(struct draft *draft, const struct bundle_lane *lane)
{
	struct counter_needs needs[2 * PART_MAX_MEMBERS];
	struct event_code codes[PART_MAX_MEMBERS];
	struct pmu_capacity capacity;
	struct counter_place place;
	const size_t n = lane->n_members;

	for (size_t i = 0; i < n; i++) {
		needs[i] = lane->members[i]->needs;
		codes[i] = lane->members[i]->code;
	}
	/* One event has passed its trial, and may yet get the counter that the watchdog holds. */
	if (n == 1)
		return OUTLOOK_FINE;
	fit_capacity(draft->planner->plan->host, lane->route->pmu, &capacity);
	if (!fit_possible(&capacity, needs, n))
		return OUTLOOK_IMPOSSIBLE;

	int r = trial_group(draft, lane->route, codes, n, &place);
	if (r != 0)
		return r < 0 ? r : OUTLOOK_IMPOSSIBLE;
	if (!fit_possible(&capacity, needs,
			  n + draft_counters_taken(draft, lane->route->pmu, needs + n)))
		return OUTLOOK_CROWDED_OUT;
	r = needs_split(draft, lane, codes);
	return r < 0 ? r : r > 0 ? OUTLOOK_NEVER_RUNS : OUTLOOK_FINE;
}

static size_t count_missing(const struct bundle *bundle, const struct want *wants, size_t n)
{
	size_t missing = 0;

	for (size_t i = 0; i < n; i++) {
		const struct bundle_lane *lane = &bundle->lanes[wants[i].side];

		missing += bundle_find_member(lane, wants[i].term->encoding) == lane->n_members;
	}
	return missing;
}

/* Returns the worst outlook of the bundle's lanes with the wants added, or -ENOMEM. */
static int judge_bundle(struct draft *draft, const struct bundle *bundle, const struct want *wants,
			size_t n)
{
	int worst = OUTLOOK_FINE;

	for (size_t side = 0; side < bundle->n_lanes && worst > OUTLOOK_IMPOSSIBLE; side++) {
		struct bundle_lane grown = bundle->lanes[side];

		if (!add_members(&grown, wants, n, side))
			return OUTLOOK_IMPOSSIBLE;
		if (grown.n_members == bundle->lanes[side].n_members ||
		    bundle->first->class == EVENT_SOFTWARE)
			continue;

		const int outlook = judge_lane(draft, &grown);
		worst = MIN(worst, outlook);
	}
	return worst;
}

static int bundle_add(struct bundle *bundle, const struct want *wants, size_t n)
{
	for (size_t side = 0; side < bundle->n_lanes; side++)
		add_members(&bundle->lanes[side], wants, n, side);
	for (size_t i = 0; i < n; i++) {
		struct bundle_lane *lane = &bundle->lanes[wants[i].side];

		if (ARRAY_RESERVE(lane->wants, lane->capacity, lane->n_wants + 1) < 0)
			return -ENOMEM;
		lane->wants[lane->n_wants++] = wants[i];
	}
	return 1;
}

static int place_in_new(struct draft *draft, struct bundles *bundles, const struct want *wants,
			size_t n, bool divisible)
{
	const size_t n_lanes = wants[0].term->class == EVENT_CORE ? draft->n_sides : 1;
	CLEANUP(freep)
	struct bundle *bundle = calloc(1, sizeof(*bundle) + n_lanes * sizeof(bundle->lanes[0]));

	if (!bundle || ARRAY_RESERVE(bundles->items, bundles->capacity, bundles->count + 1) < 0)
		return -ENOMEM;
	bundle->first = wants[0].term;
	bundle->n_lanes = n_lanes;

	const int r = judge_bundle(draft, bundle, wants, n);
	if (r <= OUTLOOK_IMPOSSIBLE || (divisible && r != OUTLOOK_FINE))
		return MIN(r, 0);
	bundle->never_runs = r == OUTLOOK_NEVER_RUNS;
	bundle->starves = r != OUTLOOK_FINE;
	bundles->items[bundles->count] = STEAL(bundle);
	return bundle_add(bundles->items[bundles->count++], wants, n);
}

/*
 * Beside such an event, a busy sibling thread can leave a single counter for good. So it shares its
 * part only with what a formula ties to it.
 */
static bool must_stay_small(const struct bundle *bundle, const struct want *wants, size_t n)
{
	bool halves = false;

	for (size_t i = 0; i < bundle->lanes[0].n_members; i++)
		halves |= bundle->lanes[0].members[i]->needs.halves_counters;
	for (size_t i = 0; i < n; i++)
		halves |= wants[i].term->encoding->needs.halves_counters;
	return halves;
}

int bundles_place(struct draft *draft, struct bundles *bundles, const struct want *wants, size_t n,
		  bool divisible)
{
	struct bundle *best = NULL;
	size_t fewest = SIZE_MAX;

	for (size_t i = 0; i < bundles->count && fewest > 0; i++) {
		struct bundle *bundle = bundles->items[i];

		if (bundle->starves || !bundle_compatible(bundle->first, wants[0].term))
			continue;

		const size_t missing = count_missing(bundle, wants, n);
		/* Only the newest are tried for room, or thousands of events would take minutes. */
		if (missing >= fewest || (missing == n && bundles->count - i > OPEN_BUNDLES) ||
		    (missing > 0 && must_stay_small(bundle, wants, n)))
			continue;

		const int r = judge_bundle(draft, bundle, wants, n);
		if (r < 0)
			return r;
		if (r == OUTLOOK_FINE) {
			best = bundle;
			fewest = missing;
		}
	}
	return best ? bundle_add(best, wants, n)
		    : place_in_new(draft, bundles, wants, n, divisible);
}

void bundles_release(struct bundles *bundles)
{
	for (size_t i = 0; i < bundles->count; i++) {
		for (size_t side = 0; side < bundles->items[i]->n_lanes; side++)
			free(bundles->items[i]->lanes[side].wants);
		free(bundles->items[i]);
	}
	free(bundles->items);
}
