#pragma once

#include "daemon/config/config.h"
#include "lib/kernel/kernel.h"

enum exit_status {
	EXIT_FINE = 0,
	EXIT_CANNOT = 1, /* it cannot be done here */
	EXIT_USAGE = 2,  /* bad usage or config */
};

/* The command line. A flag that was not given is NULL, 0 or empty. */
struct options {
	char *const *argv;
	const char *log_level;
	const char *config_file;
	bool config_watch;
	struct string_list listen;
	const char *web_config_file;
	const char *sysfs;
	const char *procfs;

	bool json;
	bool strict;
	const char *model;
	const char *leaf_0a;
	unsigned counters;
	struct string_list event_dirs;

	uint64_t duration; /* --for, in nanoseconds */
	struct string_list events;
	struct string_list presets;
	struct string_list metrics;
	bool all_cpus;
	unsigned pid;
	const char *cgroup;
	uint64_t interval; /* in nanoseconds */
	const char *output;

	bool batch;
	unsigned frames;
	const char *filter;
	const char *cacert;
	const char *cert;
	const char *key;

	/* What follows the subcommand: a pattern, events, or a command. NULL-terminated. */
	struct string_list arguments;
};

/* Prints the error, and gives EXIT_USAGE for -EINVAL and EXIT_CANNOT for any other code. */
enum exit_status cli_fail(int code, const struct error *error);

enum exit_status command_serve(const struct options *options, struct kernel *kernel);
enum exit_status command_stat(const struct options *options, struct kernel *kernel);
enum exit_status command_top(const struct options *options, struct kernel *kernel);
enum exit_status command_check(const struct options *options, struct kernel *kernel);
enum exit_status command_once(const struct options *options, struct kernel *kernel);
enum exit_status command_list(const struct options *options, struct kernel *kernel);
enum exit_status command_encode(const struct options *options, struct kernel *kernel);
enum exit_status command_probe(const struct options *options, struct kernel *kernel);
enum exit_status command_reload(const struct options *options, struct kernel *kernel);
enum exit_status command_pause(const struct options *options, struct kernel *kernel);
enum exit_status command_resume(const struct options *options, struct kernel *kernel);
