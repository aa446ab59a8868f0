/*
 * Runs in the kernel. Each CPU has one set of counters. Whenever the running cgroup or a followed
 * thread changes, what they moved by since the last change is credited to those that ran.
 */
#include "lib/bpf/program/scheduler.h"
#include "lib/bpf/program/tasks.h"

enum occasion {
	AT_SWITCH,
	BEFORE_RENAME,
	MIDWAY,
};

static __attribute__((noinline)) void credit(struct cpu_state *state, struct meter_cpu *shown,
					     __u32 occasion)
{
	measure_stretch(state, occasion == AT_SWITCH);
	credit_row(state, shown);
	if (settings.n_task_words == 0 || !state->task.since)
		return;
	name_segment(&state->task, occasion == BEFORE_RENAME);
	credit_segment(state, shown);
}

/* Credits the running task, and finds out anew whose work it does. */
static __always_inline void look_again(struct cpu_state *state, struct meter_cpu *shown,
				       __u32 occasion)
{
	struct task_struct *task = current_task();
	struct css_set *set = peek_pointer(&task->cgroups);
	const __u64 ids = bpf_get_current_pid_tgid();

	if (measures_wait()) {
		const struct delay delay = {peek_u64(&task->sched_info.run_delay),
					    peek_u64(&task->sched_info.pcount)};

		if (state->task.tid == (__u32)ids)
			note_wait(state, (__u32)ids, delay, 0);
		state->delay_on_arrival = delay.total;
	}
	state->stretch.flags = 0;
	credit(state, shown, occasion);
	state->css_set = (__u64)set;
	state->row = row_of_css_set(state, set);
	state->task.pid = ids >> 32;
	state->task.tid = (__u32)ids;
	state->task.since = followed_since(state->task.pid);
	shown->runs_followed = state->task.since != 0;
}

/* For the hooks that an interrupt, and on some kernels another task, can come between. */
static __always_inline int try_looking_again(struct cpu_state *state, __u32 occasion)
{
	struct meter_cpu *shown = shown_cpu();

	if (!state || !shown || !state->started || state->busy)
		return 0;
	state->busy = 1;
	look_again(state, shown, occasion);
	state->busy = 0;
	return 0;
}

SEC("tp_btf/sched_switch") int pmcd_switch(void *const *arguments)
{
	const struct task_struct *previous = arguments[1];
	const struct task_struct *next = arguments[2];
	struct cpu_state *state = this_cpu();

	if (!state || !state->started || state->busy)
		return 0;

	const int row = row_of_task(state, next);
	const __u64 since = followed_since(next->tgid);

	if (measures_wait()) {
		note_wait(
			state, previous->pid,
			(struct delay){previous->sched_info.run_delay, previous->sched_info.pcount},
			state_of(previous) & TASK_DEAD);
		state->delay_on_arrival = next->sched_info.run_delay;
	}
	if (settings.n_selections > 0 && (row != METER_NO_ROW || state->row != METER_NO_ROW) &&
	    next->pid != 0 && is_preempted(previous, (__u8)(long)arguments[0]))
		note_preemption(state->row, row);

	struct meter_cpu *shown = row != state->row || since || state->task.since ? shown_cpu() : 0;
	if (shown) {
		state->stretch.flags = ending_flags(previous);
		credit(state, shown, AT_SWITCH);
		state->row = row;
		state->task.since = since;
		shown->runs_followed = since != 0;
	}
	state->task.pid = next->tgid;
	state->task.tid = next->pid;
	return 0;
}

/* For a switch that the hook above did not see. It runs at every switch, so it asks the least. */
SEC("raw_tp") int pmcd_arrive(void)
{
	struct cpu_state *state = this_cpu();

	if (!state || state->task.tid == (__u32)bpf_get_current_pid_tgid())
		return 0;
	return try_looking_again(state, MIDWAY);
}

/* For a task that is moved while it runs. */
SEC("raw_tp") int pmcd_catch_up(void)
{
	struct cpu_state *state = this_cpu();

	if (!state || state->css_set == peek_u64(&current_task()->cgroups))
		return 0;
	return try_looking_again(state, MIDWAY);
}

SEC("raw_tp") int pmcd_fork(void *const *arguments)
{
	struct task_struct *child = arguments[1];

	begin_life(child, LIFE_FORK, child->comm);
	return 0;
}

SEC("raw_tp") int pmcd_exec(void)
{
	struct task_struct *task = current_task();

	begin_life(task, LIFE_EXEC, task->comm);
	return try_looking_again(this_cpu(), MIDWAY);
}

/* The task still has its old name. */
SEC("raw_tp") int pmcd_rename(void *const *arguments)
{
	struct task_struct *task = arguments[0];

	if (!is_in_exec(task))
		begin_life(task, LIFE_RENAME, arguments[1]);
	return try_looking_again(this_cpu(), BEFORE_RENAME);
}

/* A task that moves itself needs no interrupt, and a kernel for one CPU has none. */
SEC("raw_tp") int pmcd_move(void *const *arguments)
{
	struct task_struct *task = arguments[2];

	if (arguments[0] == unified_cgroup(task))
		begin_life(task, LIFE_MOVE, task->comm);
	return try_looking_again(this_cpu(), MIDWAY);
}

/* A counter that moves between two reads has not been stopped by hotplug. */
static __attribute__((noinline)) __u32 counters_move(const struct cpu_state *state)
{
	const __u32 first = bpf_get_smp_processor_id() * settings.n_events;

	for (__u32 i = 0; i < settings.n_events; i++)
		if ((long long)bpf_perf_event_read(&pmcd_counters, first + i) >
		    (long long)state->baseline[settings.events[i].word])
			return 1;
	return 0;
}

/* The daemon runs this on each CPU. */
SEC("raw_tp") int pmcd_flush(const __u64 *arguments)
{
	const __u64 order = arguments[0];
	struct cpu_state *state = this_cpu();
	struct meter_cpu *shown = shown_cpu();

	if (bpf_core_field_size(current_task()->cgroups) != sizeof(__u64))
		return METER_NARROW;
	if (!state || !shown || state->busy)
		return METER_BUSY;
	state->busy = 1;
	if (!state->started) {
		state->row = METER_NO_ROW;
		state->task.since = 0;
		forget_counts(state);
	}
	state->flushes++;
	look_again(state, shown, MIDWAY);
	shown->counters_move = counters_move(state);
	if (order <= METER_TURN_TO_1)
		shown->half = (__u32)order;
	else if (order != METER_REFRESH)
		state->started = order == METER_START;
	state->busy = 0;
	return 0;
}
