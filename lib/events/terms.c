/* Terms such as umask=0x1, placed by the PMU's format files. */
#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "lib/cpu/encoder.h"
#include "lib/events/finding.h"
#include "lib/events/syntax/generic-names.h"
#include "lib/events/syntax/modifier-words.h"
#include "lib/events/terms.h"

/* What the core PMU of one CPU or another takes. Any other term there is a mistake. */
static const char core_terms[] =
	"event,umask,cmask,inv,edge,any,ldlat,offcore_rsp,frontend,in_tx,in_tx_cp,snoop_rsp,eq,"
	"umask2,acr_mask,cccr,escr,ht,long,rdpmc,threshold,threshold_compare,threshold_count";

enum {
	WIDEST_CORE_EVENT = 0xffff, /* Arm's */
};

static int read_field(const struct lookup *lookup, const struct pmu *pmu, const char *term,
		      struct pmu_field *ret)
{
	static const char words[PMU_CONFIG_WORDS][8] = {"config", "config1", "config2"};
	char lower[SPELLING_MAX_LENGTH + 1] = "";

	for (unsigned word = 0; word < PMU_CONFIG_WORDS; word++) {
		*ret = (struct pmu_field){.word = word, .mask = UINT64_MAX};
		if (strcasecmp(term, words[word]) == 0)
			return 1;
	}
	for (size_t i = 0; term[i] && i < SPELLING_MAX_LENGTH; i++)
		lower[i] = (char)tolower((unsigned char)term[i]);

	int r = pmu_read_field(lookup->host, pmu, term, ret);
	if (r == -ENOENT && strcmp(lower, term) != 0)
		r = pmu_read_field(lookup->host, pmu, lower, ret);
	if (r == -ENOENT || r == -EBADMSG || r == -EFBIG)
		return 0;
	return r < 0 ? read_failure(lookup->error, r, pmu->name) : 1;
}

int finding_set_field(const struct lookup *lookup, const struct pmu *pmu, const char *term,
		      uint64_t value, struct finding *finding)
{
	struct pmu_field field;
	const int r = read_field(lookup, pmu, term, &field);

	if (r <= 0)
		return r;
	if (!pmu_field_set(&field, value, &(uint64_t){0}))
		return -ERANGE;
	for (size_t i = 0; i < finding->n_encodings; i++) {
		struct event_code *code = &finding->encodings[i].code;
		uint64_t *words[PMU_CONFIG_WORDS] = {&code->config, &code->config1, &code->config2};

		pmu_field_set(&field, value, words[field.word]);
	}
	return 1;
}

static bool user_gives(const struct spelling *spelling, const char *name)
{
	for (size_t i = 0; i < spelling->n_terms; i++) {
		if (strcasecmp(spelling->terms[i].name, name) == 0)
			return true;
	}
	return false;
}

static int set_own_term(const struct lookup *lookup, const struct pmu *pmu, const struct term *term,
			struct finding *finding)
{
	uint64_t value = 1;
	char shown[64];
	int r = -ERANGE;

	/* A source writes "?" for a value that it leaves to the user. */
	if (strcmp(term->name, "period") == 0 ||
	    (term->value && *term->value == '?' && user_gives(lookup->spelling, term->name)))
		return 0;
	if (!term->value || text_to_u64(term->value, &value) == 0)
		r = finding_set_field(lookup, pmu, term->name, value, finding);
	if (r > 0 || (r == 0 && value == 0))
		return 0;
	if (r < 0 && r != -ERANGE)
		return r;
	text_printable(term->name, shown, sizeof(shown));
	if (term->value && *term->value == '?')
		return finding_refuse(lookup, finding, REASON_UNSUPPORTED,
				      "the event needs a value for %s: write %s/EVENT,%s=N/", shown,
				      pmu->kind, shown);
	return finding_refuse(lookup, finding, REASON_UNSUPPORTED,
			      "this kernel's %s cannot take the event's term %s", pmu->kind, shown);
}

int finding_set_terms(const struct lookup *lookup, const struct pmu *pmu, const char *text,
		      struct finding *finding)
{
	struct term terms[SPELLING_MAX_WORDS];
	char copy[PMU_TEXT_SIZE];
	int r = 0;

	const bool fits = (size_t)snprintf(copy, sizeof(copy), "%s", text) < sizeof(copy);
	const int n = fits ? terms_split(copy, terms) : -EINVAL;
	if (n < 0)
		return finding_refuse(lookup, finding, REASON_UNSUPPORTED,
				      "the event's definition for %s is malformed", pmu->kind);
	for (int i = 0; i < n && r == 0 && finding->n_encodings; i++)
		r = set_own_term(lookup, pmu, &terms[i], finding);
	return r;
}

