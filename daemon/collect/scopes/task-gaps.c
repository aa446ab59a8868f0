#include "daemon/collect/scopes/task-gaps.h"

#include "daemon/collect/providers/perf.h"

/* Procfs cuts the time in user mode and that in the kernel to whole ticks. */
#define ROUNDING (2 * TASK_TICK)
/* More than any process has run, and little enough to be added up. */
#define UNKNOWN_TIME (UINT64_C(1) << 62)

enum {
	/* A check reads a file for each thread, so a large process has one less often. */
	THREADS_PER_SCAN = 500,
	/* A counter stands still for a part of each switch, and the CPU time does not. */
	SWITCH_SHARE = 4,
};

static uint64_t add_times(uint64_t a, uint64_t b)
{
	return MIN(MIN(a, UNKNOWN_TIME) + MIN(b, UNKNOWN_TIME), UNKNOWN_TIME);
}

static uint64_t counted_time(const struct thread *thread)
{
	struct source *source = scan_source(thread->source);
	const uint64_t enabled = perf_enabled_time(source);

	/* What is refused is absent, and so not too low. */
	if (enabled == UINT64_MAX)
		return UNKNOWN_TIME;
	if (source->place.inherit != INHERIT_NONE)
		return enabled + enabled / SWITCH_SHARE;
	return MAX(enabled, thread->time_since);
}

void gaps_close_thread(struct member *member, const struct thread *thread)
{
	member->times.explained = add_times(member->times.explained, counted_time(thread));
}

void gaps_pass_to_parent(const struct task_scope *scope, const struct member *member)
{
	struct member *parent = task_scope_find(scope, member->parent);

	if (parent && parent != member && match_takes_children(parent->match))
		parent->times.explained =
			add_times(parent->times.explained,
				  add_times(member->times.explained, member->times.reported));
}

static uint64_t children_time(const struct task_scope *scope, const struct member *member)
{
	return match_takes_children(member->match)
		       ? process_table_find(scope->matcher.table, member->pid)->children_time
		       : 0;
}

/* False if there is nothing to compare. What a process did before it was wanted is no gap. */
static bool read_total(const struct task_scope *scope, struct member *member, uint64_t *ret)
{
	struct member_times *times = &member->times;

	if (task_read_process_time(scope->kernel, member->pid, ret) < 0)
		return false;
	times->of_children = children_time(scope, member);
	*ret += times->of_children;
	if (!times->begun && !member->found_late)
		times->explained = *ret + 2 * ROUNDING;
	times->begun = true;
	return true;
}

static void report(struct member_times *times, uint64_t total, uint64_t counted, struct scan *scan)
{
	const uint64_t known = add_times(add_times(times->explained, counted), times->reported);

	if (times->explained == UNKNOWN_TIME)
		*times = (struct member_times){.begun = true, .explained = total + 2 * ROUNDING};
	if (total <= known)
		return;
	times->reported += total - known;
	scan_miss(scan, total - known);
}

/* The process is read before its threads, so that what runs meanwhile counts as explained. */
void gaps_check_threads(const struct task_scope *scope, struct member *member, struct scan *scan)
{
	uint64_t total;
	uint64_t counted = 0;
	size_t cursor = 0;

	if (member->times.scans_to_skip > 0) {
		member->times.scans_to_skip--;
		return;
	}
	if (!read_total(scope, member, &total))
		return;
	for (struct thread *thread; (thread = map_next(&member->threads, &cursor));) {
		uint64_t time = 0;

		task_read_thread_time(scope->kernel, member->pid, thread->tid, &time);
		if (time > 0)
			thread->time_since = count_delta(thread->time_at_open, time);
		counted = add_times(counted, time > 0 ? thread->time_since : counted_time(thread));
	}
	report(&member->times, total, counted, scan);
	member->times.scans_to_skip = (unsigned)(member->threads.count / THREADS_PER_SCAN);
}

void gaps_check_heirs(const struct task_scope *scope, struct member *member, struct scan *scan)
{
	uint64_t total;
	uint64_t counted = 0;
	size_t cursor = 0;

	/* Nothing else escapes inheritance. */
	if (member->times.begun && !member->exec && member->unsure.count == 0 &&
	    member->times.of_children == children_time(scope, member))
		return;
	if (member->lineage.root) {
		member->found_late = false;
		return;
	}
	if (!read_total(scope, member, &total))
		return;
	for (const struct thread *thread; (thread = map_next(&member->threads, &cursor));)
		counted = add_times(counted, counted_time(thread));
	report(&member->times, total, counted, scan);
}
