/* Turns the fitted event sets into the parts of the plan. */
#include "daemon/plan/event-set.h"
#include "daemon/plan/scheduler.h"

/* Within a slot, what subtracts comes first: a total never takes back what it has shown. */
static int compare_feeds(const void *left, const void *right)
{
	const struct plan_addend *a = left;
	const struct plan_addend *b = right;

	if (a->slot != b->slot)
		return a->slot < b->slot ? -1 : 1;
	if (a->weight != b->weight)
		return a->weight < b->weight ? -1 : 1;
	return (a->member > b->member) - (a->member < b->member);
}

static struct plan_addend make_addend(const struct draft *draft, const struct draft_part *drafted,
				      const struct input *input)
{
	const bool nanoseconds = input->slot < draft->planned->n_counts &&
				 draft->planned->counts[input->slot].family.nanoseconds;
	const double seconds_per_nanosecond = 1e-9;

	return (struct plan_addend){
		.member = (uint32_t)event_set_find_member(drafted, input->term->encoding),
		.slot = input->slot,
		.weight = input->term->weight / (nanoseconds ? seconds_per_nanosecond : 1),
		.level = input->term->encoding->snapshot,
	};
}

/*
 * A part for BPF or for a cgroup gets a clock, as Linux cannot be asked how long it was on the PMU.
 * Some kernels keep that from BPF programs, and others credit a cgroup's running time to the wrong
 * group.
 */
static int write_part(struct draft *draft, const struct event_set *event_set,
		      const struct draft_part *drafted, struct plan_part *part)
{
	struct arena *arena = &draft->planner->plan->arena;
	const enum event_class class = event_set->first->class;
	const bool has_clock = class == EVENT_CORE && draft->config->scope->place != PLACE_CPU &&
			       !plan_follows_tasks(draft->config);
	const size_t n = drafted->n_members + has_clock;
	struct event_code *codes = ARENA_NEW(arena, struct event_code, n);
	struct counter_needs *needs = ARENA_NEW(arena, struct counter_needs, n);
	const char **names = ARENA_NEW(arena, const char *, n);
	struct plan_addend *addends = ARENA_NEW(arena, struct plan_addend, drafted->n_inputs);

	*part = (struct plan_part){
		.class = class,
		.pmu = class == EVENT_SOFTWARE ? scheduler_reader(&drafted->members[0]->code)
					       : drafted->route->pmu,
		.from_file = scheduler_is_read_from_file(draft, &drafted->members[0]->code),
		.units = drafted->route->units,
		.n_units = drafted->route->n_units,
		.per_package = event_set->first->encoding->per_package,
		.codes = codes,
		.names = names,
		.needs = needs,
		.n_members = n,
		.has_clock = has_clock,
		.addends = addends,
		.n_addends = drafted->n_inputs,
		.coverage = !event_set->never_runs,
	};
	if (!codes || !needs || !names || !addends)
		return -ENOMEM;
	for (size_t i = 0; i < drafted->n_members; i++) {
		codes[i] = drafted->members[i]->code;
		needs[i] = drafted->members[i]->needs;
		names[i] = drafted->names[i];
	}
	if (has_clock) {
		codes[n - 1] = (struct event_code){.type = PERF_TYPE_SOFTWARE,
						   .config = PERF_COUNT_SW_CPU_CLOCK};
		names[n - 1] = "cpu-clock";
	}
	codes[0].pinned = (draft->config->pinned || event_set->pinned) &&
			  (class == EVENT_CORE || class == EVENT_UNCORE);
	part_avoid_errata(draft->planner->plan->host, part, codes);
	for (size_t i = 0; i < drafted->n_inputs; i++)
		addends[i] = make_addend(draft, drafted, &drafted->inputs[i]);
	qsort(addends, drafted->n_inputs, sizeof(*addends), compare_feeds);
	return 0;
}

