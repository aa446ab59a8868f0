#include "lib/events/non-events.h"

#include <fnmatch.h>
#include <string.h>

#include "lib/base/macros.h"

struct advice {
	const char *globs[4];
	const char *text;
};

static const struct advice events[] = {
	{{"duration_time", "duration_time[:/]*"},
	 "duration_time is perf's own stopwatch, and no event; in a formula write `seconds`, or "
	 "count cpu-clock"},
	{{"user_time", "user_time[:/]*", "system_time", "system_time[:/]*"},
	 "perf takes this time from the accounts of the process, and it is no event; count "
	 "task-clock for all CPU time, or cycles:u and cycles:k for its two parts"},
	{{"mem:[0-9]*"},
	 "this is a hardware breakpoint, whose address holds only for one run of one program, and "
	 "pmcd sets none; use `perf stat` for it, or count a tracepoint made by `perf probe`"},
	{{"dummy", "dummy[:/]*", "bpf-output", "bpf-output[:/]*"},
	 "this event only carries records for perf, and always counts zero; leave it out"},
	{{"%*", "sdt_*:*"},
	 "this is a static probe of a program; make it a tracepoint with `perf probe`, and count "
	 "that"},
	{{"tma_*", "topdownl[1-6]", "pipelinel[12]"},
	 VENDOR_METRIC_ADVICE ", or use the presets topdown and topdown2"},
	{{"ipc", "cpi"},
	 "this is a formula, and no event; count cycles and instructions, which give ipc"},
};

static const struct advice pmus[] = {
	{{"ibs_op", "ibs_fetch"},
	 "this PMU is AMD's instruction-based sampling, which gives samples and no counts; use "
	 "`perf record` for it, or count the core's events, which `pmcd list` shows"},
	{{"arm_spe", "arm_spe_*"},
	 "this PMU is Arm's statistical profiling, which gives samples and no counts; use `perf "
	 "record` for it, or count the core's events, which `pmcd list` shows"},
	{{"intel_pt", "intel_bts", "cs_etm", "hisi_ptt*"},
	 "this PMU writes a trace, and gives no counts; use `perf record` for it, or "
	 "`sample: {kind: branches}` for statistics of branches"},
};

static const char *find_advice(const struct advice *rows, size_t n, const char *text)
{
	for (const struct advice *row = rows; row < rows + n; row++)
		for (size_t i = 0; i < ARRAY_SIZE(row->globs) && row->globs[i]; i++)
			if (fnmatch(row->globs[i], text, FNM_CASEFOLD) == 0)
				return row->text;
	return NULL;
}

const char *non_counting_pmu_advice(const char *pmu)
{
	return find_advice(pmus, ARRAY_SIZE(pmus), pmu);
}

const char *non_event_advice(const char *spelling)
{
	char pmu[32] = "";

	memcpy(pmu, spelling, MIN(strcspn(spelling, "/"), sizeof(pmu) - 1));
	return find_advice(events, ARRAY_SIZE(events), spelling) ?: non_counting_pmu_advice(pmu);
}
