/* Reads a source, and decides what each reading adds to its target. */
#include <math.h>
#include <string.h>

#include "daemon/collect/providers/perf-source.h"
#include "lib/count/scale.h"

/* A CPU's enabled time follows the clock, which ticks at 100 Hz or faster. */
#define LONGEST_STALL (10 * NSEC_PER_MSEC)
#define LONGEST_SILENCE NSEC_PER_SEC
#define LONGEST_CATCHING_UP (10 * NSEC_PER_SEC)
#define CLOCK_NOISE (100 * NSEC_PER_USEC)
#define TIME_OF_DOUBT (60 * NSEC_PER_SEC)

enum {
	/* The kernel's perf clock and ours differ by less than one part in this. */
	CLOCK_TOLERANCE = 500,
};

enum fetched {
	FETCHED_NOTHING,
	FETCHED_READING,
	FETCHED_LAST, /* the counter is dead */
};

/*
 * Linux may add stale time to a new cgroup event. What is more than all the time since the open
 * is taken off both times, so that it neither shows nor dilutes the scaling.
 */
static void discount_stale_time(const struct perf_source *perf, struct counter *counter,
				const struct reading *reading)
{
	const uint64_t age = perf->kernel->now(perf->kernel) - perf->source.opened_at;
	const uint64_t excess =
		count_delta(age + age / CLOCK_TOLERANCE, reading->enabled - counter->stale_time);
	struct reading *baseline = counter->baseline;

	counter->stale_time += excess;
	baseline->enabled += excess;
	baseline->running += MIN(excess, count_delta(baseline->running, reading->running));
}

/*
 * A thread whose inherited pinned group once finds no room loses it without a word, and its enabled
 * time stops too. The task clock's does not; it is opened later and read earlier, so it is never
 * more.
 */
static void restore_enabled_time(const struct perf_source *perf, const struct counter *counter,
				 struct reading *reading)
{
	if (perf->task_enabled <= reading->enabled)
		return;
	reading->enabled = perf->task_enabled;
	plan_part_resume(source_planned(&perf->source, counter->part), perf->kernel,
			 counter->fds[0]);
}

static bool is_about_to_saturate(const struct plan_part *part, const struct reading *reading)
{
	for (size_t i = 0; part->reopen_at != 0 && i < part->n_members; i++)
		if (reading->values[i] >= part->reopen_at)
			return true;
	return false;
}

static enum fetched fetch(struct perf_source *perf, struct counter *counter, uint64_t now,
			  struct reading *ret)
{
	const size_t n = source_planned(&perf->source, counter->part)->n_members;
	const uint64_t silence = count_delta(counter->progressed_at, now);

	if (counter->part->state == PART_REFUSED || counter->part->state == PART_DEAD)
		return FETCHED_NOTHING;

	const int r = perf_read_counter(perf, counter, ret);
	if (r == -ESTALE) {
		if (counter_read_dissolved(perf->kernel, counter->fds, n, ret) < 0)
			memcpy(ret, counter->baseline, reading_size(n));
		return FETCHED_LAST;
	}
	/* A thread that inherited a half-built group spoils every read of it. */
	if (r == -ECHILD && silence > LONGEST_SILENCE)
		source_ask_reopen(&perf->source);
	if (r == -ENODATA)
		plan_part_resume(source_planned(&perf->source, counter->part), perf->kernel,
				 counter->fds[0]);
	if (r < 0) {
		/* A total that merely stood still would read as a rate of zero. */
		if (r == -ENODATA || silence > LONGEST_SILENCE)
			source_set_state(&perf->source, counter->part, PART_STARVED);
		return FETCHED_NOTHING;
	}
	if (perf->source.place.kind == PLACE_CGROUP &&
	    ret->enabled - counter->stale_time > count_delta(perf->source.opened_at, now))
		discount_stale_time(perf, counter, ret);
	if (perf->clock_fd >= 0 && source_planned(&perf->source, counter->part)->codes[0].pinned)
		restore_enabled_time(perf, counter, ret);
	if (is_about_to_saturate(source_planned(&perf->source, counter->part), ret))
		source_ask_reopen(&perf->source);
	counter->idle = ret->enabled == counter->seen_enabled;
	if (perf->source.place.kind == PLACE_CPU && counter->idle)
		return silence >= LONGEST_STALL ? FETCHED_LAST : FETCHED_READING;
	counter->seen_enabled = ret->enabled;
	counter->progressed_at = now;
	return FETCHED_READING;
}

