#pragma once

#include "lib/cpu/features.h"
#include "lib/cpu/modifiers.h"

/* The data of lib/cpu/tables, whose format tables.awk describes. Texts are offsets. */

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

/* The first row of the CPU's own table with this PERFEVTSEL event code, or NULL. */
const struct row *table_find_code(const struct cpu_identity *cpu, uint8_t event);

/* Sets a qualifier in a code. `first` clears what the row has in that field by default. */
void qualifier_apply(const struct row *row, const struct qualifier *qualifier, bool first,
		     struct event_code *code);

/* Whether a field that the row needs is 0 in this code, so that the counter would stay 0. */
bool row_selects_nothing(const struct row *row, const struct event_code *code);
