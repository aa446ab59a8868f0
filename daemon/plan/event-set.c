#include "daemon/plan/event-set.h"

#include <string.h>

#include "daemon/plan/scheduler.h"
#include "lib/cpu/features.h"
#include "lib/cpu/fit.h"
#include "lib/host/capacity.h"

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

bool event_set_compatible(const struct draft_term *a, const struct draft_term *b)
{
	if (a->class != b->class)
		return false;
	if (a->class == EVENT_CORE)
		return true;
	if (a->class == EVENT_SOFTWARE)
		return strcmp(scheduler_reader(&a->encoding->code),
			      scheduler_reader(&b->encoding->code)) == 0;
	if (a->route->n_units != b->route->n_units ||
	    a->encoding->per_package != b->encoding->per_package)
		return false;
	for (size_t i = 0; i < a->route->n_units; i++)
		if (a->route->units[i]->type != b->route->units[i]->type)
			return false;
	return strcmp(a->route->pmu, b->route->pmu) == 0;
}

size_t event_set_find_member(const struct draft_part *drafted, const struct encoding *encoding)
{
	size_t i = 0;

	while (i < drafted->n_members &&
	       !event_code_equal(&drafted->members[i]->code, &encoding->code))
		i++;
	return i;
}

static bool add_member(struct draft_part *drafted, const struct encoding *encoding,
		       const char *name)
{
	const size_t last = drafted->n_members;

	if (event_set_find_member(drafted, encoding) < last)
		return true;
	if (last == PART_MAX_MEMBERS || (encoding->leads && last > 0 && drafted->members[0]->leads))
		return false;

	const size_t position = encoding->leads ? 0 : last;
	for (size_t i = last; i > position; i--) {
		drafted->members[i] = drafted->members[i - 1];
		drafted->names[i] = drafted->names[i - 1];
	}
	drafted->members[position] = encoding;
	drafted->names[position] = name;
	drafted->n_members++;
	return true;
}

/* Adds the members that one core type's inputs need. False if there is no room for them. */
static bool add_members(struct draft_part *drafted, const struct input *inputs, size_t n,
			size_t core_type)
{
	for (size_t i = 0; i < n; i++) {
		const struct draft_term *term = inputs[i].term;
		const struct encoding *companion = term->encoding->companion;

		if (inputs[i].core_type != core_type)
			continue;
		drafted->route = term->route;
		if (!add_member(drafted, term->encoding, term->spelling) ||
		    (companion && !add_member(drafted, companion, term->spelling)))
			return false;
	}
	return true;
}

/* Returns 1, 0 or -ENOMEM. Where an event cannot run even alone, a split would not help. */
static int needs_split(struct draft *draft, const struct draft_part *drafted,
		       const struct event_code *codes)
{
	const struct host *host = draft->planner->plan->host;

	/* A pinned group would meet its own running copy, and a Pentium 4 must not be disturbed. */
	if (drafted->route->n_units > 0 || draft->config->pinned || draft->planned->sample ||
	    cpu_has(&host->cpu, CPU_ESCR))
		return 0;

	int r = trial_run(draft, drafted->route, codes, drafted->n_members);
	if (r != 0)
		return MIN(r, 0);
	r = 1;
	for (size_t i = 0; i < drafted->n_members && r > 0; i++)
		r = trial_run(draft, drafted->route, &codes[i], 1);
	return r;
}

/* Returns an outlook or -ENOMEM. The tables answer first, then the kernel. */
static int judge_drafted(struct draft *draft, const struct draft_part *drafted, bool pinned)
{
	struct counter_needs needs[2 * PART_MAX_MEMBERS];
	struct event_code codes[PART_MAX_MEMBERS];
	struct pmu_capacity capacity;
	struct counter_place place;
	const size_t n = drafted->n_members;

	for (size_t i = 0; i < n; i++) {
		needs[i] = drafted->members[i]->needs;
		codes[i] = drafted->members[i]->code;
	}
	/* One event has passed its trial, and may yet get the counter that the watchdog holds. */
	if (n == 1)
		return OUTLOOK_FINE;
	fit_capacity(draft->planner->plan->host, drafted->route->pmu, &capacity);
	if (!fit_possible(&capacity, needs, n))
		return OUTLOOK_IMPOSSIBLE;

	int r = trial_group(draft, drafted->route, codes, n, &place);
	if (r != 0)
		return r < 0 ? r : OUTLOOK_IMPOSSIBLE;
	if (!fit_possible(&capacity, needs,
			  n + draft_counters_taken(draft, drafted->route->pmu, needs + n)))
		return OUTLOOK_CROWDED_OUT;
	r = pinned ? 0 : needs_split(draft, drafted, codes);
	return r < 0 ? r : r > 0 ? OUTLOOK_NEVER_RUNS : OUTLOOK_FINE;
}

static size_t count_missing(const struct event_set *event_set, const struct input *inputs, size_t n)
{
	size_t missing = 0;

	for (size_t i = 0; i < n; i++) {
		const struct draft_part *drafted = &event_set->parts[inputs[i].core_type];

		missing += event_set_find_member(drafted, inputs[i].term->encoding) ==
			   drafted->n_members;
	}
	return missing;
}