static void move_baseline(struct counter *counter, const struct reading *reading, uint64_t now)
{
	counter->baseline_at = now;
	counter->baseline->enabled = reading->enabled;
	counter->baseline->running = reading->running;
	memcpy(counter->baseline->values, reading->values,
	       (size_t)counter->baseline->n_values * sizeof(reading->values[0]));
}

/* False if a count cannot be true. */
static bool scale_deltas(const struct plan_part *part, const struct reading *baseline,
			 const struct reading *reading, uint64_t running, double factor,
			 double *ret)
{
	for (size_t i = 0; i < part->n_members; i++) {
		const uint64_t delta = count_delta(baseline->values[i], reading->values[i]);

		if (part->codes[i].endless_period && !scale_is_plausible(delta, running))
			return false;
		ret[i] = factor == 1 ? (double)delta : round((double)delta * factor);
	}
	return true;
}

/*
 * A cgroup that starved on one CPU and then left it would stay starved for good, so an idle counter
 * recovers once the same part has run for its target elsewhere.
 */
static void judge_health(struct perf_source *perf, struct counter *counter, enum verdict verdict,
			 uint64_t running, uint64_t now)
{
	if (verdict == VERDICT_STARVED) {
		counter->starved_at = now;
		source_set_state(&perf->source, counter->part, PART_STARVED);
	} else if ((verdict == VERDICT_COMMIT && running > 0) ||
		   (counter->idle &&
		    source_part_ran_at(&perf->source, counter->part) > counter->starved_at)) {
		source_set_state(&perf->source, counter->part, PART_COUNTING);
	}
}

/*
 * From Linux 6.2 to 6.12.114, multiplexing gives a cgroup's running time to the wrong groups. The
 * part's clock misses a moment at each switch, so it serves only while the kernel is in doubt:
 * after a clock ran for longer than the kernel said, and at first in a part that is known to take
 * turns.
 */
static uint64_t running_time(const struct perf_source *perf, const struct counter *counter,
			     const struct reading *reading, uint64_t now)
{
	const struct plan_part *part = source_planned(&perf->source, counter->part);
	const struct reading *baseline = counter->baseline;
	const uint64_t running = count_delta(baseline->running, reading->running);
	struct collector *collector = perf->source.target->group->collector;

	if (!part->has_clock)
		return running;

	const uint64_t enabled = count_delta(baseline->enabled, reading->enabled);
	const size_t last = part->n_members - 1;
	const bool counted =
		memcmp(baseline->values, reading->values, last * sizeof(uint64_t)) != 0;
	if (!counted && running == 0)
		return 0;

	const uint64_t clock = scale_clock_time(
		enabled, count_delta(baseline->values[last], reading->values[last]), counted);
	if (clock > CLOCK_NOISE + (running > 0 ? running + enabled / 8 : 0))
		collector->doubts_cgroup_times_until = now + TIME_OF_DOUBT;

	const bool doubted = now < collector->doubts_cgroup_times_until ||
			     (part->coverage < 1 && now < perf->source.opened_at + TIME_OF_DOUBT);
	return doubted && !part->codes[0].pinned ? clock : running;
}

/*
 * Linux may give a stale enabled time for a cgroup's part that is off the PMU just then, and add
 * the rest later. Where the part's clock has run for longer, that rest would be scaled twice.
 */
