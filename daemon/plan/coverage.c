/* Which parts of the whole config compete for a PMU, and how much of the time each can expect. */
#include <math.h>
#include <string.h>

#include "daemon/plan/sharing.h"
#include "lib/host/capacity.h"

enum {
	MOST_RIVALS_NAMED = 4,
};

/* Shares that add up to 1 may miss it by a rounding error. */
#define NEARLY_ALL 0.9995

/* The parts that want one PMU at one place, and whose they are. */
struct contest {
	struct contender *contenders;
	struct entrant {
		const struct draft *draft;
		struct plan_part *part;
	} * entrants;
	size_t count;
};

enum priority draft_priority(const struct draft *draft)
{
	if (plan_follows_tasks(draft->config))
		return draft->config->pinned ? PRIORITY_PINNED_TASK : PRIORITY_TASK;
	return draft->config->pinned ? PRIORITY_PINNED_CPU : PRIORITY_CPU;
}

/* Some parts are pinned for their driver's sake. */
static enum priority part_priority(const struct draft *draft, const struct plan_part *part)
{
	if (!part->codes[0].pinned)
		return draft_priority(draft);
	return plan_follows_tasks(draft->config) ? PRIORITY_PINNED_TASK : PRIORITY_PINNED_CPU;
}

static bool same_text(const char *a, const char *b)
{
	return a == b || (a && b && strcmp(a, b) == 0);
}

static bool same_match(const struct config_match *a, const struct config_match *b)
{
	return a->pid == b->pid && same_text(a->pidfile, b->pidfile) &&
	       same_text(a->comm, b->comm) && same_text(a->cmdline, b->cmdline) &&
	       same_text(a->unit, b->unit) && same_text(a->cgroup, b->cgroup);
}

/* Whether `other` is known to count while a target of `group` runs. */
static bool runs_beside(const struct config_group *other, const struct config_group *group)
{
	if (!plan_is_switched(other))
		return true;
	for (size_t i = 0; i < other->n_matches; i++)
		for (size_t j = 0; j < group->n_matches; j++)
			if (same_match(&other->matches[i], &group->matches[j]))
				return true;
	for (size_t i = 0; i < other->cgroups.count; i++)
		for (size_t j = 0; j < group->cgroups.count; j++)
			if (same_text(other->cgroups.items[i], group->cgroups.items[j]))
				return config_kinds_meet(other, group);
	return false;
}

static bool share_a_cpu(const struct config_group *a, const struct config_group *b)
{
	return !a->cpus || !b->cpus || cpuset_overlaps(a->cpus, b->cpus);
}

/* Appends the needs of the fitted parts before `priority`. False if they cannot all count. */
static bool gather_taken(const struct draft *draft, const char *pmu, enum priority priority,
			 struct counter_needs *needs, size_t *n)
{
	const struct planner *planner = draft->planner;
	struct pmu_capacity capacity;

	*n = 0;
	for (const struct draft *other = planner->drafts;
	     other < planner->drafts + planner->plan->n_groups; other++) {
		if (!other->parts || draft_priority(other) >= priority ||
		    !share_a_cpu(other->config, draft->config) ||
		    !runs_beside(other->config, draft->config))
			continue;
		for (const struct plan_part *part = other->parts;
		     part < other->parts + other->planned->n_parts; part++) {
			if (strcmp(part->pmu, pmu) != 0 || part->same_as)
				continue;
			if (*n + part->n_members > PART_MAX_MEMBERS)
				return false;
			memcpy(needs + *n, part->needs, part->n_members * sizeof(*needs));
			*n += part->n_members;
		}
	}
	fit_capacity(planner->plan->host, pmu, &capacity);
	return fit_possible(&capacity, needs, *n);
}

size_t draft_counters_taken(const struct draft *draft, const char *pmu, struct counter_needs *ret)
{
	size_t n;

	/* What groups leave when they take turns changes from turn to turn. */
	for (enum priority before = draft_priority(draft); before > 0; before--)
		if (gather_taken(draft, pmu, before, ret, &n))
			return n;
	return 0;
}

static bool has_entered(const struct contest *contest, const struct plan_part *part)
{
	for (size_t i = 0; i < contest->count; i++) {
		const struct plan_part *other = contest->entrants[i].part;

		if ((other->same_as ?: other) == (part->same_as ?: part))
			return true;
	}
	return false;
}

