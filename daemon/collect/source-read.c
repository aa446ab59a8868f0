/* Reads a source, and decides what each reading adds to its target. */
#include <string.h>

#include "daemon/collect/live.h"
#include "lib/base/arithmetic.h"

/* A CPU's enabled time follows the clock, which ticks at 100 Hz or faster. */
#define LONGEST_STALL (10 * NSEC_PER_MSEC)
#define LONGEST_SILENCE NSEC_PER_SEC

enum {
	/* The kernel's perf clock and ours differ by less than one part in this. */
	CLOCK_TOLERANCE = 500,
};

static const struct plan_part *part_of(const struct source *source, const struct counter *counter)
{
	return &source->target->group->planned->parts[counter->part];
}

static void account(struct source *source, const struct counter *counter, bool begins)
{
	struct group *group = source->target->group;
	struct part_health *health = &group->parts[counter->part];
	const size_t step = begins ? 1 : SIZE_MAX;

	if (counter->state == COUNTER_STARVED) {
		health->n_starved += step;
	} else if (counter->state == COUNTER_REFUSED) {
		health->n_refused += step;
		group->n_refused += step;
	} else {
		return;
	}
	if (begins && counter->state == COUNTER_REFUSED) {
		health->refusal = counter->refusal;
		health->refused_member = counter->refused_member;
		health->refused_place = source->place;
	}
	group->status_changed = true;
	tally_block(source->target, part_of(source, counter), begins);
}

static void ask_reopen(struct source *source)
{
	atomic_store(&source->dead, true);
	source->target->group->wants_scan = true;
}

static void set_state(struct source *source, struct counter *counter, enum counter_state state)
{
	if (counter->state == state)
		return;
	account(source, counter, false);
	counter->state = state;
	account(source, counter, true);
	if (state == COUNTER_DEAD)
		ask_reopen(source);
}

void source_attach(struct source *source, struct target *target)
{
	source->target = target;
	LIST_INSERT_HEAD(&target->sources, source, in_target);
	for (size_t i = 0; i < source->n_counters; i++) {
		account(source, &source->counters[i], true);
		if (!source->external)
			target->group->n_descriptors +=
				part_of(source, &source->counters[i])->n_members;
	}
}

void source_detach(struct source *source)
{
	for (size_t i = 0; i < source->n_counters; i++) {
		account(source, &source->counters[i], false);
		if (!source->external)
			source->target->group->n_descriptors -=
				part_of(source, &source->counters[i])->n_members;
	}
	LIST_REMOVE(source, in_target);
	source->target = NULL;
}

static void add_times(struct target *target, size_t part, double enabled, double running)
{
	const struct part_times *times = &target->times[part];

	series_set(times->enabled, times->enabled->value + enabled);
	series_set(times->running, times->running->value + running);
}

enum fetched {
	FETCHED_NOTHING,
	FETCHED_READING,
	FETCHED_LAST, /* the counter is dead */
};

/*
 * Linux may add stale time to a new cgroup event. What is more than all the time since the open
 * is taken off both times, so that it neither shows nor dilutes the scaling.
 */
static void discount_stale_time(const struct source *source, struct counter *counter,
				const struct reading *reading)
{
	const uint64_t age = source->kernel->now(source->kernel) - source->opened_at;
	const uint64_t excess =
		count_delta(age + age / CLOCK_TOLERANCE, reading->enabled - counter->stale_time);
	struct reading *baseline = counter->baseline;

	counter->stale_time += excess;
	baseline->enabled += excess;
	baseline->running += MIN(excess, count_delta(baseline->running, reading->running));
}

static enum fetched fetch(struct source *source, struct counter *counter, uint64_t now,
			  struct reading *ret)
{
	const size_t n = part_of(source, counter)->n_members;
	const uint64_t silence = count_delta(counter->progressed_at, now);

	if (counter->state == COUNTER_REFUSED || counter->state == COUNTER_DEAD)
		return FETCHED_NOTHING;

	const int r = counter_read(source->kernel, counter->fds[0], n, ret);
	if (r == -ESTALE) {
		if (counter_read_dissolved(source->kernel, counter->fds, n, ret) < 0)
			memcpy(ret, counter->baseline, reading_size(n));
		return FETCHED_LAST;
	}
	/* A thread that inherited a half-built group spoils every read of it. */
	if (r == -ECHILD && silence > LONGEST_SILENCE)
		ask_reopen(source);
	if (r < 0) {
		/* A total that merely stood still would read as a rate of zero. */
		if (r == -ENODATA || silence > LONGEST_SILENCE)
			set_state(source, counter, COUNTER_STARVED);
		return FETCHED_NOTHING;
	}
	if (source->place.kind == PLACE_CGROUP &&
	    ret->enabled - counter->stale_time > count_delta(source->opened_at, now))
		discount_stale_time(source, counter, ret);
	counter->idle = ret->enabled == counter->seen_enabled;
	if (source->place.kind == PLACE_CPU && counter->idle)
		return silence >= LONGEST_STALL ? FETCHED_LAST : FETCHED_READING;
	counter->seen_enabled = ret->enabled;
	counter->progressed_at = now;
	return FETCHED_READING;
}

static void move_baseline(struct counter *counter, const struct reading *reading)
{
	counter->baseline->enabled = reading->enabled;
	counter->baseline->running = reading->running;
	memcpy(counter->baseline->values, reading->values,
	       (size_t)counter->baseline->n_values * sizeof(reading->values[0]));
}

