#pragma once

#include "daemon/collect/executor.h"
#include "daemon/metrics/series.h"
#include "daemon/plan/plan.h"

/* Keeps the counters of a plan open and turns their readings into series. */
struct collector;

/* The arguments outlive it. NULL when out of memory. */
struct collector *collector_new(struct kernel *kernel, struct executor *executor,
				struct store *store);

/* Drains the executor, closes every counter and releases every series. */
void collector_free(struct collector *collector);
DEFINE_CLEANUP(struct collector *, collector_free)

/* For a long run: later plans load a BPF program if that saves interrupts. */
void collector_allow_gathering(struct collector *collector);

/* The plan in force, or NULL before the first commit. */
const struct plan *collector_plan(const struct collector *collector);