/* Gathers the parts on `pmu` that count on `cpu` while a target of `draft` runs there. */
static void enter_parts(struct contest *contest, const struct draft *draft, const char *pmu,
			int cpu, enum priority priority)
{
	const struct planner *planner = draft->planner;

	for (const struct draft *other = planner->drafts;
	     other < planner->drafts + planner->plan->n_groups; other++) {
		if ((other->config->cpus && !cpuset_has(other->config->cpus, cpu)) ||
		    !runs_beside(other->config, draft->config))
			continue;
		for (struct plan_part *part = other->parts;
		     part < other->parts + other->planned->n_parts; part++) {
			if (part_priority(other, part) != priority || strcmp(part->pmu, pmu) != 0 ||
			    (other->config->backend == BACKEND_BPF && has_entered(contest, part)))
				continue;
			contest->entrants[contest->count] = (struct entrant){other, part};
			contest->contenders[contest->count++] =
				(struct contender){part->needs, part->n_members, priority, 0};
		}
	}
}

/* A part's coverage is the least that it gets in any contest. */
static void hold_contest(struct contest *contest, const struct draft *draft, const char *pmu,
			 int cpu)
{
	struct pmu_capacity capacity;

	contest->count = 0;
	for (enum priority priority = 0; priority < N_PRIORITIES; priority++)
		enter_parts(contest, draft, pmu, cpu, priority);
	fit_capacity(draft->planner->plan->host, pmu, &capacity);
	rotation_predict(&capacity, contest->contenders, contest->count);
	for (size_t i = 0; i < contest->count; i++) {
		const double coverage = contest->contenders[i].coverage;
		struct plan_part *part = contest->entrants[i].part;

		if (coverage < MIN(part->coverage, NEARLY_ALL))
			part->coverage = coverage;
	}
}

static bool needs_counters(const struct plan_part *part)
{
	for (size_t i = 0; i < part->n_members; i++)
		if (part->needs[i].general || part->needs[i].fixed)
			return true;
	return false;
}

static bool is_first_on_its_pmu(const struct draft *draft, const struct plan_part *part)
{
	for (const struct plan_part *earlier = draft->parts; earlier < part; earlier++)
		if (strcmp(earlier->pmu, part->pmu) == 0 && needs_counters(earlier))
			return false;
	return true;
}

/* The CPUs that stand for all: the first of each group's `cpus`, and the first that two share. */
static void choose_cpus(const struct draft *draft, struct cpuset *ret)
{
	const struct config *config = draft->planner->plan->config;

	*ret = (struct cpuset){0};
	for (size_t i = 0; i < config->n_groups; i++) {
		if (!config->groups[i].cpus)
			continue;

		struct cpuset shared = *config->groups[i].cpus;
		if (draft->config->cpus)
			cpuset_intersect(&shared, draft->config->cpus);
		if (cpuset_count(&shared) > 0)
			cpuset_add(ret, cpuset_next(&shared, -1));
	}
	if (cpuset_count(ret) == 0)
		cpuset_add(ret, 0);
}

/* Groups that count on every CPU all meet in one contest, which the first of them holds. */
static bool was_judged(const struct draft *draft, const char *pmu)
{
	for (const struct draft *other = draft->planner->drafts;
	     other < draft && !plan_is_switched(draft->config); other++)
		for (size_t i = 0; i < other->planned->n_parts && !other->config->cpus; i++)
			if (strcmp(other->parts[i].pmu, pmu) == 0 &&
			    needs_counters(&other->parts[i]))
				return true;
	return false;
}

static void predict_group(struct contest *contest, const struct draft *draft)
{
	for (struct plan_part *part = draft->parts; part < draft->parts + draft->planned->n_parts;
	     part++) {
		struct pmu_capacity capacity;
		struct cpuset cpus;

		if (!needs_counters(part))
			continue;
		fit_capacity(draft->planner->plan->host, part->pmu, &capacity);
		if (capacity.general == UINT64_MAX) {
			part->coverage = NAN;
		} else if (is_first_on_its_pmu(draft, part) && !was_judged(draft, part->pmu)) {
			choose_cpus(draft, &cpus);
			CPUSET_FOREACH (cpu, &cpus)
				hold_contest(contest, draft, part->pmu, cpu);
		}
	}
}