static void commit(struct source *source, struct counter *counter, const struct reading *reading,
		   double factor)
{
	const struct plan_part *part = part_of(source, counter);
	double deltas[PART_MAX_MEMBERS];

	for (size_t i = 0; i < part->n_members; i++)
		deltas[i] = (double)(int64_t)count_delta(counter->baseline->values[i],
							 reading->values[i]);
	for (size_t i = 0; factor != 1 && i < part->n_members; i++)
		deltas[i] = arithmetic_round(deltas[i] * factor);
	tally_add(source->target, part, deltas);
}

/*
 * A cgroup that starved on one CPU and then left it would stay starved for good, so an idle counter
 * recovers once the same part has run for its target elsewhere.
 */
static void judge_health(struct source *source, struct counter *counter, enum verdict verdict,
			 uint64_t running, uint64_t now)
{
	struct part_times *times = &source->target->times[counter->part];

	if (verdict == VERDICT_STARVED) {
		counter->starved_at = now;
		set_state(source, counter, COUNTER_STARVED);
	} else if (verdict == VERDICT_COMMIT && running > 0) {
		times->ran_at = now;
		set_state(source, counter, COUNTER_COUNTING);
	} else if (counter->idle && times->ran_at > counter->starved_at) {
		set_state(source, counter, COUNTER_COUNTING);
	}
}

/*
 * Settles counters that share their enabled time: one, or a task's twins on a hybrid CPU. A twin is
 * enabled but not running while the task is on the other kind of core, and that time is not lost.
 */
static void settle(struct source *source, struct counter *counters, const struct reading *readings,
		   size_t n, uint64_t now, bool final)
{
	uint64_t enabled = UINT64_MAX;
	uint64_t running = 0;

	for (size_t i = 0; i < n; i++) {
		enabled = MIN(enabled,
			      count_delta(counters[i].baseline->enabled, readings[i].enabled));
		running += count_delta(counters[i].baseline->running, readings[i].running);
	}

	const enum verdict verdict = scale_judge(enabled, running, final);
	const double factor = verdict == VERDICT_COMMIT ? scale_factor(enabled, running) : 1;
	/* A target that ends before its counter's turn comes was not starved, only not measured. */
	const bool unmeasured = verdict == VERDICT_COMMIT && running == 0 && enabled > 0;

	for (size_t i = 0; i < n; i++) {
		struct counter *counter = &counters[i];
		const double ran =
			(double)count_delta(counter->baseline->running, readings[i].running);
		const double share = running > 0 ? ran / (double)running : i == 0;

		judge_health(source, counter, verdict, running, now);
		if (verdict == VERDICT_WAIT) {
			add_times(source->target, counter->part, 0, 0);
			continue;
		}
		add_times(source->target, counter->part,
			  MAX(arithmetic_round((double)enabled * share), ran), ran);
		if (!unmeasured)
			commit(source, counter, &readings[i], factor);
		move_baseline(counter, &readings[i]);
	}
}

static HOT void read_together(struct source *source, struct counter *counters, size_t n,
			      uint64_t now, bool final)
{
	struct reading readings[MAX_SIDES];
	bool complete = true;
	bool dead = false;

	for (size_t i = 0; i < n; i++) {
		const enum fetched fetched = fetch(source, &counters[i], now, &readings[i]);

		complete &= fetched != FETCHED_NOTHING;
		dead |= fetched == FETCHED_LAST;
	}
	if (complete && (source->discards || counters->needs_baseline)) {
		for (size_t i = 0; i < n; i++)
			move_baseline(&counters[i], &readings[i]);
	} else if (complete) {
		settle(source, counters, readings, n, now, final || dead);
	}
	/* If the read for a baseline failed, the next one has to serve. */
	counters->needs_baseline = !complete && (source->discards || counters->needs_baseline);
	for (size_t i = 0; i < n && dead; i++)
		if (counters[i].state != COUNTER_REFUSED)
			set_state(source, &counters[i], COUNTER_DEAD);
}

static void drain(struct source *source)
{
	struct target *target = source->target;
	const double filled =
		source->ring.header ? sampled_drain(target->sampled, &source->ring) : 0;

	target->group->fullest_ring = MAX(target->group->fullest_ring, filled);
	sampled_show(target->sampled, target->slots[0].fed && target->slots[0].blocked == 0);
}

HOT void source_read(struct source *source, uint64_t now, bool final)
{
	if (source->external)
		return;
	for (size_t i = 0, n; i < source->n_counters; i += n) {
		struct counter *counter = &source->counters[i];

		n = source->place.kind == PLACE_TASK ? part_of(source, counter)->n_twins : 1;
		read_together(source, counter, n, now, final);
	}
	source->discards = false;
	source->unread = false;
	if (source->target->group->has_levels)
		tally_levels(source->target);
	if (source->target->sampled)
		drain(source);
}

static void refuse(struct source *source, struct counter *counter, const struct refusal *refusal)
{
	if (counter->state == COUNTER_REFUSED && counter->refusal == refusal->code)
		return;
	account(source, counter, false);
	counter->state = COUNTER_REFUSED;
	counter->refusal = refusal->code;
	counter->refused_member = refusal->member;
	source->place = (struct counter_place){.kind = PLACE_CPU, .cpu = refusal->cpu};
	account(source, counter, true);
}

void source_credit(struct source *source, size_t part, const struct credit *credit)
{
	struct counter *counter = &source->counters[part];

	if (source->discards || !source->target)
		return;
	if (credit->refusal.code != 0)
		refuse(source, counter, &credit->refusal);
	else
		set_state(source, counter, credit->starved ? COUNTER_STARVED : COUNTER_COUNTING);
	add_times(source->target, part, (double)credit->enabled, (double)credit->running);
	if (credit->values)
		tally_add(source->target, part_of(source, counter), credit->values);
}