static bool enabled_time_is_behind(const struct plan_part *part, const struct counter *counter,
				   const struct reading *reading, uint64_t now)
{
	const size_t last = part->n_members - 1;
	const uint64_t enabled = count_delta(counter->baseline->enabled, reading->enabled);

	return part->has_clock && count_delta(counter->baseline_at, now) < LONGEST_CATCHING_UP &&
	       count_delta(counter->baseline->values[last], reading->values[last]) >
		       enabled + enabled / CLOCK_TOLERANCE + CLOCK_NOISE;
}

static void settle(struct perf_source *perf, struct counter *counter, const struct reading *reading,
		   uint64_t now, bool final)
{
	const struct plan_part *part = source_planned(&perf->source, counter->part);
	const uint64_t enabled = count_delta(counter->baseline->enabled, reading->enabled);
	uint64_t running = running_time(perf, counter, reading, now);
	enum verdict verdict =
		scale_judge(enabled, running, count_delta(counter->baseline_at, now), final);
	double deltas[PART_MAX_MEMBERS];

	if (!final && enabled_time_is_behind(part, counter, reading, now))
		verdict = VERDICT_WAIT;
	if (!scale_deltas(part, counter->baseline, reading, running, scale_factor(enabled, running),
			  deltas)) {
		verdict = VERDICT_STARVED;
		running = 0;
	}
	judge_health(perf, counter, verdict, running, now);
	if (verdict == VERDICT_COMMIT && (running > 0 || enabled == 0))
		source_add_counts(&perf->source, counter->part, deltas, running, now);
	else
		source_add_counts(&perf->source, counter->part, NULL, 0, now);
	if (verdict == VERDICT_WAIT) {
		source_add_times(&perf->source, counter->part, 0, 0);
		return;
	}
	source_add_times(&perf->source, counter->part, MAX(enabled, running), running);
	move_baseline(counter, reading, now);
}

/* Reads one counter, or on a hybrid CPU a task's counters of one part on each core type. */
static void read_together(struct perf_source *perf, struct counter *counters, size_t n,
			  uint64_t now, bool final)
{
	struct reading readings[MAX_CORE_TYPES];
	bool complete = true;
	bool dead = false;

	for (size_t i = 0; i < n; i++) {
		const enum fetched fetched = fetch(perf, &counters[i], now, &readings[i]);

		complete &= fetched != FETCHED_NOTHING;
		dead |= fetched == FETCHED_LAST;
	}
	if (complete && n > 1)
		perf_divide_time(perf, counters, readings, n);
	for (size_t i = 0; i < n && complete; i++) {
		if (perf->source.discards || counters->needs_baseline)
			move_baseline(&counters[i], &readings[i], now);
		else
			settle(perf, &counters[i], &readings[i], now, final || dead);
	}
	/* If the read for a baseline failed, the next one has to serve. */
	counters->needs_baseline = !complete && (perf->source.discards || counters->needs_baseline);
	for (size_t i = 0; i < n && dead; i++)
		if (counters[i].part->state != PART_REFUSED)
			source_set_state(&perf->source, counters[i].part, PART_DEAD);
}

static void read_task_times(struct perf_source *perf)
{
	struct reading reading;

	if (perf->clock_fd >= 0 && counter_read(perf->kernel, perf->clock_fd, 1, &reading) == 0)
		perf->task_enabled = reading.enabled;
	for (size_t i = 0; i < perf->n_timers; i++)
		core_timer_read(perf->kernel, &perf->timers[i]);
}

void perf_source_read(struct source *source, uint64_t now, bool final)
{
	struct perf_source *perf = CONTAINER_OF(source, struct perf_source, source);

	read_task_times(perf);
	for (size_t i = 0, n; i < source->n_parts; i += n) {
		n = source->place.kind == PLACE_TASK
			    ? source_planned(source, &source->parts[i])->n_core_types
			    : 1;
		read_together(perf, &perf->counters[i], n, now, final);
	}
}
