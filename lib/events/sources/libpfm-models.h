#pragma once

#include "lib/cpu/features.h"

/* NULL for a model that libpfm4 4.13 does not have. */
const struct libpfm_model *libpfm_model_of(const struct cpu_identity *cpu);

struct libpfm_correction {
	uint64_t config;
	uint64_t config1;
};

/* Intel's code for a core event that libpfm4 4.13 gets wrong or lacks on this CPU, or NULL. */
const struct libpfm_correction *libpfm_correction_of(const struct cpu_identity *cpu,
						     const char *name);

/* Linux's kind of PMU for one of the model's uncore tables, such as skx_unc_imc3; or NULL. */
const char *libpfm_kind_of(const struct libpfm_model *model, const char *table);

enum {
	PREFIX_PMU_SIZE = 32,
};

/*
 * Whether the table that libpfm4 calls `prefix`, of any of its versions, is one of this CPU's. If
 * it is that of one kind of core or one uncore unit, `pmu` gets Linux's name for that; else "".
 */
bool libpfm_prefix_fits(const struct cpu_identity *cpu, const char *prefix,
			char pmu[PREFIX_PMU_SIZE]);

/* Whether it is the table of a CPU that libpfm4 4.13 lacks on x86, and so cannot vouch for. */
bool libpfm_is_later_prefix(const char *prefix);
