#include "daemon/figures/figures.h"

#include <math.h>
#include <string.h>

/* The gauges are the presets', Intel's, those of Arm and AMD, and any further names of AMD's. */
#define TOP_DOWN(node, ...)                                                                     \
	.name = "topdown_" node "_ratio", .counts = {"topdown_" node "_slots"},                 \
	.per = {"topdown_slots"},                                                               \
	.gauges = {"topdown_" node "_ratio", "tma_" node "_ratio", node "_ratio", __VA_ARGS__}, \
	.factor = 1, .percent = true

/* The top-down thresholds are those of Intel's metrics, such as tma_memory_bound. */
const struct figure figures[N_FIGURES] = {
	[FIGURE_CPU] =
		{
			.name = "cpu_use",
			.title = "CPU",
			.help = "of a CPU",
			.counts = {"cpu_clock_seconds", "task_clock_seconds"},
			.factor = 1,
			.percent = true,
			.needs_work = true,
		},
	[FIGURE_WAIT] =
		{
			.name = "runqueue_wait_ratio",
			.title = "wait",
			.help = "of its time ready to run",
			.counts = {"runqueue_wait_seconds"},
			.per = {"runqueue_wait_seconds", "cpu_clock_seconds"},
			.gauges = {"runqueue_wait_ratio"},
			.factor = 1,
			.percent = true,
			.needs_work = true,
			.threshold = 0.2,
			.cause = CAUSE_RUN_QUEUE,
			.verdict = "waiting for a CPU",
			.meaning = "It is ready to run, but other work or a quota keeps it off the "
				   "CPUs.",
		},
	[FIGURE_IPC] =
		{
			.name = "ipc",
			.title = "IPC",
			.help = "instructions per cycle",
			.counts = {"instructions"},
			.per = {"cycles"},
			.gauges = {"ipc"},
			.factor = 1,
		},
	[FIGURE_IPC_USER] =
		{
			.name = "ipc_user",
			.title = "IPC user",
			.help = "instructions per cycle in user mode",
			.counts = {"instructions_user"},
			.per = {"cycles_user"},
			.gauges = {"ipc_user"},
			.factor = 1,
		},
	[FIGURE_IPC_KERNEL] =
		{
			.name = "ipc_kernel",
			.title = "IPC kernel",
			.help = "instructions per cycle in the kernel",
			.counts = {"instructions_kernel"},
			.per = {"cycles_kernel"},
			.gauges = {"ipc_kernel"},
			.factor = 1,
		},
	[FIGURE_LLC_MPKI] =
		{
			.name = "llc_mpki",
			.title = "LLC MPKI",
			.help = "per 1,000 instructions",
			.counts = {"llc_misses"},
			.per = {"instructions"},
			.gauges = {"llc_mpki"},
			.factor = 1000,
		},
	[FIGURE_THROTTLED] =
		{
			.name = "throttled_ratio",
			.title = "throttled",
			.help = "of time running or throttled",
			.counts = {"throttled_seconds"},
			.per = {"throttled_seconds", "cpu_clock_seconds"},
			.factor = 1,
			.percent = true,
			.needs_work = true,
			.threshold = 0.1,
			.cause = CAUSE_QUOTA,
			.verdict = "throttled",
			.meaning =
				"It uses up its CPU quota, and is stopped until the next period.",
		},
	[FIGURE_BRANCH_MPKI] =
		{
			.name = "branch_mpki",
			.title = "branch MPKI",
			.help = "per 1,000 instructions",
			.counts = {"branch_misses"},
			.per = {"instructions"},
			.gauges = {"branch_mpki"},
			.factor = 1000,
		},
	[FIGURE_RETIRING] =
		{
			TOP_DOWN("retiring"),
			.title = "retiring",
			.help = "of slots did useful work",
			.threshold = 0.7,
		},
	[FIGURE_BAD_SPECULATION] =
		{
			TOP_DOWN("bad_speculation"),
			.title = "bad speculation",
			.help = "of slots went to work that was thrown away",
			.threshold = 0.15,
			.cause = CAUSE_PIPELINE,
			.verdict = "bad speculation",
			.meaning = "The CPU does work that it then throws away, most often after a "
				   "mispredicted branch.",
		},
	[FIGURE_FRONT_END] =
		{
			TOP_DOWN("frontend_bound"),
			.title = "front end",
			.help = "of slots had no instruction ready",
			.threshold = 0.15,
			.cause = CAUSE_PIPELINE,
			.verdict = "front end",
			.meaning = "The CPU cannot fetch and decode instructions fast enough, as "
				   "when the hot code is large.",
		},
	[FIGURE_BACK_END] =
		{
			TOP_DOWN("backend_bound"),
			.title = "back end",
			.help = "of slots waited for data or an execution unit",
			.threshold = 0.2,
			.cause = CAUSE_PIPELINE,
			.verdict = "back end",
			.meaning = "Instructions are ready, but they wait for memory or for an "
				   "execution unit.",
		},
	[FIGURE_LIGHT_OPERATIONS] =
		{
			TOP_DOWN("light_operations"),
			.title = "light operations",
			.help = "of slots retired simple instructions",
			.parent = &figures[FIGURE_RETIRING],
			.threshold = 0.6,
		},
	[FIGURE_HEAVY_OPERATIONS] =
		{
			TOP_DOWN("heavy_operations"),
			.title = "heavy operations",
			.help = "of slots retired complex instructions",
			.parent = &figures[FIGURE_RETIRING],
			.threshold = 0.1,
		},
	[FIGURE_MISPREDICTS] =
		{
			TOP_DOWN("branch_mispredicts", "bad_speculation_mispredicts_ratio",
				 "bad_speculation_from_mispredicts_ratio"),
			.title = "branch mispredicts",
			.help = "of slots were lost to mispredicted branches",
			.parent = &figures[FIGURE_BAD_SPECULATION],
			.threshold = 0.1,
			.cause = CAUSE_PIPELINE,
			.meaning = "The CPU often guesses a branch wrong, and throws away the work "
				   "after it.",
		},
	[FIGURE_MACHINE_CLEARS] =
		{
			TOP_DOWN("machine_clears", "bad_speculation_pipeline_restarts_ratio",
				 "bad_speculation_from_pipeline_restarts_ratio"),
			.title = "machine clears",
			.help = "of slots were lost to flushes of the pipeline",
			.parent = &figures[FIGURE_BAD_SPECULATION],
			.threshold = 0.1,
			.cause = CAUSE_PIPELINE,
			.meaning = "The CPU often flushes its pipeline, as when threads write to "
				   "one cache line.",
		},
	[FIGURE_FETCH_LATENCY] =
		{
			TOP_DOWN("fetch_latency", "frontend_bound_latency_ratio",
				 "frontend_bound_by_latency_ratio"),
			.title = "fetch latency",
			.help = "of slots waited for instructions to arrive",
			.parent = &figures[FIGURE_FRONT_END],
			.threshold = 0.1,
			.cause = CAUSE_PIPELINE,
			.meaning = "The CPU waits for code that is not in its instruction cache or "
				   "TLB.",
		},
	[FIGURE_FETCH_BANDWIDTH] =
		{
			TOP_DOWN("fetch_bandwidth", "frontend_bound_bandwidth_ratio",
				 "frontend_bound_by_bandwidth_ratio"),
			.title = "fetch bandwidth",
			.help = "of slots waited for the decoders",
			.parent = &figures[FIGURE_FRONT_END],
			.threshold = 0.2,
			.cause = CAUSE_PIPELINE,
			.meaning = "Code arrives in time, but the CPU decodes it more slowly than "
				   "it could run it.",
		},
	[FIGURE_MEMORY] =
		{
			TOP_DOWN("memory_bound", "backend_bound_memory_ratio",
				 "backend_bound_by_memory_ratio"),
			.title = "memory",
			.help = "of slots waited for the caches or memory",
			.parent = &figures[FIGURE_BACK_END],
			.threshold = 0.2,
			.cause = CAUSE_PIPELINE,
			.verdict = "memory",
			.meaning = "The CPU waits for data from the caches or from memory.",
		},
	[FIGURE_CORE] =
		{
			TOP_DOWN("core_bound", "backend_bound_cpu_ratio",
				 "backend_bound_by_cpu_ratio"),
			.title = "core",
			.help = "of slots waited for an execution unit",
			.parent = &figures[FIGURE_BACK_END],
			.threshold = 0.1,
			.cause = CAUSE_PIPELINE,
			.verdict = "execution units",
			.meaning = "Instructions wait for each other, or for a busy unit such as "
				   "the divider.",
		},
};

