/* Plans a `sample` group: one sampled event on each kind of core, and the series of its records. */
#include "lib/count/sample.h"
#include "daemon/plan/draft.h"
#include "lib/cpu/features.h"

static const double latency_bounds[] = {8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096};

static const struct {
	const char *label;
	const char *event;
	const char *stem;
	enum family_type type;
	const char *help;
	const char *lack;
	/* Both rings fit in the 516 KiB a CPU that any user may lock. */
	size_t ring_size;
	size_t n_series;
} kinds[] = {
	[SAMPLE_LOAD_LATENCY] =
		{"load_latency", "mem-loads", "load_latency_cycles", FAMILY_HISTOGRAM,
		 "Latency of the sampled loads that were slower than the threshold.",
		 "load_latency needs PEBS with load latency, which Intel CPUs have from "
		 "Nehalem on and most hypervisors hide; leave it out with `when`",
		 (size_t)128 * 1024, N_LOAD_SOURCES *(ARRAY_SIZE(latency_bounds) + 3)},
	[SAMPLE_BRANCHES] = {"branches", "branches", "branch_samples", FAMILY_COUNTER,
			     "Taken branches found in the sampled branch records.",
			     "this CPU has no event for branches; leave the group out with `when`",
			     (size_t)256 * 1024, (size_t)N_BRANCH_KINDS *N_BRANCH_OUTCOMES},
};

static int resolve(struct draft *draft, const char *event, struct resolution *ret)
{
	const struct config_sample *sample = &draft->config->sample;
	const char *mode = sample->user ? "u=1" : "k=1";
	const struct event_request request = {
		.spelling = event,
		.modifiers = sample->user && sample->kernel ? NULL : mode,
	};

	return catalog_resolve(draft->planner->catalog, &request, &draft->planner->plan->arena, ret,
			       draft->planner->error);
}

static void ask_for_samples(const struct config_sample *sample, struct encoding *encoding)
{
	struct event_code *code = &encoding->code;

	code->sample_period = sample->period;
	if (sample->kind == SAMPLE_LOAD_LATENCY) {
		code->sample_type = LOAD_SAMPLE_TYPE;
		code->config1 = sample->threshold;
		/* 2 would take over the branch records on Nehalem, and no address is wanted. */
		code->precise_ip = 1;
		return;
	}
	code->sample_type = BRANCH_SAMPLE_TYPE;
	code->branch_filter = sample->branch_filter | PERF_SAMPLE_BRANCH_TYPE_SAVE |
			      (sample->user ? PERF_SAMPLE_BRANCH_USER : 0) |
			      (sample->kernel ? PERF_SAMPLE_BRANCH_KERNEL : 0);
}

/* From Sapphire Rapids on, the source of a load is only right with this event as the leader. */
static int find_leader(struct draft *draft, size_t core_type, const struct encoding **ret)
{
	const struct host *host = draft->planner->plan->host;
	struct resolution auxiliary;

	*ret = NULL;
	if (draft->config->sample.kind != SAMPLE_LOAD_LATENCY || host->cpu.counters.version < 5)
		return 0;

	const int r = resolve(draft, "mem-loads-aux", &auxiliary);
	const struct route *route =
		r == 0 ? draft_route_on_core_type(&auxiliary, draft->core_types[core_type]) : NULL;
	if (!route || route->n_encodings == 0)
		return r;

	struct encoding *leader =
		arena_copy(&draft->planner->plan->arena, route->encodings, 1, sizeof(*leader));
	if (!leader)
		return -ENOMEM;
	leader->leads = true;
	*ret = leader;
	return 0;
}

/* Tries the event's encodings as sampled events. If the kernel takes none, the count says why. */
static int pick_core_type(struct draft *draft, const struct resolution *resolution,
			  size_t core_type)
{
	const struct config_sample *sample = &draft->config->sample;
	const struct route *counting =
		draft_route_on_core_type(resolution, draft->core_types[core_type]);
	struct arena *arena = &draft->planner->plan->arena;
	struct draft_count *count = draft->counts;
	const struct encoding *leader;
	struct route refusal;

	if (!counting || counting->n_encodings == 0) {
		draft_refuse(count, REASON_UNSUPPORTED, kinds[sample->kind].lack);
		return 0;
	}

	struct route *route = arena_copy(arena, counting, 1, sizeof(*route));
	struct encoding *encodings =
		arena_copy(arena, counting->encodings, counting->n_encodings, sizeof(*encodings));
	struct draft_term *term = ARENA_NEW(&draft->planner->scratch, struct draft_term, 1);
	int r = route && encodings && term ? find_leader(draft, core_type, &leader) : -ENOMEM;
	if (r < 0)
		return r;
	for (size_t i = 0; i < route->n_encodings; i++) {
		ask_for_samples(sample, &encodings[i]);
		encodings[i].companion = leader;
	}
	route->encodings = encodings;
	*term = (struct draft_term){.spelling = count->planned->label,
				    .class = EVENT_CORE,
				    .route = route,
				    .weight = 1};
	r = trial_route(draft, term->spelling, route, &term->encoding, &refusal);
	if (term->encoding)
		count->sums[core_type] = (struct draft_sum){term, 1};
	else if (r == 0)
		draft_refuse(count, refusal.reason, refusal.detail);
	return r;
}

