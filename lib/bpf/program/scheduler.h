#pragma once

/* What only the scheduler knows: how long a task waited for a CPU, and who took its CPU away. */

#include "lib/bpf/program/cgroups.h"

/* A task's totals, as in its `schedstat` file. */
struct delay {
	__u64 total;
	__u64 turns;
};

/* By thread, as they were last credited. */
MAP(pmcd_delays, BPF_MAP_TYPE_LRU_HASH, sizeof(__u32), sizeof(struct delay), 0);
MAP(pmcd_branches, BPF_MAP_TYPE_ARRAY, sizeof(__u32), sizeof(struct meter_branch), BPF_F_MMAPABLE);

static __always_inline int measures_wait(void)
{
	return settings.measures_wait &&
	       bpf_core_field_exists(((struct task_struct *)0)->sched_info);
}

/*
 * Notes how far the running task's total has risen. It also rises when a waiting task is moved to
 * another CPU, so the value on arrival serves only where the last turn was not seen.
 */
static __always_inline void note_wait(struct cpu_state *state, __u32 tid, struct delay delay,
				      __u32 is_last)
{
	if (tid == 0 || (state->row == METER_NO_ROW && !state->task.since))
		return;

	struct delay *known = bpf_map_lookup_elem(&pmcd_delays, &tid);
	__u64 before = delay.turns <= 1 ? 0 : state->delay_on_arrival;

	if (known && delay.turns - known->turns <= 1)
		before = known->total;
	if (delay.total > before)
		state->waited += delay.total - before;
	if (is_last)
		bpf_map_delete_elem(&pmcd_delays, &tid);
	else if (known)
		*known = delay;
	else
		bpf_map_update_elem(&pmcd_delays, &tid, &delay, BPF_ANY);
}

/* The innermost watched cgroup that holds both, or METER_NO_ROW. */
static __always_inline int common_row(int one, int other)
{
	for (int step = 0; step <= METER_MAX_LEVEL && one != other; step++) {
		const struct meter_branch *first = bpf_map_lookup_elem(&pmcd_branches, &one);
		const struct meter_branch *second = bpf_map_lookup_elem(&pmcd_branches, &other);

		if (!first || !second)
			return METER_NO_ROW;

		const int deeper = first->depth - second->depth;
		if (deeper >= 0)
			one = first->parent;
		if (deeper <= 0)
			other = second->parent;
	}
	return one == other ? one : METER_NO_ROW;
}

/* A task that its quota stops is not preempted, though it could go on. */
static __always_inline int is_preempted(const struct task_struct *task, __u8 preempt)
{
	if (task->pid == 0 || (!preempt && state_of(task) != TASK_RUNNING))
		return 0;
	return !bpf_core_field_exists(task->se.cfs_rq->throttle_count) ||
	       task->se.cfs_rq->throttle_count == 0;
}

/*
 * A cgroup's count is the sum of its own row and its descendants'. So the row that holds both tasks
 * takes back what theirs were given: from there up, the cgroup preempted itself.
 */
static __attribute__((noinline)) void note_preemption(int loser, int winner)
{
	const struct meter_cpu *shown = shown_cpu();
	const struct meter_branch *branch = bpf_map_lookup_elem(&pmcd_branches, &winner);
	const __u32 selections = branch ? branch->selections : 0;

	if (!shown)
		return;

	__u64 *words = row_words(shown, common_row(loser, winner));
	for (__u32 i = 0; words && i < settings.n_selections; i++) {
		words[settings.selections[i].by_self]++;
		words[settings.selections[i].by_neighbour]--;
		words[settings.selections[i].of_others]--;
	}
	words = row_words(shown, loser);
	for (__u32 i = 0; words && i < settings.n_selections; i++) {
		const __u32 selected = selections >> i & 1;

		words[settings.selections[i].by_neighbour] += selected;
		words[settings.selections[i].by_system] += selected ^ 1;
	}
	words = row_words(shown, winner);
	for (__u32 i = 0; words && i < settings.n_selections; i++)
		words[settings.selections[i].of_others]++;
}
