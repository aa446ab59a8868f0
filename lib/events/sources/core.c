/* The sources that need no file: raw codes, generic events and the built-in tables. */
#include <stdio.h>
#include <string.h>

#include "lib/events/finding.h"
#include "lib/events/sources/builtin.h"
#include "lib/events/sources/core.h"
#include "lib/events/sources/libpfm-models.h"
#include "lib/events/syntax/generic-names.h"
#include "lib/events/syntax/modifier-words.h"

int find_raw(const struct lookup *lookup, const struct pmu *pmu, const char *name,
	     struct finding *ret)
{
	uint64_t config;
	const int r = pmu->core || lookup->spelling->pmu ? spelling_raw_code(name, &config) : 0;

	if (r < 0)
		return error_set(lookup->error, -EINVAL, "a raw code has at most 64 bits");
	if (r > 0) {
		finding_add(ret, VIA_RAW, pmu->type, config);
		ret->raw = true;
	}
	return 0;
}

static struct core_query query_of(const struct lookup *lookup, const struct pmu *pmu,
				  const struct modifiers *modifiers)
{
	return (struct core_query){&lookup->host->cpu, pmu->kind, *modifiers, lookup->confined,
				   lookup->host->smt};
}

static int add_encoding(const struct lookup *lookup, const struct pmu *pmu,
			struct encoding encoding, struct finding *finding)
{
	encoding.code.type = pmu->type;
	if (encoding.companion) {
		struct encoding *own =
			arena_copy(lookup->arena, encoding.companion, 1, sizeof(*own));

		if (!own)
			return error_no_memory(lookup->error);
		own->code.type = pmu->type;
		encoding.companion = own;
	}
	finding->encodings[finding->n_encodings++] = encoding;
	return 0;
}

/* The kernel's own event is the last encoding. */
static int add_generic_encoding(const struct lookup *lookup, const struct pmu *pmu, uint32_t type,
				uint64_t config, struct finding *finding)
{
	const struct core_query query = query_of(lookup, pmu, &finding->modifiers);
	struct error why;

	struct encoding *encoding = finding_add(finding, VIA_GENERIC, type, config);
	const int r = encoder_apply(&query, encoding, &why);
	if (r == 0 && lookup->host->hybrid)
		encoding->code.config |= (uint64_t)pmu->type << 32;
	if (r != -EOPNOTSUPP)
		return r < 0 ? error_set(lookup->error, r, "%s", why.text) : 0;
	if (--finding->n_encodings > 0 || finding->reason != REASON_NONE)
		return 0;
	return finding_refuse(lookup, finding, REASON_UNSUPPORTED, "%s", why.text);
}

/*
 * The architecture's own event for a generic one, if the core lists it. For branches it is the
 * better: Linux's choice counts only taken branches before 6.5, and misses that never retire.
 * For the others it is a last resort, as Linux before 6.6 refuses a generic event for one kind of
 * core.
 */
static int add_arm_encoding(const struct lookup *lookup, const struct pmu *pmu, int generic,
			    struct finding *finding)
{
	static const struct {
		char name[24];
		uint8_t number;
		bool preferred;
	} events[] = {
		[PERF_COUNT_HW_CPU_CYCLES] = {"cpu_cycles", 0x11, false},
		[PERF_COUNT_HW_INSTRUCTIONS] = {"inst_retired", 0x08, false},
		[PERF_COUNT_HW_BRANCH_INSTRUCTIONS] = {"br_retired", 0x21, true},
		[PERF_COUNT_HW_BRANCH_MISSES] = {"br_mis_pred_retired", 0x22, true},
	};
	const struct core_query query = query_of(lookup, pmu, &finding->modifiers);
	char terms[PMU_TEXT_SIZE];

	if (lookup->host->cpu.vendor != VENDOR_ARM || (size_t)generic >= ARRAY_SIZE(events))
		return 0;

	const int r = pmu_read_file(lookup->host, pmu, "events", events[generic].name, "", terms);
	if (r < 0)
		return r == -ENOENT ? 0 : read_failure(lookup->error, r, pmu->name);

	struct encoding encoding = {
		.code = {.type = PERF_TYPE_RAW, .config = events[generic].number},
		.via = VIA_SYSFS,
		.scale = 1,
	};
	if (encoder_apply(&query, &encoding, NULL) < 0)
		return 0;
	if (events[generic].preferred)
		finding->n_encodings = 0;
	return add_encoding(lookup, pmu, encoding, finding);
}

static int take_builtin_event(const struct lookup *lookup, const struct pmu *pmu,
			      const struct builtin_event *event, struct finding *finding)
{
	int r = 0;

	finding->known = finding->finished = true;
	finding->precise = event->precise;
	finding->reason = event->reason;
	finding->detail = event->detail;
	for (size_t i = 0; i < MIN(event->n_encodings, MAX_ENCODINGS - 1) && r == 0; i++)
		r = add_encoding(lookup, pmu, event->encodings[i], finding);
	if (r < 0 || event->generic == BUILTIN_NO_GENERIC)
		return r;
	return add_generic_encoding(lookup, pmu, PERF_TYPE_HARDWARE, (uint64_t)event->generic,
				    finding)
		       ?: add_arm_encoding(lookup, pmu, event->generic, finding);
}

