#pragma once

#include "lib/count/counter.h"
#include "lib/host/seating.h"

/* The keys of a group that only some scopes take. */
enum scope_key {
	SCOPE_KEY_SAMPLE = 1 << 0,
	SCOPE_KEY_CPUS = 1 << 1,
	SCOPE_KEY_MAX_TARGETS = 1 << 2,
	SCOPE_KEY_THREAD_NAMES = 1 << 3,
	SCOPE_KEY_EXCLUDE = 1 << 4,
	SCOPE_KEY_BACKEND = 1 << 5,
	SCOPE_KEY_MATCH = 1 << 6,   /* where it applies, it is required */
	SCOPE_KEY_CGROUPS = 1 << 7, /* likewise */
};

/* How many targets a group has. */
enum scope_targets {
	TARGETS_ONE,
	TARGETS_BY_CPU,
	TARGETS_BY_DOMAIN,
	TARGETS_DISCOVERED,
};

/*
 * All that the config, the plan and the collector know of one value of `scope`. Each is defined in
 * its file of daemon/collect/scopes, and the list of them is handed to the loader of a config.
 */
struct scope {
	const char *name; /* also in the names of its metrics: pmcd_NAME_cycles_total */
	unsigned keys;    /* enum scope_key */
	enum place_kind place;
	enum scope_targets targets;
	enum cpu_domain
		domain; /* the CPUs that a target adds up; DOMAIN_CPU if it is no such sum */
	/* A target adds up several places, so two groups may mean different sums by equal labels.
	 */
	bool sums;
	bool uncore;                    /* it counts the events of a package, and no others */
	bool counts_commands;           /* `pmcd once -- CMD` moves groups to it */
	const struct family_spec *info; /* if not NULL, each target has a series of it */
	const struct scope_ops *ops;
};

/* Whether a target can lie on only one kind of core. */
static inline bool scope_keeps_core_types_apart(const struct scope *scope)
{
	return scope->targets == TARGETS_BY_CPU || scope->domain == DOMAIN_CORE;
}

/* The first is the default. */
struct scope_list {
	const struct scope *const *items;
	size_t count;
};

enum {
	MAX_SCOPES = 32,
};
