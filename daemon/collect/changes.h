#pragma once

/* What a scan hands to the loop. Of the scan's own state, the loop sees nothing else. */

#include "daemon/collect/source.h"

struct source_change {
	struct source *source;
	struct target *target; /* that it adds to from now on; NULL closes it */
	bool is_new;
	TAILQ_ENTRY(source_change) link;
};

/* A target that gains or loses a source. */
struct target_change {
	struct target *target;
	bool has_sources;
	STAILQ_ENTRY(target_change) link;
};

/* What left no room for a target. */
enum drop_cause {
	DROPPED_BY_MAX_TARGETS,
	DROPPED_BY_MAX_SERIES,
	DROPPED_BY_FULL_MAP,
};

struct scan_outcome {
	int failure; /* -errno if the scan did not get to its end */
	struct availability report;
	size_t n_dropped;
	enum drop_cause drop_cause;
	uint64_t uncounted; /* CPU time that was found to have passed with no counter */
};

struct changes {
	TAILQ_HEAD(, source_change) sources;
	STAILQ_HEAD(, target_change) targets;
	struct scan_outcome outcome;
};
