#pragma once

#include "daemon/plan/plan.h"
#include "lib/count/counter.h"

/*
 * A provider measures the places that a scope finds. For each it opens a *source* (source.h), and
 * from then on tells the source what was counted. It need not use perf events.
 */
struct source;

/* It does not change while its group runs. */
struct group_context {
	struct kernel *kernel;
	const struct host *host;
	const struct plan_group *group;
	const struct cpuset *online; /* as of the latest tick; only for calls on the loop */
	struct shared_meter *meter;  /* for a group that the plan gives to BPF */
};

/* Whether something can be counted, and if not, why and what to do. */
struct availability {
	enum reason reason;
	const char *detail;
};

struct source_spec {
	const char *labels;      /* of the target that it adds to, built with labels_add() */
	const char *info_labels; /* for the scope's info family */
	struct counter_place place;
	/* In place of that, for the providers of BPF and of the scheduler's files. */
	const struct cgroup_node *cgroup;
	struct task_sum *sum;
	const char *file;
	/* Not NULL: open only this part, and on this unit. Otherwise all that the place has. */
	const struct plan_part *part;
	const struct pmu *unit;
};

/* The first member of a provider's own state. */
struct provider {
	const struct provider_ops *ops;
	const struct group_context *context;
};

/* open is required, and one of read and read_all. */
struct provider_ops {
	/*
	 * In a scan. Returns 0; -ESRCH if the place is gone; or -errno, and may then say why in
	 * *trouble. A part that the kernel refuses is no failure, and is marked in the source.
	 */
	int (*open)(struct provider *provider, const struct source_spec *spec,
		    struct availability *trouble, struct source **ret);

	/* In a scan: the source will be read once more at most, and then closed. */
	void (*stop)(struct provider *provider, struct source *source);

	/* After each scan, on its thread. */
	void (*end_scan)(struct provider *provider);

	/* Loop, once a scan's changes are in force. */
	void (*settle)(struct provider *provider);

	/* Loop. With `final`, no delta may be held back for a later reading. */
	void (*read)(struct source *source, uint64_t now, bool final);

	/*
	 * Loop: reads all the group's sources at once. A reading that another group began at
	 * `as_of` or later will do. A scan may be under way.
	 */
	void (*read_all)(struct provider *provider, uint64_t as_of);

	/* Loop: the first reading of a source that has a backlog. */
	void (*read_backlog)(struct source *source);

	/* Loop: how full the last reading found its buffers, if they may fill between ticks. */
	double (*fullness)(struct provider *provider);

	/* Loop: the group has been read for the last time. A scan may be under way. */
	void (*retire)(struct provider *provider);

	/* Any thread, and may block. The provider may be gone by then. */
	void (*close)(struct source *source);
};
