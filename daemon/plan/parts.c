/* Turns the fitted bundles into the parts of the plan. */
#include "daemon/plan/bundle.h"

/* Within a slot, what subtracts comes first: a total never takes back what it has shown. */
static int compare_feeds(const void *left, const void *right)
{
	const struct plan_feed *a = left;
	const struct plan_feed *b = right;

	if (a->slot != b->slot)
		return a->slot < b->slot ? -1 : 1;
	if (a->weight != b->weight)
		return a->weight < b->weight ? -1 : 1;
	return (a->member > b->member) - (a->member < b->member);
}

static struct plan_feed make_feed(const struct draft *draft, const struct bundle_lane *lane,
				  const struct want *want)
{
	const bool nanoseconds = want->slot < draft->planned->n_counts &&
				 draft->planned->counts[want->slot].family.nanoseconds;
	const double seconds_per_nanosecond = 1e-9;

	return (struct plan_feed){
		.member = (uint32_t)bundle_find_member(lane, want->term->encoding),
		.slot = want->slot,
		.weight = want->term->weight / (nanoseconds ? seconds_per_nanosecond : 1),
		.level = want->term->encoding->snapshot,
	};
}

/*
 * A cgroup's part gets a clock, as Linux cannot be asked how long it was on the PMU. Some kernels
 * keep that from BPF programs, and others credit a cgroup's running time to the wrong group.
 */
static int write_part(struct draft *draft, const struct bundle *bundle,
		      const struct bundle_lane *lane, struct plan_part *part)
{
	struct arena *arena = &draft->planner->plan->arena;
	const enum event_class class = bundle->first->class;
	const bool has_clock = class == EVENT_CORE && draft->config->scope->place == PLACE_CGROUP;
	const size_t n = lane->n_members + has_clock;
	struct event_code *codes = ARENA_NEW(arena, struct event_code, n);
	struct counter_needs *needs = ARENA_NEW(arena, struct counter_needs, n);
	const char **names = ARENA_NEW(arena, const char *, n);
	struct plan_feed *feeds = ARENA_NEW(arena, struct plan_feed, lane->n_wants);

	*part = (struct plan_part){
		.class = class,
		.pmu = class == EVENT_SOFTWARE ? "software" : lane->route->pmu,
		.units = lane->route->units,
		.n_units = lane->route->n_units,
		.per_package = bundle->first->encoding->per_package,
		.codes = codes,
		.names = names,
		.needs = needs,
		.n_members = n,
		.has_clock = has_clock,
		.feeds = feeds,
		.n_feeds = lane->n_wants,
		.coverage = !bundle->never_runs,
	};
	if (!codes || !needs || !names || !feeds)
		return -ENOMEM;
	for (size_t i = 0; i < lane->n_members; i++) {
		codes[i] = lane->members[i]->code;
		needs[i] = lane->members[i]->needs;
		names[i] = lane->names[i];
	}
	if (has_clock) {
		codes[n - 1] = (struct event_code){.type = PERF_TYPE_SOFTWARE,
						   .config = PERF_COUNT_SW_CPU_CLOCK};
		names[n - 1] = "cpu-clock";
	}
	codes[0].pinned = draft->config->pinned && (class == EVENT_CORE || class == EVENT_UNCORE);
	part_avoid_errata(draft->planner->plan->host, part, codes);
	for (size_t i = 0; i < lane->n_wants; i++)
		feeds[i] = make_feed(draft, lane, &lane->wants[i]);
	qsort(feeds, lane->n_wants, sizeof(*feeds), compare_feeds);
	return 0;
}

static int write_uses(struct draft *draft, const struct bundle_lane *lane, size_t part)
{
	for (size_t i = 0; i < lane->n_wants; i++) {
		const struct draft_term *term = lane->wants[i].term;

		if (lane->wants[i].slot >= draft->planned->n_counts)
			continue;

		struct draft_count *count = &draft->counts[lane->wants[i].slot];
		size_t room = 0;
		for (size_t side = 0; side < draft->n_sides; side++)
			room += count->sums[side].n_terms;
		if (!count->uses)
			count->uses =
				ARENA_NEW(&draft->planner->plan->arena, struct plan_use, room);
		if (!count->uses)
			return -ENOMEM;
		count->planned->uses = count->uses;
		count->uses[count->planned->n_uses++] = (struct plan_use){
			.spelling = term->spelling,
			.pmu = term->route->pmu,
			.encoding = term->encoding,
			.weight = term->weight,
			.part = part,
		};
	}
	return 0;
}

