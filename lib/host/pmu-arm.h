#pragma once

#include <stdbool.h>

#include "lib/base/macros.h"
#include "lib/cpu/identity.h"

struct arm_event {
	char name[24]; /* as in sysfs */
	uint16_t number;
};

/* The common events that Linux lists in sysfs when the core has them. */
extern const struct arm_event arm_events[];
extern const size_t n_arm_events;

/* Whether a described core is taken to have one of them. An unknown core has them all. */
bool arm_event_assumed(const struct cpu_identity *cpu, unsigned number);
