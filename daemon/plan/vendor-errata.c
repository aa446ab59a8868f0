/* Faults in the vendors' formulas. docs/vendor-metrics.md lists them. */
#include "daemon/plan/vendor-errata.h"

#include <fnmatch.h>
#include <string.h>

/* How many CPUs' worth of time the TSC was counted for. */
#define CPUS "(cpu\\-clock / 1e9 / duration_time)"

/*
 * Intel's formulas take the TSC, and the uncore's clock, to be the ticks of one clock. Counted on
 * each CPU or socket and added up, they are that many times too large. For a single CPU every
 * factor here is 1.
 */
static const struct correction {
	const char *name;     /* a glob */
	const char *mentions; /* the formulas of some versions need none */
	const char *factor;
	bool only_exported; /* the formulas that refer to it make up for the fault */
} corrections[] = {
	{"tma_info_system_core_frequency", "tsc", "1 / " CPUS, false},
	{"tma_info_system_average_frequency", "tsc", "1 / " CPUS, false},
	{"tma_info_system_cpus_utilized", "tsc", CPUS, true},
	{"tma_info_system_cpu_utilization", "#num_cpus_online", "#num_cpus_online", true},
	{"tma_info_system_socket_clks", "_0@event", "1 / #num_packages", false},
	{"c*_pkg_residency", "tsc", "#num_cpus_online / #num_packages", false},
	{"c*_core_residency", "tsc", "#num_cpus_online / #num_cores", false},
};

const char *vendor_formula(const struct draft *draft, const struct file_metric *metric,
			   bool exported)
{
	/* Linux 6.12 has this one twice. Here its umask has lost a digit, and would count nothing.
	 */
	if (strcmp(metric->name, "tma_info_memory_load_l3_miss_latency") == 0 &&
	    strstr(metric->formula, "umask\\=0x0@"))
		return "tma_info_memory_latency_load_l3_miss_latency";
	if (draft->config->scope->targets == TARGETS_BY_CPU)
		return metric->formula;
	for (const struct correction *row = corrections;
	     row < corrections + ARRAY_SIZE(corrections); row++)
		if ((exported || !row->only_exported) &&
		    fnmatch(row->name, metric->name, FNM_CASEFOLD) == 0 &&
		    strcasestr(metric->formula, row->mentions))
			return arena_printf(&draft->planner->scratch, "(%s) * %s", metric->formula,
					    row->factor);
	return metric->formula;
}
