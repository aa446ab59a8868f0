/* Names in the built-in tables: lookup, listing and the check for typos. */
#include "lib/events/sources/builtin.h"

#include <stdio.h>
#include <string.h>

#include "lib/cpu/capacity.h"
#include "lib/cpu/constraints.h"
#include "lib/cpu/encoder.h"
#include "lib/cpu/features.h"
#include "lib/cpu/table.h"
#include "lib/events/sources/fallback.h"
#include "lib/events/sources/table-match.h"

#define TABLES_OF_A_CPU 3
#define QUALIFIER_LIST_SIZE 1024
#define UNCORE_QUEUE_FULL 0x27
#define OFFCORE_ANY_RFO 0x22

static void choose_tables(const struct cpu_identity *cpu, enum table_id ret[TABLES_OF_A_CPU])
{
	ret[0] = TABLE_ARCHITECTURAL;
	ret[1] = cpu_design(cpu)->table;
	ret[2] = cpu_has_nehalem_uncore(cpu) ? TABLE_NEHALEM_UNCORE : TABLE_NONE;
}

/* Westmere's uncore has all of Nehalem's events but one. */
static bool cpu_has_row(const struct cpu_identity *cpu, enum table_id table, const struct row *row)
{
	return table != TABLE_NEHALEM_UNCORE || !cpu_has(cpu, CPU_NO_QUEUE_FULL_EVENT) ||
	       (row->config & EVTSEL_EVENT) != UNCORE_QUEUE_FULL;
}

static void list_qualifiers(const struct row *row, const char *separator,
			    char out[QUALIFIER_LIST_SIZE])
{
	size_t length = 0;

	out[0] = '\0';
	for (size_t i = 0; i < row->n_qualifiers && length < QUALIFIER_LIST_SIZE; i++)
		length += (size_t)snprintf(out + length, QUALIFIER_LIST_SIZE - length, "%s%s",
					   i ? separator : "",
					   table_text(row_qualifiers(row)[i].name));
}

/* The tagger's own count is not used, so it does not matter whose work it sees. */
static int add_tagger(const struct row *row, struct encoding *encoding, struct arena *arena,
		      struct error *error)
{
	const enum table_id table = TABLE_NETBURST;
	struct encoding *tagger = ARENA_NEW(arena, struct encoding, 1);
	struct table_match match;

	if (!tagger)
		return error_no_memory(error);
	if (table_match(&table, 1, table_text(row->tagger), &(struct modifiers){0}, &match, NULL) <=
	    0)
		return error_set(error, -EINVAL, "the table lacks %s", table_text(row->tagger));
	*tagger = (struct encoding){.code = match.code, .via = VIA_MODEL, .scale = 1};
	tagger->code.exclude_user = encoding->code.exclude_user;
	tagger->code.exclude_kernel = encoding->code.exclude_kernel;
	netburst_needs(&tagger->code, &tagger->needs);
	encoding->companion = tagger;
	return 0;
}

static int encode_row(const struct core_query *query, const struct table_match *match,
		      struct encoding *ret, struct error *error)
{
	const struct row *row = match->row;
	char qualifiers[QUALIFIER_LIST_SIZE];

	*ret = (struct encoding){.code = match->code, .via = VIA_MODEL, .scale = 1};

	const int r = match->table == TABLE_NEHALEM_UNCORE ? uncore_apply(query, ret, error)
							   : encoder_apply(query, ret, error);
	/* A bare name that needs a qualifier here may be whole on another CPU of the fleet. */
	const bool incomplete = row_selects_nothing(row, &ret->code);
	if (r == -EINVAL || !incomplete)
		return r;
	list_qualifiers(row, ", ", qualifiers);
	return error_set(error, -EOPNOTSUPP, "%s would count nothing without a qualifier: %s",
			 table_text(row->name), qualifiers);
}

static int lookup_row(const struct core_query *query, const struct table_match *match,
		      struct arena *arena, struct builtin_event *ret, struct error *error)
{
	const struct cpu_identity *cpu = query->cpu;
	const bool uncore = match->table == TABLE_NEHALEM_UNCORE;
	char *stem = arena_strdup(arena, match->name);
	struct error why;

	*ret = (struct builtin_event){
		.stem = stem,
		.class = uncore ? EVENT_UNCORE : EVENT_CORE,
		.precise = !uncore && intel_is_precise(cpu, match->code.config),
		.by_alias = match->by_alias,
		.modifiers = query->modifiers,
		.encodings = ARENA_NEW(arena, struct encoding, 1),
		.n_encodings = 1,
		.generic = uncore ? BUILTIN_NO_GENERIC
				  : fallback_generic_of_model(cpu, match->code.config),
	};
	if (!stem || !ret->encodings)
		return error_no_memory(error);
	for (char *dot = stem; (dot = strchr(dot, '.'));)
		*dot = '_';

	const int r = encode_row(query, match, ret->encodings, &why);
	if (r == -EOPNOTSUPP)
		return fallback_unsupported(ret, why.text, arena, error);
	if (r < 0)
		return error_set(error, r, "%s", why.text);
	return match->row->tagger ? add_tagger(match->row, ret->encodings, arena, error) : 0;
}

/* Where the qualifiers add up to one of Intel's own names, that means what Intel's file says. */
static void prefer_intel_meaning(const char *spelling, struct table_match *match)
{
	const char *response = text_after(match->name, "offcore_response_0.any_data.");
	const char *qualifiers = match->name + strlen(table_text(match->row->name));

	/* libpfm4, which writes colons, takes reads for ownership for data too. */
	if (response && !strchr(response, '.') && spelling[strcspn(spelling, ".:")] == '.')
		match->code.config1 &= ~(uint64_t)OFFCORE_ANY_RFO;
	if (match->table == TABLE_ATOM && strcmp(qualifiers, ".all_agents") == 0)
		match->code.config |= match->row->wide;
}

