#pragma once

#include "daemon/collect/collector.h"

/* A collector that runs on the calling thread, for the commands that count without a daemon. */
struct local_collector {
	struct kernel *kernel;
	struct store store;
	struct deferred_executor jobs;
	struct collector *collector; /* NULL until it is started */
	bool whole_run;              /* formulas are over the whole run, not over an interval */
};

void local_collector_init(struct local_collector *local, struct kernel *kernel);

/* Closes the counters. It may be started again afterwards. */
void local_collector_stop(struct local_collector *local);

/* Plans the config, which it takes over, and opens its counters. Returns 0 or -errno. */
int local_collector_start(struct local_collector *local, struct config *config,
			  const struct plan_options *options, struct error *error);

bool local_collector_counts_anything(const struct local_collector *local);

/* As collector_work(), and also runs the scans that it asks for. */
bool local_collector_work(struct local_collector *local);