/* A twentieth of a CPU, at 2 GHz and four slots a cycle. */
const struct busy_rate busy_rates[] = {
	{"cpu_clock_seconds", 0.05},
	{"task_clock_seconds", 0.05},
	{"runqueue_wait_seconds", 0.05},
	{"throttled_seconds", 0.05},
	{"cycles", 1e8},
	{"topdown_slots", 4e8},
	{0},
};

static double first_known(double (*get)(const struct terms *, const char *),
			  const struct terms *terms, const char *const names[FIGURE_MAX_NAMES])
{
	double value = NAN;

	for (size_t i = 0; i < FIGURE_MAX_NAMES && names[i] && isnan(value); i++)
		value = get(terms, names[i]);
	return value;
}

double figure_value(const struct figure *figure, const struct terms *terms)
{
	if (figure->needs_work && !terms->is_work)
		return NAN;

	const double above = first_known(terms->rate, terms, figure->counts);
	double below = figure->per[0] ? 0 : 1;

	for (size_t i = 0; i < FIGURE_MAX_NAMES && figure->per[i]; i++)
		below += terms->rate(terms, figure->per[i]);
	if (isnan(above) || isnan(below))
		return first_known(terms->gauge, terms, figure->gauges);
	return below > 0 ? figure->factor * above / below : NAN;
}

const struct figure *figure_of_gauge(const char *name)
{
	for (const struct figure *figure = figures; figure < figures + N_FIGURES; figure++)
		for (size_t i = 0; i < FIGURE_MAX_NAMES && figure->gauges[i]; i++)
			if (strcmp(figure->gauges[i], name) == 0)
				return figure;
	return NULL;
}

bool figure_is_top_down(const struct figure *figure)
{
	return figure >= &figures[FIGURE_RETIRING];
}
