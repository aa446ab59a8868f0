#pragma once

#include <regex.h>

#include "lib/base/error.h"

enum {
	/* Sizes count characters, with each repeat written out. */
	PATTERN_MAX_SIZE = 512,
	PATTERN_MAX_TOTAL = 32768,
};

/* A compiled POSIX extended regular expression, in a list of a config's own. */
struct pattern {
	regex_t regex;
	struct pattern *next;
	size_t total_cost; /* with those after it */
};

/*
 * Refuses what would cost regcomp() or regexec() much time or memory. Returns its cost, counted in
 * plain characters, or -EINVAL.
 */
int pattern_cost(const char *text, struct error *error);

/* Compiles such a text and puts it at the head of the list. Returns 0, -ENOMEM or -EINVAL. */
int pattern_add(struct pattern **list, const char *text, struct error *error);
void pattern_free_all(struct pattern *list);
