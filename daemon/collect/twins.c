/*
 * On a hybrid CPU a task has a part for each kind of core. These twins share their enabled time,
 * but each is multiplexed in its own way, so each must be scaled by the time on its own kind.
 */
#include "daemon/collect/live.h"

/* Some kernels let an inherited timer run on every kind of core. Then they add up to too much. */
static bool timers_are_sound(const struct source *source, size_t n)
{
	uint64_t sum = 0;

	if (source->n_timers != n)
		return false;
	for (size_t i = 0; i < n; i++)
		sum += source->timers[i].on_kind;
	return sum <= source->timers->enabled + source->timers->enabled / 16;
}

/* How much of newly lost time each twin stands for. Returns the sum, which is not 0. */
static double weigh(const struct source *source, const struct counter *twins,
		    const struct reading *readings, size_t n, double *ret)
{
	const bool timed = timers_are_sound(source, n);
	size_t busiest = 0;
	double sum = 0;

	for (size_t i = 0; i < n; i++) {
		const uint64_t running = readings[i].running;

		/* Without timers, the kinds are taken to be multiplexed alike. */
		ret[i] = (double)(timed ? count_delta(running + twins[i].lost,
						      source->timers[i].on_kind)
					: count_delta(twins[i].baseline->running, running));
		sum += ret[i];
		if (running > readings[busiest].running)
			busiest = i;
	}
	return sum > 0 ? sum : (ret[busiest] = 1);
}

void twins_divide_time(const struct source *source, struct counter *twins, struct reading *readings,
		       size_t n)
{
	uint64_t enabled = UINT64_MAX;
	uint64_t accounted = 0;
	double weights[MAX_SIDES];

	for (size_t i = 0; i < n; i++) {
		enabled = MIN(enabled, readings[i].enabled);
		accounted += readings[i].running + twins[i].lost;
	}

	const double lost = (double)count_delta(accounted, enabled);
	const double whole = weigh(source, twins, readings, n, weights);
	for (size_t i = 0; i < n; i++) {
		twins[i].lost += (uint64_t)(lost * (weights[i] / whole));
		readings[i].enabled = readings[i].running + twins[i].lost;
		twins[i].idle = readings[i].enabled == twins[i].baseline->enabled;
	}
}
