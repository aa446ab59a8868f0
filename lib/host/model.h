#pragma once

#include "lib/host/cpu.h"

/* Models whose core PMUs are programmed alike. Intel's big cores are in order of age. */
enum cpu_design {
	DESIGN_UNKNOWN,
	DESIGN_P6,
	DESIGN_NETBURST,
	DESIGN_YONAH,
	DESIGN_CORE2,
	DESIGN_NEHALEM,
	DESIGN_WESTMERE,
	DESIGN_SANDY_BRIDGE,
	DESIGN_HASWELL,
	DESIGN_SKYLAKE,
	DESIGN_ICE_LAKE,
	DESIGN_GOLDEN_COVE,
	DESIGN_LION_COVE,
	DESIGN_BONNELL,
	DESIGN_LATER_ATOM,
	DESIGN_ZEN1,
	DESIGN_ZEN2,
	DESIGN_ZEN3,
	DESIGN_ZEN4,
	DESIGN_ZEN5,
};

/* A hybrid model has the design of its big cores. */
enum cpu_design cpu_design(const struct cpu_identity *identity);

/* The design of the cores behind one PMU, which differs from the model's for cpu_atom. */
enum cpu_design cpu_core_design(const struct cpu_identity *identity, const char *pmu);

/* What the model reports on bare metal. An unknown one gets the least that its vendor builds. */
void cpu_model_counters(const struct cpu_identity *identity, struct cpu_counters *ret);

/* Whether some events corrupt the sibling thread's counters: errata BJ122, BV98 and HSD29. */
bool cpu_corrupts_sibling(const struct cpu_identity *identity);

/* Whether the counts of front-end stalls are wrong: erratum AC03_CPU_29 of AmpereOne. */
bool cpu_miscounts_frontend_stalls(const struct cpu_identity *identity);

/* Whether Linux gives branch records on the model. Arm's are too rare to be assumed. */
bool cpu_has_branch_records(const struct cpu_identity *identity);
