#pragma once

/* What the program keeps for each CPU, and how it reads that CPU's counters. */

#include "lib/bpf/layout.h"
#include "lib/bpf/program/kernel-types.h"
#include "lib/bpf/program/prelude.h"

enum {
	MEMO_BITS = 8,
	NO_SUCH_COUNTER = -2, /* -ENOENT */
	/* Two clocks that are read one after the other may differ by this many nanoseconds. */
	CLOCK_JITTER = 10000,
	CLOCK_DRIFT_SHIFT = 8,
};

/* Saves the search for the row of a leaf. It holds until the next flush. */
struct memo {
	__u32 cgroup;
	int row;
	__u64 flush;
};

struct cpu_state {
	__u32 started;
	volatile __u32 busy; /* a program that can be interrupted is at work */
	__u64 flushes;

	/* Whose work is being counted. */
	__u64 css_set; /* compared, never followed */
	int row;
	struct segment_key task; /* its `since` is 0 if it is not followed */

	__u64 delay_on_arrival; /* the running task's total wait before this turn */
	__u64 waited;           /* not yet credited */
	struct segment stretch; /* what was counted from the last credit to this one */
	__u64 baseline[METER_MAX_WORDS];
	struct memo memos[1 << MEMO_BITS];
};

MAP(pmcd_states, BPF_MAP_TYPE_PERCPU_ARRAY, sizeof(__u32), sizeof(struct cpu_state), 0);
MAP(pmcd_cpus, BPF_MAP_TYPE_ARRAY, sizeof(__u32), sizeof(struct meter_cpu), BPF_F_MMAPABLE);
/* By CPU, then event. */
MAP(pmcd_counters, BPF_MAP_TYPE_PERF_EVENT_ARRAY, sizeof(__u32), sizeof(__u32), 0);

/* Constant once loaded, so the verifier checks every index and drops the branches not taken. */
const volatile struct meter_settings settings = {0};

static __always_inline struct cpu_state *this_cpu(void)
{
	const __u32 key = 0;

	return bpf_map_lookup_elem(&pmcd_states, &key);
}

static __always_inline struct meter_cpu *shown_cpu(void)
{
	const __u32 cpu = bpf_get_smp_processor_id();

	return bpf_map_lookup_elem(&pmcd_cpus, &cpu);
}

/* How far a counter has moved. One that cannot be read, or whose CPU was offline, has not. */
static __always_inline __u64 step(struct cpu_state *state, __u32 word, long long value)
{
	const long long delta = value - (long long)state->baseline[word];

	if (value < 0 || delta <= 0)
		return 0;
	state->baseline[word] = (__u64)value;
	return (__u64)delta;
}

/*
 * Some kernels offer a program no way to read a counter's times. So the enabled time is that of the
 * CPU's clock, and the running time that of a clock which is multiplexed along with the group.
 */
static __always_inline void measure_times(struct cpu_state *state, __u32 word, long long clock)
{
	const __u64 enabled = step(state, word - 1, (long long)bpf_ktime_get_ns());
	const __u64 running = step(state, word, clock);
	const __u64 slack = CLOCK_JITTER + (enabled >> CLOCK_DRIFT_SHIFT);

	state->stretch.words[word - 1] = enabled;
	state->stretch.words[word] =
		running && running + slack - enabled <= 2 * slack ? enabled : running;
}

/* With `switching`, a switch that the kernel is about to count goes to the task that leaves. */
static __attribute__((noinline)) void measure_stretch(struct cpu_state *state, __u32 switching)
{
	const __u32 first = bpf_get_smp_processor_id() * settings.n_events;
	const __u64 now = bpf_ktime_get_ns();
	struct segment *stretch = &state->stretch;

	stretch->time = now - stretch->until;
	stretch->until = now;
	for (__u32 i = 0; i < settings.n_events; i++) {
		const volatile struct meter_event *event = &settings.events[i];
		const __u32 word = event->word;

		if (event->role == METER_WAIT) {
			stretch->words[word] = state->waited;
		} else if (event->role != METER_PREEMPTIONS) {
			const long long value =
				(long long)bpf_perf_event_read(&pmcd_counters, first + i);
			const __u32 lag = switching & (event->role == METER_LAGGED_COUNT);

			if (value == NO_SUCH_COUNTER)
				continue;
			if (event->role == METER_CLOCK)
				measure_times(state, word, value);
			else
				stretch->words[word] = step(state, word, value + lag);
		}
		if (event->always_runs)
			stretch->words[word - 2] = stretch->words[word - 1] = stretch->time;
	}
	state->waited = 0;
}

/* For new counters, which start from zero, and for those that the CPU no longer has. */
static __always_inline void forget_counts(struct cpu_state *state)
{
	for (__u32 word = 0; word < settings.n_words; word++)
		state->baseline[word] = state->stretch.words[word] = 0;
}
