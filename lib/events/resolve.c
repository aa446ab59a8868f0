/* From the sources' answer to a resolution, with a reason for whatever cannot be counted. */
#include <string.h>

#include "lib/cpu/features.h"
#include "lib/events/catalog.h"
#include "lib/events/finish.h"
#include "lib/events/non-events.h"
#include "lib/events/reading.h"
#include "lib/events/search.h"
#include "lib/events/sources/files.h"
#include "lib/events/sources/sysfs.h"
#include "lib/events/sources/tracepoint-filter.h"
#include "lib/events/syntax/generic-names.h"
#include "lib/events/syntax/modifier-words.h"
#include "lib/events/terms.h"

static int explain_no_pmu(const struct lookup *lookup, struct finding *finding)
{
	if (lookup->host->described)
		return finding_refuse(lookup, finding, REASON_NO_PMU,
				      "the described CPU reports no performance counters");
	if (lookup->host->cpu.hypervisor[0])
		return finding_refuse(
			lookup, finding, REASON_NO_PMU,
			"this virtual machine has no hardware PMU; enable PMU "
			"pass-through in the hypervisor (KVM: -cpu host,pmu=on) or use "
			"an instance type that has it");
	return finding_refuse(lookup, finding, REASON_NO_PMU,
			      "the kernel offers no hardware PMU in %s/" PMU_DEVICES "; in a "
			      "virtual machine enable PMU pass-through, else see what `dmesg` says "
			      "of performance events",
			      lookup->host->kernel->sysfs);
}

/* Linux names these only where the PMU has the counter, and no event file would help. */
static bool needs_slots_counter(const struct lookup *lookup, const struct answer_part *part)
{
	static const char names[] = "slots,topdown-retiring,topdown-bad-spec,topdown-fe-bound,"
				    "topdown-be-bound";
	const char *name = lookup->spelling->name;

	return part->pmu->core && lookup->host->cpu.vendor == VENDOR_INTEL &&
	       !lookup->catalog->no_core_pmu && name && names_include(names, name, strlen(name));
}

/* Returns 1 if the name is that of one of this CPU's metrics or of a group of them, 0, or -errno.
 */
static int is_vendor_metric(const struct lookup *lookup)
{
	const char *name = lookup->spelling->name;
	const struct metric_table *table;

	if (!name || strpbrk(name, ".:"))
		return 0;

	const int r = event_files_metrics(lookup->catalog->files, &table, lookup->error);
	for (const struct file_metric *metric = r == 0 ? table->first : NULL; metric;
	     metric = metric->next)
		if (metric_is_selected(metric, name))
			return 1;
	return r;
}

static int explain_unknown(const struct lookup *lookup, const struct answer_part *part,
			   struct finding *finding)
{
	CLEANUP(buffer_release) struct buffer text = {0};
	const char *advice = non_event_advice(lookup->spelling->text);
	const char *name = lookup->spelling->name ?: "";
	const char *letter = strrchr(name, ':');

	if (needs_slots_counter(lookup, part))
		return finding_refuse(lookup, finding, REASON_UNSUPPORTED, "%s",
				      no_slots_counter(lookup->host));

	int r = advice ? 0 : is_vendor_metric(lookup);
	if (advice || r != 0)
		return r < 0 ? r
			     : finding_refuse(lookup, finding, REASON_UNKNOWN, "%s",
					      advice ?: VENDOR_METRIC_ADVICE);
	if (letter && letter[1] && !letter[2] && strchr(name, '.') &&
	    modifiers_perf_meaning(letter[1]))
		return finding_refuse(lookup, finding, REASON_UNKNOWN, "%s %s", letter,
				      modifiers_perf_meaning(letter[1]));
	if (lookup->spelling->pmu || lookup->spelling->prefix_pmu)
		buffer_printf(&text, "%s has no such event here", part->kind);
	else
		buffer_printf(&text, "no event of this name is known for %s",
			      lookup->host->cpu.name);
	buffer_puts(&text, "; `pmcd list` shows the names");