/* Returns the worst outlook of the event set's parts with the inputs added, or -ENOMEM. */
static int judge_event_set(struct draft *draft, const struct event_set *event_set,
			   const struct input *inputs, size_t n)
{
	int worst = OUTLOOK_FINE;

	for (size_t core_type = 0; core_type < event_set->n_parts && worst > OUTLOOK_IMPOSSIBLE;
	     core_type++) {
		struct draft_part grown = event_set->parts[core_type];

		if (!add_members(&grown, inputs, n, core_type))
			return OUTLOOK_IMPOSSIBLE;
		if (grown.n_members == event_set->parts[core_type].n_members ||
		    event_set->first->class == EVENT_SOFTWARE)
			continue;

		const int outlook = judge_drafted(draft, &grown, event_set->pinned);
		worst = MIN(worst, outlook);
	}
	return worst;
}

static int event_set_add(struct event_set *event_set, const struct input *inputs, size_t n)
{
	for (size_t core_type = 0; core_type < event_set->n_parts; core_type++)
		add_members(&event_set->parts[core_type], inputs, n, core_type);
	for (size_t i = 0; i < n; i++) {
		struct draft_part *drafted = &event_set->parts[inputs[i].core_type];

		if (ARRAY_RESERVE(drafted->inputs, drafted->capacity, drafted->n_inputs + 1) < 0)
			return -ENOMEM;
		drafted->inputs[drafted->n_inputs++] = inputs[i];
	}
	return 1;
}

static bool asks_for_pinning(const struct input *inputs, size_t n)
{
	for (size_t i = 0; i < n; i++)
		if (inputs[i].term->pinned && inputs[i].term->class != EVENT_SOFTWARE)
			return true;
	return false;
}

static int place_in_new(struct draft *draft, struct event_sets *event_sets,
			const struct input *inputs, size_t n, bool divisible)
{
	const size_t n_parts = inputs[0].term->class == EVENT_CORE ? draft->n_core_types : 1;
	CLEANUP(freep)
	struct event_set *event_set =
		calloc(1, sizeof(*event_set) + n_parts * sizeof(event_set->parts[0]));

	if (!event_set ||
	    ARRAY_RESERVE(event_sets->items, event_sets->capacity, event_sets->count + 1) < 0)
		return -ENOMEM;
	event_set->first = inputs[0].term;
	event_set->n_parts = n_parts;
	event_set->pinned = asks_for_pinning(inputs, n);

	const int r = judge_event_set(draft, event_set, inputs, n);
	if (r <= OUTLOOK_IMPOSSIBLE || (divisible && r != OUTLOOK_FINE))
		return MIN(r, 0);
	event_set->never_runs = r == OUTLOOK_NEVER_RUNS;
	event_set->starves = r != OUTLOOK_FINE;
	event_sets->items[event_sets->count] = STEAL(event_set);
	return event_set_add(event_sets->items[event_sets->count++], inputs, n);
}

/*
 * Beside such an event, a busy sibling thread can leave a single counter for good. So it shares its
 * part only with what a formula ties to it.
 */
static bool must_stay_small(const struct event_set *event_set, const struct input *inputs, size_t n)
{
	bool halves = false;

	for (size_t i = 0; i < event_set->parts[0].n_members; i++)
		halves |= event_set->parts[0].members[i]->needs.halves_counters;
	for (size_t i = 0; i < n; i++)
		halves |= inputs[i].term->encoding->needs.halves_counters;
	return halves;
}

int event_sets_place(struct draft *draft, struct event_sets *event_sets, const struct input *inputs,
		     size_t n, bool divisible)
{
	struct event_set *best = NULL;
	size_t fewest = SIZE_MAX;
	const bool pinned = asks_for_pinning(inputs, n);

	for (size_t i = 0; i < event_sets->count && fewest > 0; i++) {
		struct event_set *event_set = event_sets->items[i];

		if (event_set->starves || !event_set_compatible(event_set->first, inputs[0].term))
			continue;

		const size_t missing = count_missing(event_set, inputs, n);
		/* A pinned part takes no counter from the others beyond what was asked for. */
		if (event_set->pinned != pinned && (pinned || missing > 0))
			continue;
		/* Only the newest are tried for room, or thousands of events would take minutes. */
		if (missing >= fewest || (missing == n && event_sets->count - i > OPEN_BUNDLES) ||
		    (missing > 0 && must_stay_small(event_set, inputs, n)))
			continue;

		const int r = judge_event_set(draft, event_set, inputs, n);
		if (r < 0)
			return r;
		if (r == OUTLOOK_FINE) {
			best = event_set;
			fewest = missing;
		}
	}
	return best ? event_set_add(best, inputs, n)
		    : place_in_new(draft, event_sets, inputs, n, divisible);
}

void event_sets_release(struct event_sets *event_sets)
{
	for (size_t i = 0; i < event_sets->count; i++) {
		for (size_t core_type = 0; core_type < event_sets->items[i]->n_parts; core_type++)
			free(event_sets->items[i]->parts[core_type].inputs);
		free(event_sets->items[i]);
	}
	free(event_sets->items);
}
