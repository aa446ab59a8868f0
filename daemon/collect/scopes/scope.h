#pragma once

#include "daemon/collect/scan.h"

/*
 * A scope finds what a group counts. For each place (a CPU, a thread, a cgroup on a CPU) it has a
 * source opened, and names by its labels the target that the source adds to. Sources with equal
 * labels are summed, and a target is gone when its last source is closed. Measuring, formulas,
 * ownership, limits and linger are not its concern.
 *
 * A group's calls never overlap, but for note() and retire(). Those on a worker may block, and
 * those of two groups may run at once. create, scan and destroy are required.
 */
struct scope_ops {
	/*
	 * Worker. The context outlives the state. Returns 0; a shortage, which fails the load; or
	 * another -errno with *reason and a sentence: then the group counts nothing, and its events
	 * say why.
	 */
	int (*create)(const struct group_context *context, void **state, enum reason *reason,
		      struct error *error);

	/* Worker, after create(). The state's own provider, or NULL for perf events. */
	struct provider *(*provider)(void *state);

	/* Loop, after each tick. False saves waking the worker; a dead source wakes it anyway. */
	bool (*needs_scan)(void *state);

	/* Worker. After a failure, what it did so far is applied and the next scan goes on. */
	int (*scan)(void *state, struct scan *scan);

	/* Loop: the last step of each scan, for what only the loop knows. Returns as scan(). */
	int (*conclude)(void *state, struct scan *scan);

	/* Loop, once a scan's changes are in force. */
	void (*settle)(void *state);

	/* Loop: the group has been read for the last time. A scan may be under way. */
	void (*retire)(void *state);

	/* Worker. Sources that are still open are closed for it. */
	void (*destroy)(void *state);

	/* Loop. A sentence for the log and the page, or NULL. Only settle() may change it. */
	const char *(*note)(const void *state);
};