	if (!cpu_has(&lookup->host->cpu, CPU_NO_EVENT_FILES) &&
	    (part->pmu->core || text_after(part->kind, "uncore")))
		r = event_files_advise(lookup->catalog->files, &text, lookup->error);
	if (r < 0)
		return r;
	if (!buffer_text(&text))
		return error_no_memory(lookup->error);
	return finding_refuse(lookup, finding, REASON_UNKNOWN, "%s", text.data);
}

static int settle(const struct lookup *lookup, struct answer_part *part, bool known_elsewhere)
{
	struct finding *finding = &part->finding;

	if (!finding->known) {
		finding->modifiers = lookup->spelling->modifiers;
		if (!known_elsewhere)
			return explain_unknown(lookup, part, finding);
		return finding_refuse(lookup, finding, REASON_UNSUPPORTED,
				      "the cores of %s do not have this event", part->kind);
	}
	if (!part->pmu && strcmp(part->kind, "software") != 0 &&
	    strcmp(part->kind, "tracepoint") != 0) {
		finding->modifiers = lookup->spelling->modifiers;
		return 0;
	}

	const int r = finding_finish(lookup, part->pmu, finding);
	if (r == 0 && part->pmu && part->pmu->core && lookup->catalog->no_core_pmu)
		return explain_no_pmu(lookup, finding);
	return r;
}

/* A sum over units that count different things, or over some of them, would be a wrong number. */
static int check_units_agree(const struct lookup *lookup, struct answer *answer)
{
	struct finding *first = &answer->parts[0].finding;

	if (first->n_encodings == 0 || first->encodings[0].via != VIA_SYSFS)
		return 0;
	for (size_t i = 1; i < answer->n_units; i++) {
		const struct pmu *unit = answer->units[i];
		struct finding other = {0};
		const int r = lookup->spelling->pmu
				      ? find_terms(lookup, unit, find_anywhere, &other)
				      : find_in_sysfs(lookup, unit, lookup->spelling->name, &other);

		if (r < 0)
			return r;
		other.encodings[0].code.type = first->encodings[0].code.type;
		if (other.n_encodings == 0 ||
		    other.encodings[0].scale != first->encodings[0].scale ||
		    !event_code_equal(&other.encodings[0].code, &first->encodings[0].code))
			return finding_refuse(
				lookup, first, REASON_UNSUPPORTED,
				"%s does not have this event as %s has; name one unit", unit->name,
				answer->units[0]->name);
	}
	return 0;
}

static int make_route(const struct lookup *lookup, const struct answer *answer,
		      const struct answer_part *part, struct route *ret)
{
	const struct finding *finding = &part->finding;
	const bool counts = finding->n_encodings > 0;

	*ret = (struct route){
		.pmu = arena_strdup(lookup->arena, part->kind),
		.units = answer->units,
		.n_units = answer->n_units,
		.encodings = arena_copy(lookup->arena, finding->encodings, finding->n_encodings,
					sizeof(*finding->encodings)),
		.n_encodings = finding->n_encodings,
		.reason = counts ? REASON_NONE : finding->reason,
		.detail = counts ? NULL : finding->detail,
	};
	return ret->pmu && ret->encodings ? 0 : error_no_memory(lookup->error);
}

/* The finding that speaks for the event: one that can count, else one that knew the name. */
static const struct finding *best_finding(const struct answer *answer, const struct finding *known)
{
	for (size_t i = answer->n_parts; i-- > 0;) {
		if (answer->parts[i].finding.n_encodings > 0)
			return &answer->parts[i].finding;
	}
	return known ? known : &answer->parts[0].finding;
}

