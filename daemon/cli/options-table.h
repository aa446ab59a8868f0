#pragma once

#include <stdio.h>

#include "daemon/cli/invocation.h"

/* The commands and flags, as data for both the parser and --help. */

struct command_spec {
	const char *name;     /* empty for serving */
	const char *operands; /* as the usage line shows them */
	unsigned min_operands;
	unsigned max_operands;
	const char *summary;
};

enum flag_kind {
	FLAG_SWITCH,
	FLAG_TEXT,
	FLAG_DIRECTORY,
	FLAG_DURATION,
	FLAG_INTERVAL, /* a duration that is not too short to repeat */
	FLAG_COUNTERS,
	FLAG_NUMBER,
	FLAG_LIST, /* may be repeated */
};

struct flag_spec {
	const char *name;
	char letter;
	enum flag_kind kind;
	size_t offset;     /* of its value in struct invocation */
	unsigned commands; /* that take it, one bit each */
	const char *value; /* what --help calls the value */
	const char *help;
};

extern const struct command_spec command_specs[N_COMMANDS];

/* Ends with a flag that has no name. */
extern const struct flag_spec flag_specs[];

static inline bool flag_applies(const struct flag_spec *flag, enum command command)
{
	return flag->commands & 1U << command;
}

void options_print_help(enum command command, FILE *out);
