#pragma once

#include <stdio.h>

#include "daemon/cli/cli.h"

enum command {
	COMMAND_SERVE,
	COMMAND_CHECK,
	COMMAND_ONCE,
	COMMAND_LIST,
	COMMAND_ENCODE,
	COMMAND_PROBE,
	COMMAND_RELOAD,
	N_COMMANDS,
};

/* What a command line asks for. It points into argv. */
struct invocation {
	enum command command;
	bool help;
	bool version;
	const char *log_level;
	struct options options;
	struct arena arena;
};

/* Returns 0, -EINVAL or -ENOMEM. Release *ret in every case. */
int options_parse(int argc, char *const *argv, struct invocation *ret, struct error *error);
void invocation_release(struct invocation *invocation);

void options_print_help(enum command command, FILE *out);
