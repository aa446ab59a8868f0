/* Asks the sources about each PMU that a spelling concerns. */
#include "lib/events/search.h"

#include <string.h>
#include <strings.h>

#include "lib/events/non-events.h"
#include "lib/events/sources/core.h"
#include "lib/events/sources/scheduler.h"
#include "lib/events/sources/source.h"
#include "lib/events/sources/tracepoint.h"
#include "lib/events/terms.h"

static bool is_settled(const struct finding *finding)
{
	return finding->known && !finding->by_alias;
}

static bool counts_the_same(const struct finding *alias, const struct finding *named)
{
	const uint64_t event_and_umask = 0xffff;

	for (size_t i = 0; i < alias->n_encodings && named->n_encodings > 0; i++) {
		if (alias->encodings[i].via != VIA_GENERIC &&
		    (alias->encodings[i].code.config & event_and_umask) ==
			    named->encodings[0].code.config)
			return true;
	}
	return false;
}

/* A name beats an alias, unless they agree: then the alias keeps its fallbacks and its stem. */
static int ask(name_finder *source, const struct lookup *lookup, const struct pmu *pmu,
	       const char *name, struct finding *finding)
{
	struct finding fresh = {0};

	if (is_settled(finding))
		return 0;

	const int r = source(lookup, pmu, name, &fresh);
	if (r < 0 || !fresh.known)
		return r;
	if (counts_the_same(finding, &fresh))
		finding->by_alias = false;
	else
		*finding = fresh;
	return 0;
}

int find_anywhere(const struct lookup *lookup, const struct pmu *pmu, const char *name,
		  struct finding *ret)
{
	int r = 0;

	for (size_t i = 0; i < n_event_sources && r == 0; i++)
		if (event_sources[i].find)
			r = ask(event_sources[i].find, lookup, pmu, name, ret);
	return r;
}

bool answer_known(const struct answer *answer)
{
	for (size_t i = 0; i < answer->n_parts; i++) {
		if (answer->parts[i].finding.known)
			return true;
	}
	return false;
}

static void answer_with(struct answer *answer, enum event_class class, const char *kind,
			const struct pmu *pmu, const struct finding *finding)
{
	answer->class = class;
	answer->parts[0] = (struct answer_part){kind, pmu, *finding};
	answer->n_parts = 1;
}

static void add_core(struct answer *answer, const struct pmu *pmu)
{
	answer->parts[answer->n_parts++] = (struct answer_part){.kind = pmu->kind, .pmu = pmu};
}

bool pmu_matches(const struct pmu *pmu, const char *wanted)
{
	const char *bare = text_after(pmu->name, "uncore_");
	const char *name = bare && strncasecmp(wanted, "uncore", 6) != 0 ? bare : pmu->name;
	const size_t length = strlen(wanted);

	if (strncasecmp(name, wanted, length) != 0)
		return false;
	name += length;
	return !*name || (*name == '_' && name[1] && !name[1 + strspn(name + 1, "0123456789")]);
}

/* `--model` assumes the first unit of each kind, and any other is taken to be like it. */
static int assume_unit(const struct lookup *lookup, const char *wanted, struct answer *answer)
{
	const char *number = strrchr(wanted, '_');
	char kind[SPELLING_MAX_LENGTH + 1] = "";
	uint64_t unit;

	if (!number || text_to_u64(number + 1, &unit) < 0 || unit > UINT8_MAX)
		return 0;
	memcpy(kind, wanted, (size_t)(number - wanted));
	for (size_t i = 0; i < lookup->host->n_pmus; i++) {
		const struct pmu *first = &lookup->host->pmus[i];

		if (!first->assumed || !text_ends_with(first->name, "_0") ||
		    !pmu_matches(first, kind))
			continue;

		struct pmu *pmu = arena_copy(lookup->arena, first, 1, sizeof(*pmu));
		if (!pmu || !(pmu->name = arena_printf(lookup->arena, "%s_%u", first->kind,
						       (unsigned)unit)))
			return error_no_memory(lookup->error);
		pmu->type += (uint32_t)unit << 8;
		answer->units[answer->n_units++] = pmu;
		break;
	}
	return 0;
}

/* Linux leaves the number out of the name of a unit that is the only one of its kind. */
static bool is_lone_unit(const struct pmu *pmu, const char *wanted)
{
	const char *rest = text_after(wanted, pmu->name);

	return rest && strcmp(rest, "_0") == 0;
}

