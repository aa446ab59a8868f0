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

	struct census *census = ARENA_NEW(&draft->planner->scratch, struct census, 1);
	const int r = census ? census_take(draft->planner->plan->host, draft->config->cpus, census)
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
	       (draft_covers_sockets(draft) && draft->census->whole_cores);
}

/* Whether the CPU is that Arm part, at that revision or a later one. */
static bool is_part(const struct cpu_identity *cpu, const char *id)
{
	uint64_t midr;

	return cpu->vendor == VENDOR_ARM && text_to_u64(id, &midr) == 0 &&
	       ((midr ^ cpu->midr) & ~MIDR_VERSION) == 0 &&
	       (cpu->midr & MIDR_VERSION) >= (midr & MIDR_VERSION);
}

/* These divide a sum over the machine, so for a socket they are that socket's share. */
static int count_things(const struct draft *draft, enum fact fact, double *ret, struct error *why)
{
	const struct census *census = draft->census;
	const unsigned numbers[N_FACTS] = {
		[FACT_NUM_PACKAGES] = census->n_packages, [FACT_NUM_DIES] = census->n_dies,
		[FACT_NUM_CORES] = census->n_cores,       [FACT_NUM_CPUS] = census->n_present,
		[FACT_NUM_CPUS_ONLINE] = census->n_cpus,
	};

	if (!draft_covers_sockets(draft))
		return error_set(
			why, -ENODATA,
			"it uses %s, so it holds only for a whole socket; use scope system",
			fact_names[fact]);
	*ret = numbers[fact];
	if (draft->config->scope->targets == TARGETS_BY_SOCKET)
		*ret /= MAX(census->n_packages, 1U);
	return 0;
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
	const char *both_threads;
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
	if (term->class == EVENT_CORE && host->cpu.counters.version >= 3 &&
	    (term->encoding->code.config & EVTSEL_ANY))
		kinds->both_threads = term->spelling;
}

static int check_kinds(const struct draft *draft, const struct kinds *kinds, struct error *why)
{
	if (kinds->both_threads && !is_core_wide(draft))
		return error_set(why, -ENODATA,
				 "%s counts both threads of a core, so the formula holds only for "
				 "whole cores; use scope system, with all threads of "
				 "each core among its CPUs",
				 kinds->both_threads);
	if (kinds->uncore && !draft->census->all_selected &&
	    (draft->config->cpus || kinds->core || kinds->every_cpu))
		return error_set(why, -ENODATA,
				 "%s counts for a whole socket, but the group leaves CPUs out; "
				 "name all of them in `cpus`, the isolated ones too",
				 kinds->uncore);
	return 0;
}

int draft_check_reach(struct draft *draft, struct draft_count *const *terms, size_t n_terms,
		      unsigned core_types, struct error *why)
{
	const bool all_types = core_types == 0 || core_types == draft_all_core_types(draft);
	struct kinds kinds = {0};

	/* The user who lists an event under `events` has chosen what it means. */
	for (size_t i = 0; i < n_terms; i++)
		for (size_t type = 0; type < draft->n_core_types && !terms[i]->planned->stem;
		     type++)
			if (terms[i]->sums[type].n_terms > 0)
				note_kind(draft->planner->plan->host, terms[i]->sums[type].terms,
					  &kinds);
	if (!all_types && kinds.core && (kinds.uncore || kinds.every_cpu) &&
	    draft->config->scope->targets != TARGETS_BY_CPU)
		return error_set(
			why, -ENODATA,
			"it is for one kind of core, but %s counts for all kinds together%s",
			kinds.uncore ?: kinds.every_cpu, kinds.uncore ? "" : "; use scope cpu");
	if (!kinds.both_threads && !kinds.uncore)
		return 0;
	return take_census(draft, why) ?: check_kinds(draft, &kinds, why);
}
