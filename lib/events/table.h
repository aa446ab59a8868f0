#pragma once

#include "lib/events/modifiers.h"

/* The data of lib/events/tables, whose format tables.awk describes. Texts are offsets. */

enum table_id {
	TABLE_ARCHITECTURAL,
	TABLE_P6,
	TABLE_NETBURST,
	TABLE_CORE2,
	TABLE_ATOM,
	TABLE_NEHALEM,
	TABLE_NEHALEM_UNCORE,
	TABLE_ZEN2,
	TABLE_ZEN3,
	TABLE_ZEN4,
	TABLE_ZEN5,
	N_TABLES,
	TABLE_NONE = N_TABLES,
};

struct qualifier {
	uint32_t name;
	uint16_t value;
	uint8_t shift;
	uint8_t field : 6;
	bool required : 1;
	bool exclusive : 1;
};

struct row {
	uint64_t config;
	uint32_t name;
	uint32_t aliases;
	uint32_t description;
	uint32_t tagger;
	uint32_t period;
	uint16_t config1;
	uint16_t wide;
	uint16_t first_qualifier;
	uint8_t n_qualifiers;
	uint8_t counters; /* 0 for all */
};

const char *table_name(enum table_id table);
const struct row *table_rows(enum table_id table, size_t *n);
const char *table_text(uint32_t offset);
const struct qualifier *row_qualifiers(const struct row *row);

/* The table of the model's own core events, or TABLE_NONE. */
enum table_id table_of_cpu(const struct cpu_identity *cpu);

/* The first row of that table with this PERFEVTSEL event code, or NULL. */
const struct row *table_find_code(const struct cpu_identity *cpu, uint8_t event);

/* Sets a qualifier in a code. `first` clears what the row has in that field by default. */
void qualifier_apply(const struct row *row, const struct qualifier *qualifier, bool first,
		     struct event_code *code);

/* Whether a field that the row needs is 0 in this code, so that the counter would stay 0. */
bool row_selects_nothing(const struct row *row, const struct event_code *code);

#define MAX_NAME_SIZE 256

/* A spelling, understood. */
struct table_match {
	enum table_id table;
	const struct row *row;
	bool by_alias;
	struct event_code code;     /* with the qualifiers, without the modifiers */
	struct modifiers modifiers; /* the caller's, and the spelling's */
	char name[MAX_NAME_SIZE];   /* the row's name and the qualifiers, parted by dots */
};

/*
 * Finds the longest name that takes the rest of the spelling as its qualifiers and modifiers. Among
 * equals an earlier table wins, then a name over an alias. `ids` may hold TABLE_NONE. Returns 1, 0
 * or -EINVAL.
 */
int table_match(const enum table_id *ids, size_t n_ids, const char *spelling,
		const struct modifiers *modifiers, struct table_match *ret, struct error *error);