static int summarise(const struct lookup *lookup, const struct answer *answer,
		     const struct finding *best, struct resolution *ret)
{
	struct route *routes = ARENA_NEW(lookup->arena, struct route, answer->n_parts);
	const char *stem =
		spelling_stem(lookup->spelling, best->stem, &best->modifiers, lookup->arena);

	if (!routes || !stem)
		return error_no_memory(lookup->error);
	if (!*stem)
		return error_set(lookup->error, -EINVAL, "%s needs a letter or a digit",
				 lookup->spelling->label ? "name=" : "the name");
	for (size_t i = 0; i < answer->n_parts; i++) {
		const int r = make_route(lookup, answer, &answer->parts[i], &routes[i]);

		if (r < 0)
			return r;
	}
	*ret = (struct resolution){
		.stem = stem,
		.unit = best->unit,
		.description = best->description,
		.class = answer->class,
		.mode = modifiers_mode(&best->modifiers),
		.pinned = best->modifiers.value[MODIFIER_PINNED],
		.user_only = modifiers_user_only(&best->modifiers),
		.kernel_only = modifiers_kernel_only(&best->modifiers),
		.raw = best->raw,
		.pmu_named = answer->pmu_named,
		.precise = best->precise,
		.routes = routes,
		.n_routes = answer->n_parts,
		.reason = best->n_encodings ? REASON_NONE : best->reason,
		.detail = best->n_encodings ? NULL : best->detail,
	};
	return 0;
}

static bool names_missing_pmu(const struct spelling *spelling, const struct answer *answer)
{
	return spelling->pmu && answer->parts && !answer->parts[0].pmu &&
	       !is_wildcard(spelling->pmu);
}

/*
 * What stands before a slash is a PMU if the host has one of that name, or else an event if it is
 * known as one, as in stall_slot/name=stalls/.
 */
static int read_and_search(const struct lookup *lookup, const struct event_request *request,
			   struct arena *scratch, struct spelling *spelling, struct answer *answer)
{
	struct spelling as_event;
	struct answer other;
	struct lookup second = *lookup;
	int r = spelling_read(lookup->catalog, request, false, scratch, spelling, lookup->error);
	const bool malformed = r == -EINVAL;

	r = r ?: search(lookup, scratch, answer);
	if (malformed && non_event_advice(request->spelling))
		return error_set(lookup->error, r, "%s", non_event_advice(request->spelling));
	if (malformed ? !strchr(request->spelling, '/')
		      : r < 0 || !names_missing_pmu(spelling, answer))
		return r;

	second.spelling = &as_event;
	second.error = NULL;

	const int retried = spelling_read(lookup->catalog, request, true, scratch, &as_event, NULL)
				    ?: search(&second, scratch, &other);
	if (retried == -ENOMEM)
		return error_no_memory(lookup->error);
	if (retried < 0 || !answer_known(&other))
		return r;
	*spelling = as_event;
	*answer = other;
	return 0;
}

static int apply_filter(const struct lookup *lookup, const char *filter, struct answer *answer)
{
	if (!filter || !answer_known(answer))
		return 0;
	if (strcmp(answer->parts[0].kind, "tracepoint") != 0)
		return error_set(lookup->error, -EINVAL, "only a tracepoint takes a filter");
	return tracepoint_set_filter(lookup, filter, &answer->parts[0].finding);
}

int catalog_resolve(struct catalog *catalog, const struct event_request *request,
		    struct arena *arena, struct resolution *ret, struct error *error)
{
	CLEANUP(arena_release) struct arena scratch = {0};
	struct spelling spelling;
	const struct lookup lookup = {catalog,           catalog->host, &spelling,
				      request->confined, arena,         error};
	const struct finding *known = NULL;
	struct answer answer = {0};

	int r = read_and_search(&lookup, request, &scratch, &spelling, &answer)
			?: check_units_agree(&lookup, &answer)
			?: apply_filter(&lookup, request->filter, &answer);
	if (r != 0)
		return r;
	for (size_t i = 0; i < answer.n_parts; i++) {
		if (answer.parts[i].finding.known)
			known = &answer.parts[i].finding;
	}
	for (size_t i = 0; i < answer.n_parts && r == 0; i++)
		r = settle(&lookup, &answer.parts[i], known);
	return r < 0 ? r : summarise(&lookup, &answer, best_finding(&answer, known), ret);
}
