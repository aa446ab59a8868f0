/* Reads a source, and decides what each reading adds to its target. */
#include <string.h>

#include "daemon/collect/live.h"
#include <math.h>

/* A CPU's enabled time follows the clock, which ticks at 100 Hz or faster. */
#define LONGEST_STALL (10 * NSEC_PER_MSEC)
#define LONGEST_SILENCE NSEC_PER_SEC
#define CLOCK_NOISE (100 * NSEC_PER_USEC)
#define TIME_OF_DOUBT (60 * NSEC_PER_SEC)
#define TIME_BETWEEN_SPLITS (600 * NSEC_PER_SEC)

enum {
	/* The kernel's perf clock and ours differ by less than one part in this. */
	CLOCK_TOLERANCE = 500,
};

static const struct plan_part *part_of(const struct source *source, const struct counter *counter)
{
	return &source->target->group->planned->parts[counter->part];
}

/* Parts that could run if they were smaller are split by a new plan. */
static void consider_split(struct group *group, const struct plan_part *part)
{
	struct collector *collector = group->collector;
	const uint64_t now = collector->kernel->now(collector->kernel);

	if (part->class != EVENT_CORE || part->n_members - part->has_clock == 1 ||
	    part->coverage == 0 || part->codes[0].pinned || now < collector->next_split)
		return;
	collector->wants_new_plan = true;
	collector->next_split = now + TIME_BETWEEN_SPLITS;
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
	if (state == COUNTER_STARVED)
		consider_split(source->target->group, part_of(source, counter));
}

