#pragma once

#include "lib/host/pmu.h"

/* Calls add for each PMU that Linux would give this CPU, until it fails. Strings are in arena. */
int pmu_each_assumed(const struct cpu_identity *cpu, struct arena *arena,
		     int (*add)(const struct pmu *pmu, void *data), void *data);

/* Offers visit the names of the events that Linux publishes on any CPU that can be assumed. */
int pmu_each_assumed_event(int (*visit)(const char *name, void *data), void *data);
