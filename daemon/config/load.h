#pragma once

#include "daemon/config/config.h"

/* Each is given the scopes that a config may name. */

/*
 * Loads a file and its includes. NULL means the system's file, or the built-in default if that is
 * missing. Returns 0, -ENOMEM, or -EINVAL for a file that is wrong or cannot be read.
 */
int config_load(const struct scope_list *scopes, const char *path, struct config **ret,
		struct error *error);

/* The same from memory. `name` appears in errors, and includes are relative to it. */
int config_parse(const struct scope_list *scopes, const char *name, const char *text, size_t length,
		 struct config **ret, struct error *error);

/* What `pmcd once` or `pmcd stat` was given in place of a file. */
struct config_flags {
	struct string_list events;  /* each -e: events with commas between them, as in perf */
	struct string_list presets; /* each --preset */
	struct string_list vendor_metrics; /* each -M, with commas between the names */

	/* Where to count. With none of these, it is on each CPU. */
	const char *scope;
	pid_t pid;          /* in a scope of tasks */
	const char *cgroup; /* in a scope of cgroups */
	pid_t command;      /* this process from its exec on, with its children */
	const char *command_name;
};

/* With neither events nor presets, gives the default config's events. */
int config_from_flags(const struct scope_list *scopes, const struct config_flags *flags,
		      struct config **ret, struct error *error);

/*
 * A digest of the bytes of the file and all that it includes now, valid or not, for
 * --config.watch. Returns 0 or -ENOMEM.
 */
int config_digest_files(const char *path, uint64_t *ret);