/*
 * A task's enabled time also grows on the other kind of core. Only a counter there can tell that
 * time from time lost to multiplexing, so a side with nothing to count gets cycles.
 */
static int add_witness(struct draft *draft, struct bundle *bundle, size_t side)
{
	struct planner *planner = draft->planner;
	struct bundle_lane *lane = &bundle->lanes[side];
	const struct event_request request = {
		.spelling = bundle->first->encoding->code.exclude_kernel ? "cycles:u" : "cycles",
	};
	struct resolution cycles;
	int r = catalog_resolve(planner->catalog, &request, &planner->plan->arena, &cycles,
				planner->error);

	lane->route = r == 0 ? draft_route_on_side(&cycles, draft->sides[side]) : NULL;
	if (!lane->route)
		return r;

	struct route refusal;
	lane->names[0] = request.spelling;
	r = trial_route(draft, request.spelling, lane->route, &lane->members[0], &refusal);
	lane->n_members = lane->members[0] != NULL;
	return r;
}

static bool feeds_anything(const struct bundle *bundle)
{
	for (size_t side = 0; side < bundle->n_lanes; side++)
		if (bundle->lanes[side].n_wants > 0)
			return true;
	return false;
}

static int write_bundle(struct draft *draft, struct bundle *bundle, struct plan_part *parts)
{
	size_t *n_parts = &draft->planned->n_parts;
	const size_t first = *n_parts;

	for (size_t side = 0; side < bundle->n_lanes; side++) {
		const struct bundle_lane *lane = &bundle->lanes[side];
		int r = 0;

		if (lane->n_members == 0 && plan_follows_tasks(draft->config))
			r = add_witness(draft, bundle, side);
		if (r == 0 && lane->n_members > 0) {
			r = write_part(draft, bundle, lane, &parts[*n_parts])
				    ?: write_uses(draft, lane, *n_parts);
			++*n_parts;
		}
		if (r < 0)
			return r;
	}
	for (size_t i = first; i < *n_parts; i++) {
		parts[i].first_twin = first;
		parts[i].n_twins = *n_parts - first;
	}
	return 0;
}

/* Any part and its twins will do, as their leaders only say which kind of core each is for. */
static int note_core_kinds(struct draft *draft)
{
	struct plan_group *group = draft->planned;

	for (size_t i = 0; i < group->n_parts; i++)
		group->has_task_clock |= group->parts[i].codes[0].pinned;
	for (const struct plan_part *part = group->parts; part < group->parts + group->n_parts;
	     part++) {
		if (part->class != EVENT_CORE || part->n_twins < draft->n_sides ||
		    part->n_twins == 1)
			continue;

		struct event_code *codes =
			ARENA_NEW(&draft->planner->plan->arena, struct event_code, part->n_twins);
		for (size_t i = 0; codes && i < part->n_twins; i++)
			codes[i] = part[i].codes[0];
		group->core_kinds = codes;
		group->n_core_kinds = part->n_twins;
		return codes ? 0 : -ENOMEM;
	}
	return 0;
}

int bundles_to_parts(struct draft *draft, struct bundles *bundles)
{
	struct plan_part *parts = ARENA_NEW(&draft->planner->plan->arena, struct plan_part,
					    bundles->count * draft->n_sides);
	int r = parts ? 0 : -ENOMEM;

	draft->planned->parts = parts;
	for (size_t i = 0; i < bundles->count && r == 0; i++)
		if (feeds_anything(bundles->items[i]))
			r = write_bundle(draft, bundles->items[i], parts);
	draft->parts = parts;
	return r == 0 && plan_follows_tasks(draft->config) ? note_core_kinds(draft) : r;
}
