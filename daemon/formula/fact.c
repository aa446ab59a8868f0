#include "daemon/formula/fact.h"

const char *const fact_names[N_FACTS] = {
	[FACT_SMT_ON] = "#smt_on",
	[FACT_CORE_WIDE] = "#core_wide",
	[FACT_SLOTS] = "#slots",
	[FACT_HAS_PMEM] = "#has_pmem",
	[FACT_SYSTEM_TSC_FREQ] = "#system_tsc_freq",
	[FACT_NUM_PACKAGES] = "#num_packages",
	[FACT_NUM_DIES] = "#num_dies",
	[FACT_NUM_CORES] = "#num_cores",
	[FACT_NUM_CPUS] = "#num_cpus",
	[FACT_NUM_CPUS_ONLINE] = "#num_cpus_online",
	[FACT_HAS_EVENT] = "has_event",
	[FACT_SOURCE_COUNT] = "source_count",
	[FACT_STRCMP_CPUID_STR] = "strcmp_cpuid_str",
};