int builtin_lookup(const struct core_query *query, const char *spelling, struct arena *arena,
		   struct builtin_event *ret, struct error *error)
{
	struct core_query whole = *query;
	enum table_id tables[TABLES_OF_A_CPU];
	struct table_match match;
	int r;

	choose_tables(query->cpu, tables);
	r = table_match(tables, TABLES_OF_A_CPU, spelling, &query->modifiers, &match, error);
	if (r <= 0)
		return r;
	if (!cpu_has_row(query->cpu, match.table, match.row))
		return 0;

	prefer_intel_meaning(spelling, &match);
	whole.modifiers = match.modifiers;
	if (match.table == TABLE_ARCHITECTURAL)
		r = fallback_of_architectural(&whole, match.row->config, arena, ret, error);
	else
		r = lookup_row(&whole, &match, arena, ret, error);
	ret->description = table_text(match.row->description);
	return r < 0 ? r : 1;
}

/* An architectural event is listed where one of its encodings exists, with that encoding's
 * counters. */
static int architectural_needs(const struct core_query *query, const struct row *row,
			       struct counter_needs *ret)
{
	CLEANUP(arena_release) struct arena arena = {0};
	struct builtin_event event;
	const int r = fallback_of_architectural(query, row->config, &arena, &event, NULL);

	if (r < 0 || event.n_encodings == 0)
		return r;
	*ret = event.encodings[0].needs;
	return 1;
}

struct table_walk {
	struct core_query query;
	int (*visit)(const struct builtin_entry *, void *data);
	void *data;
};

/* On Zen and in the uncore people know an event and its umask as one name. */
static int visit_umasks(const struct table_walk *listing, const struct row *row,
			struct builtin_entry entry)
{
	char name[MAX_NAME_SIZE];
	int r = 0;

	entry.qualifiers = "";
	if (row->n_qualifiers == 0 || !row_qualifiers(row)->required)
		r = listing->visit(&entry, listing->data);
	entry.name = name;
	for (size_t i = 0; i < row->n_qualifiers && r == 0; i++) {
		snprintf(name, sizeof(name), "%s.%s", table_text(row->name),
			 table_text(row_qualifiers(row)[i].name));
		r = listing->visit(&entry, listing->data);
	}
	return r;
}

static int visit_row(const struct table_walk *listing, enum table_id table, const struct row *row)
{
	const struct cpu_identity *cpu = listing->query.cpu;
	const struct event_code code = {.type = PERF_TYPE_RAW, .config = row->config};
	char qualifiers[QUALIFIER_LIST_SIZE];
	struct builtin_entry entry = {
		.table = table_name(table),
		.name = table_text(row->name),
		.aliases = table_text(row->aliases),
		.qualifiers = qualifiers,
		.description = table_text(row->description),
		.period = row->period,
		.uncore = table == TABLE_NEHALEM_UNCORE,
	};

	list_qualifiers(row, ",", qualifiers);
	entry.precise = !entry.uncore && intel_is_precise(cpu, row->config);
	if (table == TABLE_ARCHITECTURAL) {
		const int r = architectural_needs(&listing->query, row, &entry.needs);
		if (r <= 0)
			return r;
	} else if (entry.uncore) {
		uncore_needs(row->config, &entry.needs);
	} else {
		core_needs(&listing->query, &code, &entry.needs);
	}
	if (entry.uncore || cpu->vendor == VENDOR_AMD)
		return visit_umasks(listing, row, entry);
	return listing->visit(&entry, listing->data);
}

int builtin_each(const struct host *host, int (*visit)(const struct builtin_entry *, void *data),
		 void *data)
{
	const struct table_walk listing = {
		{.cpu = &host->cpu, .smt = host->smt, .pmu = "cpu"}, visit, data};
	enum table_id tables[TABLES_OF_A_CPU];
	int r = 0;

	choose_tables(&host->cpu, tables);
	for (size_t i = 0; i < TABLES_OF_A_CPU; i++) {
		size_t n;

		for (const struct row *row = table_rows(tables[i], &n); n > 0 && r == 0; n--, row++)
			if (cpu_has_row(&host->cpu, tables[i], row))
				r = visit_row(&listing, tables[i], row);
	}
	return r;
}

static void offer_row(const struct row *row, struct nearest *nearest)
{
	const char *aliases = table_text(row->aliases);
	char name[MAX_NAME_SIZE];

	nearest_offer(nearest, table_text(row->name));
	for (size_t i = 0; i < row->n_qualifiers; i++) {
		snprintf(name, sizeof(name), "%s.%s", table_text(row->name),
			 table_text(row_qualifiers(row)[i].name));
		nearest_offer(nearest, name);
	}
	while (*aliases) {
		const size_t length = strcspn(aliases, ",");

		snprintf(name, sizeof(name), "%.*s", (int)length, aliases);
		nearest_offer(nearest, name);
		aliases += length + (aliases[length] == ',');
	}
}

bool builtin_known_anywhere(const char *spelling, struct nearest *nearest)
{
	struct table_match match;

	for (enum table_id table = 0; table < N_TABLES; table++)
		if (table_match(&table, 1, spelling, &(struct modifiers){0}, &match, NULL) != 0)
			return true;
	for (enum table_id table = 0; table < N_TABLES; table++) {
		size_t n;

		for (const struct row *row = table_rows(table, &n); n > 0; n--, row++)
			offer_row(row, nearest);
	}
	return false;
}
