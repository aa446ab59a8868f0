#pragma once

#include "daemon/collect/stage.h"
#include "tests/unit/support/sim.h"

/* The daemon without its loop and HTTP, on a simulated kernel. */
struct rig {
	struct sim *sim;
	struct store store;
	struct deferred_executor jobs;
	struct collector *collector;
	struct plan_options options;
	bool replans;       /* when the collector wishes, as the daemon does */
	struct error error; /* of the last load */
};

/* Takes over the sim. A NULL config loads nothing; any other must load. */
struct rig *rig_new(struct sim *sim, const char *yaml);

/* Also asserts that no descriptor and no series is left. */
void rig_free(struct rig *rig);

/* The same checks, and then a daemon with nothing loaded on the same machine. */
void rig_restart(struct rig *rig);

/* The worker's half of a load. */
int rig_stage(struct rig *rig, const char *yaml, struct stage **ret);

/* Starts or reloads. Returns as config_parse(), plan_build() and collector_stage(). */
int rig_load(struct rig *rig, const char *yaml);

/* Lets time pass, with the samples and scans that fall due. */
void rig_run(struct rig *rig, double seconds);

/* Takes a reading, as a scrape does. */
void rig_scrape(struct rig *rig);

/* The value of a series written as in a scrape, `pmcd_cpu_ipc{cpu="0"}`; NAN if it is absent. */
double rig_value(struct rig *rig, const char *format, ...) PRINTF_LIKE(2, 3);

/* The same series itself, by `labels` without the braces; NULL if it is absent. */
const struct series *rig_series(struct rig *rig, const char *metric, const char *labels);

/* Also finds one that is absent for now but keeps its total. */
const struct series *rig_held_series(struct rig *rig, const char *metric, const char *labels);

/* How many series of a metric are present. */
size_t rig_count(struct rig *rig, const char *metric);

/* Collects what is logged from now on, in place of stderr. */
void rig_capture_log(void);

/* How often the captured log holds this text. */
size_t rig_count_logged(const char *text);
