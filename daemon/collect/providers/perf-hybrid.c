/*
 * On a hybrid CPU a task has a kernel group for each core type. They share their enabled time, but
 * each is multiplexed in its own way, so each must be scaled by the time on its own type.
 */
#include "daemon/collect/providers/perf-source.h"

/* Some kernels let an inherited timer run on every kind of core. Then they add up to too much. */
static bool timers_are_sound(const struct perf_source *perf, size_t n)
{
	uint64_t sum = 0;

	if (perf->n_timers != n)
		return false;
	for (size_t i = 0; i < n; i++)
		sum += perf->timers[i].on_type;
	return sum <= perf->timers->enabled + perf->timers->enabled / 16;
}

/* A timer's read can fail while a child exits. It then knows nothing of the time since. */
static bool timers_cover(const struct perf_source *perf, const struct counter *counters,
			 const struct reading *readings, size_t n, double lost)
{
	double covered = 0;

	for (size_t i = 0; i < n; i++)
		covered += (double)count_delta(readings[i].running + counters[i].lost,
					       perf->timers[i].on_type);
	return covered >= lost / 2;
}

/* How much of newly lost time each core type stands for. Returns the sum, which is not 0. */
static double weigh(const struct perf_source *perf, const struct counter *counters,
		    const struct reading *readings, size_t n, double lost, double *ret)
{
	const bool timed =
		timers_are_sound(perf, n) && timers_cover(perf, counters, readings, n, lost);
	size_t busiest = 0;
	double sum = 0;

	for (size_t i = 0; i < n; i++) {
		const uint64_t running = readings[i].running;

		/* Without timers, the kinds are taken to be multiplexed alike. */
		ret[i] = (double)(timed ? count_delta(running + counters[i].lost,
						      perf->timers[i].on_type)
					: count_delta(counters[i].baseline->running, running));
		sum += ret[i];
		if (running > readings[busiest].running)
			busiest = i;
	}
	return sum > 0 ? sum : (ret[busiest] = 1);
}

void perf_divide_time(const struct perf_source *perf, struct counter *counters,
		      struct reading *readings, size_t n)
{
	uint64_t enabled = UINT64_MAX;
	uint64_t accounted = 0;
	double weights[MAX_CORE_TYPES];

	for (size_t i = 0; i < n; i++) {
		enabled = MIN(enabled, readings[i].enabled);
		accounted += readings[i].running + counters[i].lost;
	}

	const double lost = (double)count_delta(accounted, enabled);
	const double whole = weigh(perf, counters, readings, n, lost, weights);
	for (size_t i = 0; i < n; i++) {
		counters[i].lost += (uint64_t)(lost * (weights[i] / whole));
		readings[i].enabled = readings[i].running + counters[i].lost;
		counters[i].idle = readings[i].enabled == counters[i].baseline->enabled;
	}
}
