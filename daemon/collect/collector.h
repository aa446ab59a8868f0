#pragma once

#include "daemon/collect/executor.h"
#include "daemon/metrics/series.h"
#include "daemon/plan/plan.h"

/* Keeps the counters of a plan open and turns their readings into series. */
struct collector;

/* The counters of a new plan, open but not yet in use. */
struct stage;

/* The arguments outlive it. NULL when out of memory. */
struct collector *collector_new(struct kernel *kernel, struct executor *executor,
				struct store *store);

/* Drains the executor, closes every counter and releases every series. */
void collector_free(struct collector *collector);
DEFINE_CLEANUP(struct collector *, collector_free)

/*
 * A plan is applied in two steps, one plan at a time. Staging opens what is new; it blocks, so
 * once the loop runs it belongs in a job of LANE_OPEN. *ret is set even on failure, and must then
 * be discarded. Returns 0, -ENODEV if a required group cannot count, or a shortage.
 */
int collector_stage(struct collector *collector, struct plan *plan, struct stage **ret,
		    struct error *error);

/* On the loop: switches to the stage, or with -ENOMEM changes nothing. The stage is used up. */
int collector_commit(struct collector *collector, struct stage *stage, struct error *error);

/* On the loop. Takes NULL. */
void collector_discard(struct collector *collector, struct stage *stage);

/* The plan in force, or NULL before the first commit. */
const struct plan *collector_plan(const struct collector *collector);

/* When the next periodic sample is due, on the kernel's clock; UINT64_MAX for never. */
uint64_t collector_next_sample(const struct collector *collector);

/* Asks for a reading of every counter, unless one began within the last 10 ms or is under way. */
void collector_request_reading(struct collector *collector);

/*
 * Takes the samples that are due and the reading that was asked for, but returns after about a
 * millisecond so that the loop goes on. True means that it must be called again.
 */
bool collector_work(struct collector *collector);

/*
 * True, once, if the same config might be planned better now: a kind of core may have come or gone,
 * or a part that gets no time on the PMU might run in pieces.
 */
bool collector_take_wish_for_plan(struct collector *collector);

/* From now on a formula's value is that over the whole run, and it stays when its target ends. */
void collector_measure_whole_run(struct collector *collector);

/* Takes a last sample of everything, in which no delta waits. */
void collector_finish(struct collector *collector);

/* Whether the reading that was asked for is complete. */
bool collector_is_fresh(const struct collector *collector);

/* How a count or a formula of collector_plan() fares now. The detail is valid until the next call.
 */
struct availability {
	enum reason reason;
	const char *detail;
};

struct availability collector_count_status(const struct collector *collector, size_t group,
					   size_t count);
struct availability collector_metric_status(const struct collector *collector, size_t group,
					    size_t metric);

/* What a group's scope has to say, such as the back end that it chose and why; may be NULL. */
const char *collector_group_note(const struct collector *collector, size_t group);

/* Appends all of that as the records of daemon/metrics/status.h. */
void collector_put_status(const struct collector *collector, struct buffer *out);