static int refuse_missing_term(const struct lookup *lookup, const struct pmu *pmu, const char *name,
			       struct finding *finding)
{
	struct nearest nearest = {.wanted = name};
	char known[sizeof(core_terms)];
	char *rest = memcpy(known, core_terms, sizeof(known));

	if (!pmu->core || names_include(core_terms, name, strlen(name)))
		return finding_refuse(lookup, finding, REASON_UNSUPPORTED,
				      "%s has no term '%s' here; its format directory in sysfs "
				      "shows those that it has",
				      pmu->kind, name);
	while (rest)
		nearest_offer(&nearest, strsep(&rest, ","));
	if (nearest.name[0])
		return error_set(lookup->error, -EINVAL, "'%s' is not a term; did you mean '%s'?",
				 name, nearest.name);
	return error_set(lookup->error, -EINVAL, "'%s' is not a term of a core PMU", name);
}

static int set_user_term(const struct lookup *lookup, const struct pmu *pmu,
			 const struct term *term, struct finding *finding)
{
	uint64_t value = 1;

	if (term->value && text_to_u64(term->value, &value) < 0)
		return error_set(lookup->error, -EINVAL,
				 "%s takes a number of at most 64 bits, not '%s'", term->name,
				 term->value);

	const int r = finding_set_field(lookup, pmu, term->name, value, finding);
	if (r == -ERANGE && pmu->core && strcasecmp(term->name, "event") == 0 &&
	    value <= WIDEST_CORE_EVENT)
		return finding_refuse(lookup, finding, REASON_UNSUPPORTED,
				      "event=0x%" PRIx64 " is out of range for this CPU", value);
	if (r == -ERANGE)
		return error_set(lookup->error, -EINVAL, "%s=%s is out of range for %s", term->name,
				 term->value, pmu->kind);
	if (r != 0 || (value == 0 && names_include(core_terms, term->name, strlen(term->name))))
		return MIN(r, 0);
	return refuse_missing_term(lookup, pmu, term->name, finding);
}

/* Pin control and the like are refused by name, whether or not sysfs has a format for them. */
static int check_refused(const struct lookup *lookup, const struct term *term)
{
	struct modifiers scratch = {0};
	char word[SPELLING_MAX_LENGTH + sizeof("=1")];
	uint64_t value;

	if (term->value && text_to_u64(term->value, &value) == 0 && value == 0)
		return 0;
	snprintf(word, sizeof(word), "%s=1", term->name);

	const int r = modifiers_parse(&scratch, word, lookup->error);
	if (r > 0 && lookup->confined && scratch.value[MODIFIER_ANY])
		return encoder_refuse_confined("any", lookup->error);
	return MIN(r, 0);
}

/* Finds the term that names an event. It stays NULL if all are fields. */
static int find_named_term(const struct lookup *lookup, const struct pmu *pmu,
			   const struct term **ret)
{
	for (size_t i = 0; i < lookup->spelling->n_terms; i++) {
		const struct term *term = &lookup->spelling->terms[i];
		struct pmu_field field;

		int r = check_refused(lookup, term);
		if (r < 0)
			return r;
		if (term->value || names_include(core_terms, term->name, strlen(term->name)))
			continue;
		r = read_field(lookup, pmu, term->name, &field);
		if (r < 0)
			return r;
		if (r == 0 && !*ret)
			*ret = term;
	}
	return 0;
}

/* A changed code is no longer the kernel's generic event, and must be checked again. */
static int reopen(const struct lookup *lookup, const struct pmu *pmu, struct finding *finding)
{
	size_t kept = 0;

	for (size_t i = 0; i < finding->n_encodings; i++) {
		if (finding->encodings[i].via != VIA_GENERIC)
			finding->encodings[kept++] = finding->encodings[i];
	}
	finding->finished = false;
	if (kept == 0 && finding->n_encodings > 0)
		return finding_refuse(lookup, finding, REASON_UNSUPPORTED,
				      "a generic event takes no terms; give %s/event=N,.../",
				      pmu->kind);
	finding->n_encodings = kept;
	return 0;
}

int find_terms(const struct lookup *lookup, const struct pmu *pmu, name_finder *find,
	       struct finding *ret)
{
	const struct spelling *spelling = lookup->spelling;
	const struct term *named = NULL;

	int r = find_named_term(lookup, pmu, &named);
	if (r == 0 && named)
		r = find(lookup, pmu, named->name, ret);
	if (r < 0 || (named && !ret->known))
		return r;
	if (!named) {
		finding_add(ret, VIA_RAW, pmu->type, 0);
		ret->raw = true;
	} else if (spelling->n_terms > 1) {
		r = reopen(lookup, pmu, ret);
	}
	for (size_t i = 0; i < spelling->n_terms && r == 0; i++) {
		if (&spelling->terms[i] != named)
			r = set_user_term(lookup, pmu, &spelling->terms[i], ret);
	}
	return r;
}