/* Intel's oldest drivers open such an event all the same. Any other is asked, if it can be. */
static bool lacks_branch_records(const struct host *host)
{
	return !cpu_has(&host->cpu, CPU_BRANCH_RECORDS) &&
	       (host->described || cpu_has(&host->cpu, CPU_BEFORE_ARCHITECTURAL));
}

static int pick_event(struct draft *draft)
{
	const struct config_sample *sample = &draft->config->sample;
	const struct plan_count *planned = draft->counts->planned;
	struct resolution resolution;

	/* Without a PMU every name is unknown, so a name that all CPUs have gives the reason. */
	int r = resolve(draft, draft->core_types[0] ? kinds[sample->kind].event : "cycles",
			&resolution);
	if (r == 0 && resolution.reason == REASON_NO_PMU)
		draft_refuse(draft->counts, resolution.reason, resolution.detail);
	else if (sample->kind == SAMPLE_BRANCHES &&
		 lacks_branch_records(draft->planner->plan->host))
		draft_refuse(
			draft->counts, REASON_UNSUPPORTED,
			"Linux has no branch records for this CPU: they need Intel's Core 2 or "
			"AMD's Zen 4, or later; leave the group out with `when`");
	for (size_t core_type = 0;
	     core_type < draft->n_core_types && r == 0 && planned->reason == REASON_NONE;
	     core_type++)
		r = pick_core_type(draft, &resolution, core_type);
	return r;
}

/* Their series carry no group label, and samples of two periods cannot be told apart. */
static int check_alone(const struct draft *draft)
{
	const struct config_group *ours = draft->config;
	const struct plan *plan = draft->planner->plan;

	for (const struct config_group *other = plan->config->groups; other < ours; other++) {
		if (other->sample.kind != ours->sample.kind || other->scope != ours->scope ||
		    plan->groups[other - plan->config->groups].ruled_out)
			continue;
		if (ours->scope->targets == TARGETS_BY_CPU && ours->cpus && other->cpus &&
		    !cpuset_overlaps(ours->cpus, other->cpus))
			continue;
		return config_fail(
			draft->planner->error, &ours->sample.origin,
			"group \"%s\" already samples %s in this scope, and both would fill "
			"one series; keep one of them",
			other->name, kinds[ours->sample.kind].label);
	}
	return 0;
}

static int name_series(struct draft *draft, struct plan_sample *ret)
{
	const int kind = (int)draft->config->sample.kind;
	struct plan_count *planned = draft->counts->planned;
	const int r = draft_family(draft, kinds[kind].stem, NULL, kinds[kind].type,
				   kinds[kind].help, &planned->family);

	planned->label = kinds[kind].label;
	planned->stem = kinds[kind].stem;
	if (kinds[kind].type == FAMILY_HISTOGRAM) {
		planned->family.bounds = latency_bounds;
		planned->family.n_bounds = ARRAY_SIZE(latency_bounds);
	}
	ret->ring_size = kinds[kind].ring_size;
	ret->n_series = kinds[kind].n_series + 2;
	return r ?: draft_family(draft, "samples_lost", NULL, FAMILY_COUNTER,
				 "Samples that were taken but could not be delivered.", &ret->lost)
		 ?: draft_family(draft, "sample_throttles", NULL, FAMILY_COUNTER,
				 "Times that the kernel paused sampling because it took too long.",
				 &ret->throttles);
}

int draft_resolve_sample(struct draft *draft)
{
	struct plan *plan = draft->planner->plan;
	struct plan_count *planned = ARENA_NEW(&plan->arena, struct plan_count, 1);
	struct plan_sample *sample = ARENA_NEW(&plan->arena, struct plan_sample, 1);

	draft->counts = ARENA_NEW(&draft->planner->scratch, struct draft_count, 1);
	if (!planned || !sample || !draft->counts)
		return -ENOMEM;
	draft->counts->planned = planned;
	draft->planned->counts = planned;
	draft->planned->n_counts = draft->planned->n_slots = 1;
	draft->planned->sample = sample;

	const int r = name_series(draft, sample);
	if (r < 0)
		return r;
	if (!draft->planned->ruled_out)
		return check_alone(draft) ?: pick_event(draft);
	return draft_rule_out(draft, draft->counts);
}
