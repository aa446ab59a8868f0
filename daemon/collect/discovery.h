#pragma once

#include "daemon/collect/providers/perf.h"
#include "daemon/collect/scopes/scope.h"

/* A group's scope at work. As with its struct scan, one thread has it at a time. */
struct discovery {
	struct group_context context;
	const struct scope_ops *ops; /* NULL if there is nothing to count, or the scope failed */
	void *state;
	struct scan *scan;
	struct provider *provider;
	struct perf_provider perf; /* serves unless the scope has a provider of its own */
	enum reason failure;       /* why the scope did not start */
	char *failure_detail;
	bool concluded; /* the last scan has had its step on the loop */
};

/*
 * Starts the scope of discovery->context, and runs its first scan. Returns 0, also if the scope
 * cannot work here, or a shortage. It must be stopped in any case.
 */
int discovery_start(struct discovery *discovery, struct group_state *group,
		    atomic_size_t *all_series, size_t series_limit, struct error *error);

/* Returns 0 or -errno. What it found is in scan_changes() either way. */
int discovery_scan(struct discovery *discovery, const struct scan_limits *limits);

/* Loop, once after each scan. Returns 0 or -errno. */
int discovery_conclude(struct discovery *discovery);

/* Loop, once the scan's changes are in force, and when the group is retired. */
void discovery_settle(struct discovery *discovery);
void discovery_retire(struct discovery *discovery);

/* After the first scan: true, with the cause, if some of the group cannot count. */
bool discovery_first_trouble(const struct discovery *discovery, struct error *cause);

/* After the first scan: whether something did not open for want of descriptors. */
bool discovery_lacks_descriptors(const struct discovery *discovery);

/* As scan_free(). */
void discovery_stop(struct discovery *discovery, struct source_list *left);