static int write_uses(struct draft *draft, const struct draft_part *drafted, size_t part)
{
	for (size_t i = 0; i < drafted->n_inputs; i++) {
		const struct draft_term *term = drafted->inputs[i].term;

		if (drafted->inputs[i].slot >= draft->planned->n_counts)
			continue;

		struct draft_count *count = &draft->counts[drafted->inputs[i].slot];
		size_t room = 0;
		for (size_t core_type = 0; core_type < draft->n_core_types; core_type++)
			room += count->sums[core_type].n_terms;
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
 * time from time lost to multiplexing, so a core type with nothing to count gets cycles.
 */
static int add_witness(struct draft *draft, struct event_set *event_set, size_t core_type)
{
	struct planner *planner = draft->planner;
	struct draft_part *drafted = &event_set->parts[core_type];
	const struct event_request request = {
		.spelling = event_set->first->encoding->code.exclude_kernel ? "cycles:u" : "cycles",
	};
	struct resolution cycles;
	int r = catalog_resolve(planner->catalog, &request, &planner->plan->arena, &cycles,
				planner->error);

	drafted->route =
		r == 0 ? draft_route_on_core_type(&cycles, draft->core_types[core_type]) : NULL;
	if (!drafted->route)
		return r;

	struct route refusal;
	drafted->names[0] = request.spelling;
	r = trial_route(draft, request.spelling, drafted->route, &drafted->members[0], &refusal);
	drafted->n_members = drafted->members[0] != NULL;
	return r;
}

static bool is_used(const struct event_set *event_set)
{
	for (size_t core_type = 0; core_type < event_set->n_parts; core_type++)
		if (event_set->parts[core_type].n_inputs > 0)
			return true;
	return false;
}

static int write_event_set(struct draft *draft, struct event_set *event_set,
			   struct plan_part *parts)
{
	size_t *n_parts = &draft->planned->n_parts;
	const size_t first = *n_parts;

	for (size_t core_type = 0; core_type < event_set->n_parts; core_type++) {
		const struct draft_part *drafted = &event_set->parts[core_type];
		int r = 0;

		if (drafted->n_members == 0 && plan_follows_tasks(draft->config))
			r = add_witness(draft, event_set, core_type);
		if (r == 0 && drafted->n_members > 0) {
			r = write_part(draft, event_set, drafted, &parts[*n_parts])
				    ?: write_uses(draft, drafted, *n_parts);
			++*n_parts;
		}
		if (r < 0)
			return r;
	}
	for (size_t i = first; i < *n_parts; i++) {
		parts[i].first_of_set = first;
		parts[i].n_core_types = *n_parts - first;
	}
	return 0;
}

/* Any event set that has every core type will do: its leaders only name the types. */
static int note_task_timers(struct draft *draft)
{
	struct plan_group *group = draft->planned;

	for (size_t i = 0; i < group->n_parts; i++)
		group->has_task_clock |= group->parts[i].codes[0].pinned;
	for (const struct plan_part *part = group->parts; part < group->parts + group->n_parts;
	     part++) {
		if (part->class != EVENT_CORE || part->n_core_types < draft->n_core_types ||
		    part->n_core_types == 1)
			continue;

		struct event_code *codes = ARENA_NEW(&draft->planner->plan->arena,
						     struct event_code, part->n_core_types);
		for (size_t i = 0; codes && i < part->n_core_types; i++)
			codes[i] = part[i].codes[0];
		group->core_type_events = codes;
		group->n_core_type_events = part->n_core_types;
		return codes ? 0 : -ENOMEM;
	}
	return 0;
}

int event_sets_to_parts(struct draft *draft, struct event_sets *event_sets)
{
	struct plan_part *parts = ARENA_NEW(&draft->planner->plan->arena, struct plan_part,
					    event_sets->count * draft->n_core_types);
	int r = parts ? 0 : -ENOMEM;

	draft->planned->parts = parts;
	for (size_t i = 0; i < event_sets->count && r == 0; i++)
		if (is_used(event_sets->items[i]))
			r = write_event_set(draft, event_sets->items[i], parts);
	draft->parts = parts;
	return r == 0 && plan_follows_tasks(draft->config) ? note_task_timers(draft) : r;
}
