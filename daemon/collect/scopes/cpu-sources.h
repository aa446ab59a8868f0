#pragma once

#include "daemon/collect/scopes/scope.h"

/*
 * The state of a scope whose places are CPUs. In each scan the scope names the sources to
 * keep, and this opens, reopens and closes them to match.
 */
struct cpu_sources {
	const struct group_context *context;
	struct map by_place;
	/* As the last scan found them, which may have been between two ticks. */
	struct cpuset online;
	bool scan_again; /* after the next tick, even if they stay the same */
};

/* For struct scope_ops. Hotplug and broken counters are all that call for a scan. */
int cpu_sources_create(const struct group_context *context, void **state, enum reason *reason,
		       struct error *error);
bool cpu_sources_need_scan(void *state);
void cpu_sources_destroy(void *state);

/* Begins a scan. Returns 0 or -errno. */
int cpu_sources_begin(struct cpu_sources *sources, struct scan *scan);

/* The CPUs that the group selects. If there is none, the scan says so. Returns 0 or -errno. */
int cpu_sources_select(const struct cpu_sources *sources, struct scan *scan, struct cpuset *ret);

/* The spec's part, unit and CPU tell sources apart. Returns 0 or -ENOMEM. */
int cpu_sources_keep(struct cpu_sources *sources, struct scan *scan,
		     const struct source_spec *spec);

/*
 * Ends a scan, whose result it returns, and closes what was not kept. After a passing shortage
 * all stay; after any other failure none does, as a sum that lacks a source would pass for the
 * whole.
 */
int cpu_sources_finish(struct cpu_sources *sources, struct scan *scan, int result);

struct cpu_labeller {
	/* Appends the labels of a CPU's target. False if it has none, and so is not counted. */
	bool (*label)(const void *data, int cpu, struct buffer *labels);
	const void *data;
};

/*
 * Keeps a source on each of the CPUs, and the units of the group's uncore parts. A NULL labeller
 * gives them no labels. Returns 0 or -errno.
 */
int cpu_sources_keep_all(struct cpu_sources *sources, struct scan *scan, const struct cpuset *cpus,
			 const struct cpu_labeller *labeller);

/* A whole scan, which does that for the CPUs that the group selects. */
int cpu_sources_scan(struct cpu_sources *sources, struct scan *scan,
		     const struct cpu_labeller *labeller);

/*
 * Keeps each unit of the group's uncore parts, on the CPUs that speak for it. In scope uncore a
 * target is a PMU and a socket; elsewhere it is that of the CPU. Returns 0 or -errno.
 */
int cpu_sources_keep_units(struct cpu_sources *sources, struct scan *scan,
			   const struct cpu_labeller *labeller);
