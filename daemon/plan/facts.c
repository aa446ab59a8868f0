/* What formulas ask about the machine, and whether they hold for what a target covers. */
#include "daemon/plan/facts.h"

#include <string.h>

#include "lib/cpu/encoder.h"
#include "lib/host/census.h"

#define MIDR_VERSION UINT64_C(0x00f0000f)

static int take_census(struct draft *draft, struct error *why)
{
	if (draft->census)
		return 0;
	draft->planner->plan->depends_on_online_cpus = true;

	struct census *census = ARENA_NEW(&draft->planner->scratch, struct census, 1);
	const int r = census ? census_take(draft->planner->plan->host, draft->config->cpus,
					   draft->config->scope->domain, census)
			     : -ENOMEM;
	if (r < 0 && r != -ENOMEM)
		return error_set(why, -ENODATA, "the layout of the CPUs cannot be read: %s",
				 strerror(-r));
	draft->census = r == 0 ? census : NULL;
	return r;
}

static bool is_core_wide(const struct draft *draft)
{
	return !draft->planner->plan->host->smt ||
	       (draft->config->scope->domain >= DOMAIN_CORE && draft->census->whole_cores);
}

/* Whether the CPU is that Arm part, at that revision or a later one. */
static bool is_part(const struct cpu_identity *cpu, const char *id)
{
	uint64_t midr;

	return cpu->vendor == VENDOR_ARM && text_to_u64(id, &midr) == 0 &&
	       ((midr ^ cpu->midr) & ~MIDR_VERSION) == 0 &&
	       (cpu->midr & MIDR_VERSION) >= (midr & MIDR_VERSION);
}

/* These divide a sum over a target, so they are what the target has. */
static int count_things(const struct draft *draft, enum fact fact, double *ret, struct error *why)
{
	static const struct {
		enum cpu_domain counted;
		enum cpu_domain narrowest; /* of the targets that it has a meaning for */
	} things[N_FACTS] = {
		[FACT_NUM_PACKAGES] = {DOMAIN_SOCKET, DOMAIN_SOCKET},
		[FACT_NUM_DIES] = {DOMAIN_DIE, DOMAIN_SOCKET},
		[FACT_NUM_CORES] = {DOMAIN_CORE, DOMAIN_CORE},
		[FACT_NUM_CPUS] = {DOMAIN_CPU, DOMAIN_SOCKET},
		[FACT_NUM_CPUS_ONLINE] = {DOMAIN_CPU, DOMAIN_CORE},
	};
	const enum cpu_domain domain = draft->config->scope->domain;
	const char *narrowest = domain_names[things[fact].narrowest];

	if (domain < things[fact].narrowest)
		return error_set(
			why, -ENODATA,
			"it uses %s, so it holds only for a whole %s; use scope system or %s",
			fact_names[fact], narrowest, narrowest);
	*ret = fact == FACT_NUM_CPUS ? draft->census->n_present
				     : draft->census->each_has[things[fact].counted];
	if (*ret > 0)
		return 0;
	return error_set(why, -ENODATA,
			 "it uses %s, which differs from one %s to the next; use scope system",
			 fact_names[fact], domain_names[domain]);
}

/* A described machine is only planned for, and any value gives the same plan. */
static int must_know(const struct host *host, enum fact fact, double value, double *ret,
		     struct error *why)
{
	*ret = host->described ? 1 : value;
	if (*ret > 0)
		return 0;
	return error_set(why, -ENODATA, "it uses %s, which this CPU or its driver does not tell",
			 fact_names[fact]);
}

int draft_fact(struct draft *draft, enum fact fact, const char *argument, double *ret,
	       struct error *why)
{
	const struct host *host = draft->planner->plan->host;
	int r = 0;

