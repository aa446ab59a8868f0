#pragma once

#include "daemon/cli/cli.h"

enum command {
	COMMAND_SERVE,
	COMMAND_STAT,
	COMMAND_TOP,
	COMMAND_CHECK,
	COMMAND_ONCE,
	COMMAND_LIST,
	COMMAND_ENCODE,
	COMMAND_PROBE,
	COMMAND_RELOAD,
	COMMAND_PAUSE,
	COMMAND_RESUME,
	N_COMMANDS,
};

/* What a command line asks for. It points into argv. */
struct invocation {
	enum command command;
	bool help;
	bool version;
	struct options options;
	struct arena arena;
};
