#pragma once

#include "lib/cpu/table.h"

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