static int find_units(const struct lookup *lookup, const char *wanted, struct answer *answer)
{
	const struct host *host = lookup->host;
	const char *kind = NULL;
	size_t n = 0;

	for (size_t i = 0; i < host->n_pmus; i++)
		n += pmu_matches(&host->pmus[i], wanted);
	answer->units = ARENA_NEW(lookup->arena, const struct pmu *, MAX(n, 1U));
	if (!answer->units)
		return error_no_memory(lookup->error);
	for (size_t i = 0; i < host->n_pmus; i++) {
		const struct pmu *pmu = &host->pmus[i];

		if (!pmu_matches(pmu, wanted) || (kind && strcmp(kind, pmu->kind) != 0))
			continue;
		kind = pmu->kind;
		answer->units[answer->n_units++] = pmu;
	}
	for (size_t i = 0; i < host->n_pmus && answer->n_units == 0; i++)
		if (is_lone_unit(&host->pmus[i], wanted))
			answer->units[answer->n_units++] = &host->pmus[i];
	return answer->n_units ? 0 : assume_unit(lookup, wanted, answer);
}

static int ask_others(name_finder *source, const struct lookup *lookup, struct answer *answer)
{
	const char *name = lookup->spelling->name;
	const struct pmu *first = NULL;

	for (size_t i = 0; i < lookup->catalog->n_others; i++) {
		const struct pmu *pmu = lookup->catalog->others[i];
		struct finding finding = {0};
		const int r = source(lookup, pmu, name, &finding);

		if (r < 0)
			return r;
		if (finding.known && first)
			return finding_refuse(
				lookup, &answer->parts[0].finding, REASON_UNSUPPORTED,
				"both %s and %s have this event; name one, as in %s/%s/",
				first->kind, pmu->kind, first->kind, name);
		if (finding.known) {
			first = pmu;
			answer_with(answer, pmu_class(pmu), pmu->kind, pmu, &finding);
		}
	}
	return first ? find_units(lookup, first->kind, answer) : 0;
}

static int ask_tracefs(const struct lookup *lookup, bool last_resort, struct answer *answer)
{
	struct finding finding = {0};
	const int r = answer_known(answer) ? 0 : find_tracepoint(lookup, last_resort, &finding);

	if (finding.known)
		answer_with(answer, EVENT_SOFTWARE, "tracepoint", NULL, &finding);
	return r;
}

static int ask_everywhere(const struct event_source *source, const struct lookup *lookup,
			  struct answer *answer)
{
	/* What is plainly a tracepoint is settled before the sources that are costly to load. */
	int r = source->slow_to_load ? ask_tracefs(lookup, false, answer) : 0;

	for (size_t i = 0; i < answer->n_parts && r == 0 && answer->class == EVENT_CORE; i++)
		r = ask(source->find, lookup, answer->parts[i].pmu, lookup->spelling->name,
			&answer->parts[i].finding);
	return r < 0 || answer_known(answer) ? r : ask_others(source->find, lookup, answer);
}

static int answer_without_pmu(const struct lookup *lookup, const char *name, enum event_class class,
			      struct answer *answer)
{
	const char *kind = arena_strdup(lookup->arena, name);
	struct nearest nearest = {.wanted = name};
	struct finding finding = {0};

	if (!kind)
		return error_no_memory(lookup->error);
	for (size_t i = 0; i < lookup->host->n_pmus; i++)
		nearest_offer(&nearest, lookup->host->pmus[i].kind);

	const int r = finding_refuse(
		lookup, &finding, REASON_NO_PMU,
		"there is no PMU '%s' in %s/" PMU_DEVICES "%s%s%s; the CPU lacks it, its driver is "
		"not loaded, or a hypervisor hides it",
		name, lookup->host->kernel->sysfs, nearest.name[0] ? " (the nearest is '" : "",
		nearest.name, nearest.name[0] ? "')" : "");
	answer_with(answer, class, kind, NULL, &finding);
	return r;
}

/* The CPU's uncore events stay known where the kernel does not offer their PMU. */
static int ask_for_missing_uncore(const struct lookup *lookup, struct answer *answer)
{
	const char *kind = NULL;
	int r = 0;

	for (size_t i = 0; i < n_event_sources && r == 0 && !kind; i++)
		if (event_sources[i].uncore_kind)
			r = event_sources[i].uncore_kind(lookup, lookup->spelling->name, &kind);
	return r < 0 || !kind ? r : answer_without_pmu(lookup, kind, EVENT_UNCORE, answer);
}