static int describe_generic(const struct lookup *lookup, const struct generic_event *generic,
			    struct finding *finding)
{
	finding->stem = arena_strdup(lookup->arena, generic->name);
	finding->description = arena_strdup(lookup->arena, generic->description);
	return finding->stem && finding->description ? 0 : error_no_memory(lookup->error);
}

int find_generic(const struct lookup *lookup, const struct pmu *pmu, const char *name,
		 struct finding *ret)
{
	const struct core_query query = query_of(lookup, pmu, &lookup->spelling->modifiers);
	struct generic_event generic;
	struct builtin_event event;

	if (!pmu->core || !generic_find(name, &generic) || generic.type == PERF_TYPE_SOFTWARE)
		return 0;
	ret->modifiers = query.modifiers;
	ret->finished = true;

	int r = describe_generic(lookup, &generic, ret);
	if (r < 0)
		return r;
	if (generic.type == PERF_TYPE_HW_CACHE)
		return add_generic_encoding(lookup, pmu, generic.type, generic.config, ret);
	r = fallback_of_generic(&query, (int)generic.config, lookup->arena, &event, lookup->error);
	return r < 0 ? r : take_builtin_event(lookup, pmu, &event, ret);
}

/* Only a table can tell its qualifiers from modifiers, so it reads the words after colons. */
static struct modifiers modifiers_outside_name(const struct spelling *spelling)
{
	struct modifiers modifiers = spelling->pmu ? spelling->modifiers : spelling->keys;
	char word[SPELLING_MAX_LENGTH + 1];

	/* A term may supply what the name leaves open. One that is wrong is reported later. */
	for (size_t i = 0; i < spelling->n_terms; i++) {
		if (!spelling->terms[i].value)
			continue;
		snprintf(word, sizeof(word), "%s=%s", spelling->terms[i].name,
			 spelling->terms[i].value);
		modifiers_parse(&modifiers, word, NULL);
	}
	return modifiers;
}

int find_builtin(const struct lookup *lookup, const struct pmu *pmu, const char *name,
		 struct finding *ret)
{
	const struct spelling *spelling = lookup->spelling;
	const struct modifiers outside = modifiers_outside_name(spelling);
	const struct core_query query = query_of(lookup, pmu, &outside);
	struct builtin_event event;

	if (!pmu->core && strcmp(pmu->kind, BUILTIN_UNCORE_PMU) != 0)
		return 0;
	/* The prefix asks for the umasks and defaults of libpfm4's own table. */
	if (spelling->prefix && libpfm_model_of(&lookup->host->cpu))
		return 0;

	const int r = builtin_lookup(&query, spelling->pmu ? name : spelling->text, lookup->arena,
				     &event, lookup->error);
	if (r <= 0 || pmu->core != (event.class == EVENT_CORE))
		return MIN(r, 0);
	ret->stem = event.stem;
	ret->description = event.description;
	ret->by_alias = event.by_alias;
	ret->modifiers = event.modifiers;
	return take_builtin_event(lookup, pmu, &event, ret);
}

static int check_software_modifiers(const struct lookup *lookup, const struct generic_event *event)
{
	const struct modifiers *modifiers = &lookup->spelling->modifiers;
	const bool user = modifiers_user_only(modifiers);

	switch (event->config) {
	case PERF_COUNT_SW_CPU_CLOCK:
	case PERF_COUNT_SW_TASK_CLOCK:
		if (!user && !modifiers_kernel_only(modifiers))
			return 0;
		return error_set(lookup->error, -EINVAL,
				 ":%c is refused on %s: Linux ignores it and counts all the time",
				 user ? 'u' : 'k', event->name);
	case PERF_COUNT_SW_PAGE_FAULTS:
	case PERF_COUNT_SW_PAGE_FAULTS_MIN:
	case PERF_COUNT_SW_PAGE_FAULTS_MAJ:
	case PERF_COUNT_SW_ALIGNMENT_FAULTS:
	case PERF_COUNT_SW_EMULATION_FAULTS:
		return 0;
	default:
		if (!user)
			return 0;
		return error_set(lookup->error, -EINVAL,
				 ":u is refused on %s: they happen in the kernel, so the count "
				 "would always be zero",
				 event->name);
	}
}

int find_software(const struct lookup *lookup, struct finding *ret)
{
	struct generic_event event;

	if (!generic_find(lookup->spelling->name, &event) || event.type != PERF_TYPE_SOFTWARE)
		return 0;

	int r = check_software_modifiers(lookup, &event);
	if (r == 0)
		r = describe_generic(lookup, &event, ret);
	if (r < 0)
		return r;
	finding_add(ret, VIA_SOFTWARE, event.type, event.config);
	if (event.config == PERF_COUNT_SW_CPU_CLOCK || event.config == PERF_COUNT_SW_TASK_CLOCK)
		return finding_scale(lookup, ret, 1, "ns");
	return 0;
}
