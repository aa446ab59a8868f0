#pragma once

#include "lib/cpu/designs.h"
#include "lib/cpu/identity.h"

/* The sysfs files of a kind of PMU, which lib/host/pmu-assumed.c spells out for `--model`. */
enum pmu_files {
	FILES_NONE,
	FILES_P4,
	FILES_NEHALEM,
	FILES_SANDY_BRIDGE,
	FILES_HASWELL,
	FILES_SKYLAKE,
	FILES_ICE_LAKE,
	FILES_GOLDEN_COVE,
	FILES_SILVERMONT,
	FILES_TREMONT,
	FILES_GRACEMONT,
	FILES_CRESTMONT,
	FILES_SKYMONT,
	FILES_AMD_CORE,
	FILES_INTEL_MSR,
	FILES_AMD_MSR,
	FILES_NEHALEM_UNCORE,
	FILES_IMC_CLIENT,
	FILES_IMC_FREE_RUNNING,
	FILES_IMC_XEON,
	FILES_IMC_ICE_LAKE,
	FILES_IMC_SAPPHIRE,
	FILES_IMC_GRANITE,
	FILES_RING,
	FILES_MESH,
	FILES_IIO_SKYLAKE,
	FILES_IIO,
	FILES_POWER_PACKAGE,
	FILES_POWER_CLIENT,
	FILES_POWER_DRAM,
	FILES_AMD_L3,
	FILES_AMD_DF,
	FILES_AMD_DF_ZEN4,
	FILES_AMD_UMC,
	N_FILES,
};

struct assumed_pmus {
	enum pmu_files core;
	enum pmu_files memory;
	enum pmu_files power;
	enum pmu_files fabric;
	enum pmu_files small_core; /* only a hybrid CPU has one */
	enum pmu_files low_power_core;
};

/* libpfm4's names for the tables of a CPU. Its own detection guesses at models that it lacks. */
struct libpfm_model {
	const char *core;   /* NULL if libpfm4 4.13 does not have the model */
	const char *uncore; /* what the names of its uncore tables start with; may be NULL */
};

/* What is known of a CPU from its number alone. On Arm the family is the implementer. */
struct cpu_model {
	enum cpu_vendor vendor;
	struct number_range {
		uint16_t first;
		uint16_t last;
	} families, range;
	uint16_t numbers[6]; /* if there are any, they stand in place of `range` */
	uint8_t first_stepping;

	enum design_id design; /* of a hybrid CPU's big cores */
	uint32_t features;     /* beyond those of the design */
	/* On bare metal, for one thread; on a hybrid CPU, what both core types have. */
	struct {
		uint8_t version;
		uint8_t general;
		uint8_t fixed;
		uint8_t width;
	} counters;
	struct assumed_pmus pmus;
	struct libpfm_model libpfm;
	const char *tags; /* words by which the presets name it */
	/* The common events of an Arm core: a bit for each from 0, and from 0x4000. 0 if unknown.
	 */
	uint64_t common_events[2];
	uint32_t midr_in_files; /* another under which Linux may file its events, or 0 */
};

/* The first row that fits holds. Each vendor's last row is for the models that are not known. */
extern const struct cpu_model cpu_models[];
extern const unsigned n_cpu_models;
