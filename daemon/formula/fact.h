#pragma once

/* What a formula may ask about the machine. */
enum fact {
	/* The literals. */
	FACT_SMT_ON,
	FACT_CORE_WIDE,
	FACT_SLOTS,
	FACT_HAS_PMEM,
	FACT_SYSTEM_TSC_FREQ,
	FACT_NUM_PACKAGES,
	FACT_NUM_DIES,
	FACT_NUM_CORES,
	FACT_NUM_CPUS,
	FACT_NUM_CPUS_ONLINE,
	/* The functions of a name. */
	FACT_HAS_EVENT,
	FACT_SOURCE_COUNT,
	FACT_STRCMP_CPUID_STR,
	N_FACTS,
};

/* As a formula writes them: "#smt_on", "has_event". */
extern const char *const fact_names[N_FACTS];
