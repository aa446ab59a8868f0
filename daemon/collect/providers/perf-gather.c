/* Takes a counter's reading from the gatherer, unless anything about it is unusual. */
#include "daemon/collect/providers/perf-source.h"

/* A CPU's enabled time follows the clock, which ticks at 100 Hz or faster. */
#define CLOCK_GRAIN (10 * NSEC_PER_MSEC)

enum {
	CLOCK_DRIFT_DIVISOR = 500,
};

/* Only read() tells whether hotplug has dissolved a group, or the kernel has put it aside. */
static bool kept_time(const struct counter *counter, const struct reading *reading,
		      uint64_t elapsed)
{
	const uint64_t enabled = count_delta(counter->seen_enabled, reading->enabled);
	const uint64_t slack = CLOCK_GRAIN + elapsed / CLOCK_DRIFT_DIVISOR;

	return enabled > 0 && enabled + slack >= elapsed && enabled <= elapsed + slack;
}

static void follow_gatherer(const struct perf_source *perf, const struct counter *counter,
			    struct gathered *gathered)
{
	const struct group_state *group = perf->source.target->group;

	if (gathered->gatherer == group->collector->gatherer)
		return;
	gathered_leave(gathered);
	if (group->collector->gatherer)
		gathered_join(gathered, group->collector->gatherer, perf->source.place.cpu,
			      counter->fds, (size_t)counter->baseline->n_values, group->rests);
}

int perf_read_counter(struct perf_source *perf, const struct counter *counter, struct reading *ret)
{
	const size_t n = (size_t)counter->baseline->n_values;
	const uint64_t as_of = perf->source.target->group->as_of;

	if (!perf->shared_reads)
		return counter_read(perf->kernel, counter->fds[0], n, ret);

	struct shared_read *shared = &perf->shared_reads[counter - perf->counters];
	const uint64_t before = shared->taken_at;
	if (as_of != 0 && before != 0) {
		follow_gatherer(perf, counter, &shared->gathered);
		shared->taken_at = gathered_read(&shared->gathered, MAX(as_of, before + 1), ret);
		if (shared->taken_at != 0 && kept_time(counter, ret, shared->taken_at - before))
			return 0;
	}

	const int r = counter_read(perf->kernel, counter->fds[0], n, ret);
	shared->taken_at = perf->kernel->now(perf->kernel);
	return r;
}