static bool uses_pmu(const struct draft *draft, const char *pmu)
{
	for (size_t i = 0; i < draft->planned->n_parts; i++)
		if (strcmp(draft->parts[i].pmu, pmu) == 0)
			return true;
	return false;
}

/* Appends "the NMI watchdog, group a and group b", or whatever else wants the part's counters. */
static void name_rivals(const struct draft *draft, const struct plan_part *part, struct error *out)
{
	const struct planner *planner = draft->planner;
	const char *separator = "";
	size_t n = 0;

	if (planner->plan->host->nmi_watchdog && part->class == EVENT_CORE) {
		error_format(out, "%sthe NMI watchdog", out->text);
		separator = ", ";
	}
	for (const struct draft *other = planner->drafts;
	     other < planner->drafts + planner->plan->n_groups; other++) {
		const bool competes = runs_beside(other->config, draft->config) ||
				      (runs_beside(draft->config, other->config) &&
				       draft_priority(other) <= draft_priority(draft));

		if (other == draft || !competes || !share_a_cpu(other->config, draft->config) ||
		    !uses_pmu(other, part->pmu) || n++ >= MOST_RIVALS_NAMED)
			continue;
		error_format(out, "%s%sgroup %s", out->text, separator, other->config->name);
		separator = ", ";
	}
	if (n > MOST_RIVALS_NAMED)
		error_format(out, "%s and %zu more", out->text, n - MOST_RIVALS_NAMED);
	if (!*separator)
		error_format(out, "%s%s", out->text,
			     draft->planned->n_parts > 1 ? "its own other parts" : "nothing else");
}

static const char *remedy(const struct draft *draft, const struct plan_part *part)
{
	if (part->coverage > 0)
		return "its counts are estimates; count fewer events, or set `pinned: true` on the "
		       "group that must be exact";
	if (part_priority(draft, part) == PRIORITY_TASK)
		return "Linux gives a task only the counters that the groups of its CPU leave; "
		       "count less for whole CPUs, set `pinned: true` on this group, or use back "
		       "end bpf";
	if (draft->planner->plan->host->nmi_watchdog)
		return "kernel.nmi_watchdog=0 frees a counter; else count or pin fewer events";
	return "count or pin fewer events";
}

static int warn_of_group(const struct draft *draft)
{
	const struct plan_part *worst = NULL;
	struct error warning;

	for (const struct plan_part *part = draft->parts;
	     part < draft->parts + draft->planned->n_parts; part++)
		if (part->coverage < (worst ? worst->coverage : 1))
			worst = part;
	if (!worst)
		return 0;
	if (worst->coverage == 0)
		error_format(&warning, "group %s will starve: part %td finds no room",
			     draft->config->name, worst - draft->parts);
	else
		error_format(&warning,
			     "group %s is multiplexed: part %td counts %.3g%% of the time",
			     draft->config->name, worst - draft->parts, 100 * worst->coverage);
	error_format(&warning, "%s on %s, beside ", warning.text, worst->pmu);
	name_rivals(draft, worst, &warning);
	error_format(&warning, "%s; %s", warning.text, remedy(draft, worst));
	return planner_warn(draft->planner, &draft->config->origin, warning.text);
}

int drafts_predict_coverage(struct planner *planner)
{
	const size_t n_groups = planner->plan->n_groups;
	size_t n_parts = 0;
	int r = 0;

	for (size_t i = 0; i < n_groups; i++)
		n_parts += planner->plan->groups[i].n_parts;

	struct contest contest = {
		.contenders = ARENA_NEW(&planner->scratch, struct contender, n_parts),
		.entrants = ARENA_NEW(&planner->scratch, struct entrant, n_parts),
	};
	if (!contest.contenders || !contest.entrants)
		return -ENOMEM;
	for (size_t i = 0; i < n_groups; i++)
		predict_group(&contest, &planner->drafts[i]);
	drafts_share_coverage(planner);
	for (size_t i = 0; i < n_groups && r == 0; i++)
		r = warn_of_group(&planner->drafts[i]);
	return r;
}