	switch (fact) {
	case FACT_SMT_ON:
		draft->planner->plan->depends_on_online_cpus = true;
		*ret = host->smt;
		return 0;
	case FACT_HAS_PMEM:
		*ret = host_has_pmem(host);
		return 0;
	case FACT_STRCMP_CPUID_STR:
		*ret = is_part(&host->cpu, argument);
		return 0;
	case FACT_SLOTS:
		return must_know(host, fact, (double)host_slots_per_cycle(host), ret, why);
	case FACT_SYSTEM_TSC_FREQ:
		return must_know(host, fact, host_tsc_hertz(host), ret, why);
	case FACT_CORE_WIDE:
		r = take_census(draft, why);
		*ret = r == 0 && is_core_wide(draft);
		return r;
	default:
		return take_census(draft, why) ?: count_things(draft, fact, ret, why);
	}
}

/* One event of each kind that a formula has. */
struct kinds {
	const char *core;
	const char *both_threads; /* not one under `events`, whose meaning the user has chosen */
	const char *every_cpu;
	const char *uncore;
};

static void note_kind(const struct host *host, const struct draft_term *term, struct kinds *kinds)
{
	if (term->class == EVENT_UNCORE)
		kinds->uncore = term->spelling;
	else if (term->class != EVENT_CORE)
		kinds->every_cpu = term->spelling;
	else
		kinds->core = term->spelling;
	if (term->in_formula && term->class == EVENT_CORE && host->cpu.counters.version >= 3 &&
	    (term->encoding->code.config & EVTSEL_ANY))
		kinds->both_threads = term->spelling;
}

static int check_whole_cores(struct draft *draft, const struct kinds *kinds, struct error *why)
{
	if (!kinds->both_threads)
		return 0;

	const int r = take_census(draft, why);
	if (r != 0 || is_core_wide(draft))
		return r;
	return error_set(why, -ENODATA,
			 "%s counts both threads of a core, so the formula holds only for whole "
			 "cores; use scope system, core or one between, with all threads of each "
			 "core online and among its CPUs",
			 kinds->both_threads);
}

static int check_whole_targets(struct draft *draft, const struct kinds *kinds, struct error *why)
{
	const enum cpu_domain domain = MIN(draft->config->scope->domain, DOMAIN_SOCKET);

	if (!kinds->uncore || draft->config->scope->uncore ||
	    (!draft->config->cpus && !kinds->core && !kinds->every_cpu))
		return 0;

	const int r = take_census(draft, why);
	if (r != 0 || draft->census->whole)
		return r;
	return error_set(
		why, -ENODATA,
		"%s counts for a whole %s, but the group leaves CPUs out; name all of them "
		"in `cpus`, the isolated ones too",
		kinds->uncore, domain_names[domain]);
}

int draft_check_reach(struct draft *draft, struct draft_count *const *terms, size_t n_terms,
		      unsigned core_types, struct error *why)
{
	const bool all_types = core_types == 0 || core_types == draft_all_core_types(draft);
	struct kinds kinds = {0};

	for (size_t i = 0; i < n_terms; i++)
		for (size_t type = 0; type < draft->n_core_types; type++)
			if (terms[i]->sums[type].n_terms > 0)
				note_kind(draft->planner->plan->host, terms[i]->sums[type].terms,
					  &kinds);
	if (!all_types && kinds.core && (kinds.uncore || kinds.every_cpu) &&
	    !scope_keeps_core_types_apart(draft->config->scope))
		return error_set(
			why, -ENODATA,
			"it is for one kind of core, but %s counts for all kinds together%s",
			kinds.uncore ?: kinds.every_cpu, kinds.uncore ? "" : "; use scope cpu");
	return check_whole_cores(draft, &kinds, why) ?: check_whole_targets(draft, &kinds, why);
}

int draft_check_reach_of_sum(struct draft *draft, const struct draft_sum *sum, struct error *why)
{
	struct kinds kinds = {0};

	for (size_t i = 0; i < sum->n_terms; i++)
		note_kind(draft->planner->plan->host, &sum->terms[i], &kinds);
	return check_whole_cores(draft, &kinds, why) ?: check_whole_targets(draft, &kinds, why);
}