static int search_name(const struct lookup *lookup, struct answer *answer)
{
	struct finding software = {0};
	int r = find_software(lookup, &software) ?: find_scheduler_event(lookup, &software);

	if (r < 0 || software.known) {
		answer_with(answer, EVENT_SOFTWARE, "software", NULL, &software);
		return r;
	}
	for (size_t i = 0; i < lookup->catalog->n_cores; i++)
		add_core(answer, lookup->catalog->cores[i]);
	for (size_t i = 0; i < n_event_sources && r == 0 && answer->class == EVENT_CORE; i++)
		if (event_sources[i].find)
			r = ask_everywhere(&event_sources[i], lookup, answer);
	if (r == 0 && !answer_known(answer))
		r = ask_for_missing_uncore(lookup, answer);
	return r < 0 ? r : ask_tracefs(lookup, true, answer);
}

static enum event_class guess_class(const char *pmu)
{
	if (strncasecmp(pmu, "cpu_", 4) == 0 || strncasecmp(pmu, "armv", 4) == 0)
		return EVENT_CORE;
	return strcasecmp(pmu, "msr") == 0 ? EVENT_PER_CPU : EVENT_UNCORE;
}

/* Gives the answer a part for each PMU that is wanted. Returns 1, 0 if there is none, or -errno. */
static int choose_pmus(const struct lookup *lookup, const char *wanted, struct answer *answer)
{
	const struct catalog *catalog = lookup->catalog;
	const bool every_core = strcasecmp(wanted, "cpu") == 0;

	for (size_t i = 0; i < catalog->n_cores; i++) {
		if (every_core || pmu_matches(catalog->cores[i], wanted))
			add_core(answer, catalog->cores[i]);
	}
	answer->pmu_named = !every_core && answer->n_parts <= 1;
	if (answer->n_parts > 0)
		return 1;

	const int r = find_units(lookup, wanted, answer);
	if (r < 0 || answer->n_units == 0)
		return r ?: answer_without_pmu(lookup, wanted, guess_class(wanted), answer);

	const struct pmu *first = answer->units[0];
	if (first->type == PERF_TYPE_SOFTWARE || first->type == PERF_TYPE_TRACEPOINT ||
	    first->type == PERF_TYPE_BREAKPOINT || text_ends_with(first->name, "probe"))
		return error_set(
			lookup->error, -EINVAL,
			"%s takes no terms: give a name such as page-faults or sched:sched_switch",
			first->name);
	answer_with(answer, pmu_class(first), first->kind, first, &(struct finding){0});
	return 1;
}

static int search_pmu(const struct lookup *lookup, struct answer *answer)
{
	const struct spelling *spelling = lookup->spelling;
	const char *wanted = spelling->pmu ?: spelling->prefix_pmu;
	int r = choose_pmus(lookup, wanted, answer);

	if (r >= 0 && non_counting_pmu_advice(wanted))
		return finding_refuse(lookup, &answer->parts[0].finding, REASON_UNSUPPORTED, "%s",
				      non_counting_pmu_advice(wanted));
	if (r <= 0)
		return r;
	r = 0;
	for (struct answer_part *part = answer->parts;
	     part < answer->parts + answer->n_parts && r == 0; part++)
		r = spelling->pmu
			    ? find_terms(lookup, part->pmu, find_anywhere, &part->finding)
			    : find_anywhere(lookup, part->pmu, spelling->name, &part->finding);
	return r;
}

static int keep_only_unit(const struct lookup *lookup, struct answer *answer)
{
	struct finding *finding = &answer->parts[0].finding;

	for (size_t i = 0; i < answer->n_units; i++) {
		if (strcmp(answer->units[i]->name, finding->only_unit) != 0)
			continue;
		answer->units += i;
		answer->n_units = 1;
		finding->encodings[0].code.type = answer->units[0]->type;
		return 0;
	}
	return finding_refuse(lookup, finding, REASON_UNSUPPORTED, "only %s has this event",
			      finding->only_unit);
}

int search(const struct lookup *lookup, struct arena *scratch, struct answer *ret)
{
	*ret = (struct answer){
		.class = EVENT_CORE,
		.parts = ARENA_NEW(scratch, struct answer_part, lookup->catalog->n_cores),
	};
	if (!ret->parts)
		return error_no_memory(lookup->error);

	const struct spelling *spelling = lookup->spelling;
	int r = spelling->pmu || spelling->prefix_pmu ? search_pmu(lookup, ret)
						      : search_name(lookup, ret);
	if (r == 0 && ret->parts[0].finding.only_unit)
		r = keep_only_unit(lookup, ret);
	if (spelling->modifiers.value[MODIFIER_ONE_UNIT])
		ret->n_units = MIN(ret->n_units, 1U);
	return r;
}
