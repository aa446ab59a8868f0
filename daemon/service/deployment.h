#pragma once

#include "daemon/collect/collector.h"
#include "daemon/service/health.h"
#include "daemon/service/kept-totals.h"
#include "daemon/service/settings.h"
#include "daemon/service/supervisor.h"

/* All that a config puts in force. The start and each reload change it whole, or not at all. */
struct deployment {
	const struct service_settings *settings;
	struct kernel *kernel;
	struct store store;
	struct collector *collector;
	struct supervisor supervisor;
	struct service_health health;
	struct listeners listeners;
	bool activated; /* the listeners are systemd's, and never change */
	struct buffer packed_web_config;
	bool tls;
	bool paused; /* the plan in force has no hardware events */
	struct kept_totals kept_totals;
};

/* A config that has been loaded, and is not yet in force. Start from {0}. */
struct candidate {
	struct plan *plan;
	struct stage *stage;
	struct buffer packed_web_config;
	bool tls;
	bool paused; /* set by the caller, before the load */
};

/*
 * Reads the files and opens the new counters. It blocks, so once the loop runs it belongs in a job
 * of WORKER_LOAD. Returns 0, -EINVAL for a wrong file, or another -errno.
 */
int candidate_load(struct candidate *candidate, const struct deployment *deployment,
		   struct error *error);

/* The same for the config that is in force, on the host as it is now. */
int candidate_replan(struct candidate *candidate, const struct deployment *deployment,
		     struct error *error);

/* On the loop. Returns 0, or -errno with nothing changed. */
int candidate_apply(struct candidate *candidate, struct deployment *deployment,
		    struct error *error);

/* The same after candidate_replan(). */
int candidate_apply_plan(struct candidate *candidate, struct deployment *deployment,
			 struct error *error);

/* On the loop, after any of the above, whatever they returned. */
void candidate_release(struct candidate *candidate, const struct deployment *deployment);
