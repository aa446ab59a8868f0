#pragma once

/* What a CPU is and can do, by its row in the table of models. */

#include <stddef.h>

#include "lib/cpu/models.h"

/* Never NULL. */
const struct cpu_model *cpu_model(const struct cpu_identity *cpu);

/* The design of the cores behind a PMU. With a NULL pmu, that of a hybrid CPU's big cores. */
enum design_id cpu_core_design(const struct cpu_identity *cpu, const char *pmu);
bool cpu_core_has(const struct cpu_identity *cpu, const char *pmu, enum cpu_feature feature);

static inline const struct cpu_design *cpu_design(const struct cpu_identity *cpu)
{
	return &cpu_designs[cpu_model(cpu)->design];
}

static inline bool cpu_has(const struct cpu_identity *cpu, enum cpu_feature feature)
{
	return cpu_core_has(cpu, NULL, feature);
}

bool cpu_has_tag(const struct cpu_identity *cpu, const char *tag);

/* Whether it has the uncore PMU of Nehalem, which Linux calls `uncore`. */
static inline bool cpu_has_nehalem_uncore(const struct cpu_identity *cpu)
{
	return cpu_model(cpu)->pmus.memory == FILES_NEHALEM_UNCORE;
}

/* What the model reports on bare metal. An unknown one gets the least that its vendor builds. */
void cpu_model_counters(const struct cpu_identity *cpu, struct cpu_counters *ret);