void source_attach(struct source *source, struct target *target)
{
	source->target = target;
	LIST_INSERT_HEAD(&target->sources, source, in_target);
	target->group->n_descriptors +=
		target->group->planned->n_core_kinds * CORE_TIMER_DESCRIPTORS;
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
	source->target->group->n_descriptors -=
		source->target->group->planned->n_core_kinds * CORE_TIMER_DESCRIPTORS;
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

/*
 * A thread whose inherited pinned group once finds no room loses it without a word, and its enabled
 * time stops too. The timer's does not; it is opened later and read earlier, so it is never more.
 */
static void restore_enabled_time(const struct source *source, const struct counter *counter,
				 struct reading *reading)
{
	if (source->timers->enabled <= reading->enabled)
		return;
	reading->enabled = source->timers->enabled;
	plan_part_resume(part_of(source, counter), source->kernel, counter->fds[0]);
}

static bool is_about_to_saturate(const struct plan_part *part, const struct reading *reading)
{
	for (size_t i = 0; part->reopen_at != 0 && i < part->n_members; i++)
		if (reading->values[i] >= part->reopen_at)
			return true;
	return false;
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
	if (r == -ENODATA)
		plan_part_resume(part_of(source, counter), source->kernel, counter->fds[0]);
	if (r < 0) {
		/* A total that merely stood still would read as a rate of zero. */
		if (r == -ENODATA || silence > LONGEST_SILENCE)
			set_state(source, counter, COUNTER_STARVED);
		return FETCHED_NOTHING;
	}
	if (source->place.kind == PLACE_CGROUP &&
	    ret->enabled - counter->stale_time > count_delta(source->opened_at, now))
		discount_stale_time(source, counter, ret);
	if (source->n_timers > 0 && part_of(source, counter)->codes[0].pinned)
		restore_enabled_time(source, counter, ret);
	if (is_about_to_saturate(part_of(source, counter), ret))
		ask_reopen(source);
	counter->idle = ret->enabled == counter->seen_enabled;
	if (source->place.kind == PLACE_CPU && counter->idle)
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

static struct part_times *history_of(struct target *target, const struct plan_part *part)
{
	return &target->times[part->first_twin];
}

/*
 * `deltas` is NULL if the target ran and nothing was measured. Until the part has run for it once,
 * its totals would be zeros that nothing stands behind, so they are withheld.
 */
static void add_counts(struct target *target, const struct plan_part *part, const double *deltas,
		       uint64_t running, uint64_t now)
{
	struct part_times *history = history_of(target, part);

	if (running > 0) {
		history->ran_at = MAX(now, 1U);
		history->unmeasured = false;
	} else if (!deltas && history->ran_at == 0) {
		history->unmeasured = true;
		tally_withhold(target, part);
	}
	if (deltas && !history->unmeasured)
		tally_add(target, part, deltas);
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
static void judge_health(struct source *source, struct counter *counter, enum verdict verdict,
			 uint64_t running, uint64_t now)
{
	const struct part_times *history = history_of(source->target, part_of(source, counter));

	if (verdict == VERDICT_STARVED) {
		counter->starved_at = now;
		set_state(source, counter, COUNTER_STARVED);
	} else if ((verdict == VERDICT_COMMIT && running > 0) ||
		   (counter->idle && history->ran_at > counter->starved_at)) {
		set_state(source, counter, COUNTER_COUNTING);
	}
}

/*
 * From Linux 6.2 to 6.12.114, multiplexing gives a cgroup's running time to the wrong groups. The
 * part's clock misses a moment at each switch, so it serves only while the kernel is in doubt:
 * after a clock ran for longer than the kernel said, and at first in a part that is known to take
 * turns.
 */
static uint64_t running_time(const struct source *source, const struct counter *counter,
			     const struct reading *reading, uint64_t now)
{
	const struct plan_part *part = part_of(source, counter);
	const struct reading *baseline = counter->baseline;
	const uint64_t running = count_delta(baseline->running, reading->running);
	struct collector *collector = source->target->group->collector;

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
			     (part->coverage < 1 && now < source->opened_at + TIME_OF_DOUBT);
	return doubted && !part->codes[0].pinned ? clock : running;
}

static void settle(struct source *source, struct counter *counter, const struct reading *reading,
		   uint64_t now, bool final)
{
	const struct plan_part *part = part_of(source, counter);
	const uint64_t enabled = count_delta(counter->baseline->enabled, reading->enabled);
	uint64_t running = running_time(source, counter, reading, now);
	enum verdict verdict =
		scale_judge(enabled, running, count_delta(counter->baseline_at, now), final);
	double deltas[PART_MAX_MEMBERS];

	if (!scale_deltas(part, counter->baseline, reading, running, scale_factor(enabled, running),
			  deltas)) {
		verdict = VERDICT_STARVED;
		running = 0;
	}
	judge_health(source, counter, verdict, running, now);
	if (verdict == VERDICT_COMMIT && (running > 0 || enabled == 0))
		add_counts(source->target, part, deltas, running, now);
	else
		add_counts(source->target, part, NULL, 0, now);
	if (verdict == VERDICT_WAIT) {
		add_times(source->target, counter->part, 0, 0);
		return;
	}
	add_times(source->target, counter->part, (double)MAX(enabled, running), (double)running);
	move_baseline(counter, reading, now);
}

/* Reads one counter, or a task's twins on a hybrid CPU. */
static void read_together(struct source *source, struct counter *counters, size_t n, uint64_t now,
			  bool final)
{
	struct reading readings[MAX_SIDES];
	bool complete = true;
	bool dead = false;

	for (size_t i = 0; i < n; i++) {
		const enum fetched fetched = fetch(source, &counters[i], now, &readings[i]);

		complete &= fetched != FETCHED_NOTHING;
		dead |= fetched == FETCHED_LAST;
	}
	if (complete && n > 1)
		twins_divide_time(source, counters, readings, n);
	for (size_t i = 0; i < n && complete; i++) {
		if (source->discards || counters->needs_baseline)
			move_baseline(&counters[i], &readings[i], now);
		else
			settle(source, &counters[i], &readings[i], now, final || dead);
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

void source_read(struct source *source, uint64_t now, bool final)
{
	if (source->external)
		return;
	for (size_t i = 0; i < source->n_timers; i++)
		core_timer_read(source->kernel, &source->timers[i]);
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
	add_counts(source->target, part_of(source, counter), credit->values, credit->running,
		   source->target->group->pass_began);
}
