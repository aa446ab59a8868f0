/*
 * Runs in the kernel. Each CPU has one set of counters, and whenever the running cgroup changes,
 * what they moved by is added to one row: that of the innermost watched cgroup. The daemon adds up
 * the ancestors.
 *
 * The program never adds an entry to a map, so no map can fill up under it, and a cgroup that is
 * not watched leaves nothing behind.
 */
#include <linux/bpf.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#include "lib/bpf/layout.h"

#define RELOCATED __attribute__((preserve_access_index))

/* The kernel lends its counter helpers only to programs under a GPL-compatible licence. */
char licence[] SEC("license") = "Dual MIT/GPL";

/* Kernel types, with only the members in use. libbpf finds their real offsets. */
struct kernfs_node {
	__u64 id;
} RELOCATED;

struct cgroup {
	int level;
	struct kernfs_node *kn;
	struct cgroup *ancestors[];
} RELOCATED;

struct cgroup___before_6_1 {
	__u64 ancestor_ids[1];
} RELOCATED;

struct cgroup_subsys_state {
	struct cgroup *cgroup;
} RELOCATED;

struct css_set {
	struct cgroup_subsys_state *subsys[1];
	struct cgroup *dfl_cgrp;
} RELOCATED;

struct task_struct {
	struct css_set *cgroups;
} RELOCATED;

enum cgroup_subsys_id {
	perf_event_cgrp_id,
};

enum {
	MEMO_BITS = 8,
	NO_ROW = -1,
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
	__u64 css_set; /* of the running task; compared, never followed */
	__u64 flushes;
	int row;
	__u32 half;
	__u32 started;
	volatile __u32 busy; /* a program that can be interrupted is at work */
	__u64 baseline[METER_MAX_WORDS];
	struct memo memos[1 << MEMO_BITS];
};

#define MAP(name, map_type, size_of_value)         \
	struct {                                   \
		__uint(type, map_type);            \
		__uint(max_entries, 1);            \
		__uint(key_size, sizeof(__u32));   \
		__uint(value_size, size_of_value); \
	} name SEC(".maps")

MAP(pmcd_states, BPF_MAP_TYPE_PERCPU_ARRAY, sizeof(struct cpu_state));
MAP(pmcd_counters, BPF_MAP_TYPE_PERF_EVENT_ARRAY, sizeof(__u32)); /* by CPU, then event */
MAP(pmcd_watched, BPF_MAP_TYPE_HASH, sizeof(int)); /* from a cgroup's id to its row */
MAP(pmcd_blocks, BPF_MAP_TYPE_ARRAY_OF_MAPS, sizeof(__u32));

/* Constant once loaded, so the verifier checks every index and drops the branches not taken. */
const volatile struct meter_settings settings = {0};

/* These read through a pointer whose type the verifier does not know. */
static __always_inline void *peek_pointer(const void *from)
{
	void *value;

	bpf_probe_read_kernel(&value, sizeof(void *), from);
	return value;
}

static __always_inline __u32 peek_u32(const void *from)
{
	__u32 value;

	bpf_probe_read_kernel(&value, sizeof(value), from);
	return value;
}

static __always_inline struct task_struct *current_task(void)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): the helper gives the address as a number. */
	return (struct task_struct *)bpf_get_current_task();
}

static __always_inline struct cpu_state *this_cpu(void)
{
	const __u32 key = 0;

	return bpf_map_lookup_elem(&pmcd_states, &key);
}

/* The low half of an id is unique among the cgroups that exist, and is so in the inode number. */
static __always_inline __u32 cgroup_id(struct cgroup *cgroup)
{
	struct kernfs_node *node = peek_pointer(&cgroup->kn);

	return peek_u32(&node->id);
}

static __always_inline __u32 ancestor_id(struct cgroup *cgroup, __u64 level)
{
	struct cgroup___before_6_1 *old = (void *)cgroup;
	char *slot = (char *)cgroup + level * sizeof(__u64);

	if (bpf_core_field_exists(old->ancestor_ids))
		return peek_u32(slot + bpf_core_field_offset(old->ancestor_ids));
	return cgroup_id(peek_pointer(slot + bpf_core_field_offset(cgroup->ancestors)));
}

static __always_inline int search_row(struct cgroup *leaf, __u32 id)
{
	const int *row = bpf_map_lookup_elem(&pmcd_watched, &id);

	if (row)
		return *row;

	const int depth = (int)peek_u32(&leaf->level);
	const int first = depth > METER_MAX_LEVEL ? METER_MAX_LEVEL : depth - 1;

	for (int step = 0; step <= METER_MAX_LEVEL && step <= first; step++) {
		id = ancestor_id(leaf, first - step);
		row = bpf_map_lookup_elem(&pmcd_watched, &id);
		if (row)
			return *row;
	}
	return NO_ROW;
}

static __always_inline int find_row(struct cpu_state *state, struct cgroup *leaf, __u32 id)
{
	struct memo *memo = &state->memos[(id * 2654435761u) >> (32 - MEMO_BITS)];

	if (memo->cgroup != id || memo->flush != state->flushes)
		*memo = (struct memo){id, search_row(leaf, id), state->flushes};
	return memo->row;
}

static __always_inline __u64 *row_words(const struct cpu_state *state, __u32 cpu)
{
	const __u32 number = (__u32)state->row / METER_BLOCK_ROWS;
	const __u32 index =
		(cpu * 2 + state->half) * METER_BLOCK_ROWS + (__u32)state->row % METER_BLOCK_ROWS;
	void *block = bpf_map_lookup_elem(&pmcd_blocks, &number);

	return block ? bpf_map_lookup_elem(block, &index) : 0;
}

/* How far a counter has moved. One that cannot be read, or whose CPU was offline, has not. */
static __always_inline __u64 step(struct cpu_state *state, __u32 word, long long value)
{
	if (!state->started)
		state->baseline[word] = 0;

	const long long delta = value - (long long)state->baseline[word];
	if (value < 0 || delta <= 0)
		return 0;
	state->baseline[word] = (__u64)value;
	return (__u64)delta;
}

/* The daemon may be reading the rows of a CPU that went offline, so 0 is not added. */
static __always_inline void add(__u64 *words, __u32 word, __u64 delta)
{
	if (words && delta)
		words[word] += delta;
}

/*
 * Some kernels offer a program no way to read a counter's times. So the enabled time is that of the
 * CPU's clock, and the running time that of a clock which is multiplexed along with the group.
 */
static __always_inline void credit_times(struct cpu_state *state, __u64 *words, __u32 word,
					 long long clock)
{
	const __u64 enabled = step(state, word - 1, (long long)bpf_ktime_get_ns());
	const __u64 running = step(state, word, clock);
	const __u64 slack = CLOCK_JITTER + (enabled >> CLOCK_DRIFT_SHIFT);

	add(words, word - 1, enabled);
	add(words, word, running && running + slack - enabled <= 2 * slack ? enabled : running);
}

/* With `switching`, a switch that the kernel is about to count goes to the cgroup that leaves. */
static __attribute__((noinline)) void credit(struct cpu_state *state, __u32 switching)
{
	const __u32 cpu = bpf_get_smp_processor_id();
	__u64 *words = row_words(state, cpu);

	for (__u32 i = 0; i < settings.n_events; i++) {
		const volatile struct meter_event *event = &settings.events[i];
		const __u32 word = event->word;
		const long long value =
			(long long)bpf_perf_event_read(&pmcd_counters, cpu * settings.n_events + i);

		if (value == NO_SUCH_COUNTER)
			continue;
		if (event->role == METER_CLOCK) {
			credit_times(state, words, word, value);
			continue;
		}
		add(words, word,
		    step(state, word, value + (switching & (event->role == METER_LAGGED_COUNT))));
		if (event->always_runs) {
			const __u64 elapsed = step(state, word - 2, (long long)bpf_ktime_get_ns());

			add(words, word - 2, elapsed);
			add(words, word - 1, elapsed);
		}
	}
}

static __always_inline int row_of_css_set(struct cpu_state *state, struct css_set *set)
{
	struct cgroup *leaf;

	if (settings.version == 1) {
		struct cgroup_subsys_state *css =
			peek_pointer(&set->subsys[0] + bpf_core_enum_value(enum cgroup_subsys_id,
									   perf_event_cgrp_id));

		leaf = peek_pointer(&css->cgroup);
	} else {
		leaf = peek_pointer(&set->dfl_cgrp);
	}
	return find_row(state, leaf, cgroup_id(leaf));
}

static __always_inline void enter(struct cpu_state *state, struct css_set *set, int row,
				  __u32 switching)
{
	state->css_set = (__u64)set;
	if (row != state->row) {
		credit(state, switching);
		state->row = row;
	}
}

SEC("tp_btf/sched_switch") int pmcd_switch(void *const *arguments)
{
	struct task_struct *next = arguments[2];
	struct css_set *set = next->cgroups;
	struct cpu_state *state = this_cpu();

	if (!state || !state->started || state->css_set == (__u64)set)
		return 0;
	if (settings.version == 1) {
		enter(state, set, row_of_css_set(state, set), 1);
		return 0;
	}

	struct cgroup *leaf = set->dfl_cgrp;
	enter(state, set, find_row(state, leaf, (__u32)leaf->kn->id), 1);
	return 0;
}

/* For a task that is moved while it runs, and for a switch that the hook above did not see. */
SEC("raw_tp") int pmcd_catch_up(void)
{
	struct cpu_state *state = this_cpu();

	if (!state || !state->started || state->busy)
		return 0;

	struct task_struct *task = current_task();
	struct css_set *set = peek_pointer(&task->cgroups);

	if (state->css_set == (__u64)set)
		return 0;
	state->busy = 1;
	enter(state, set, row_of_css_set(state, set), 0);
	state->busy = 0;
	return 0;
}

/* The daemon runs this on each CPU. */
SEC("raw_tp") int pmcd_flush(const __u64 *arguments)
{
	const __u64 order = arguments[0];
	struct cpu_state *state = this_cpu();
	struct task_struct *task = current_task();

	if (bpf_core_field_size(task->cgroups) != sizeof(__u64))
		return METER_NARROW;
	if (!state || state->busy)
		return METER_BUSY;
	state->busy = 1;

	const __u32 half = state->half;
	struct css_set *set = peek_pointer(&task->cgroups);

	if (!state->started)
		state->row = NO_ROW;
	credit(state, 0);
	state->flushes++;
	state->css_set = (__u64)set;
	state->row = row_of_css_set(state, set);
	if (order == METER_TURN)
		state->half = half ^ 1;
	else if (order != METER_REFRESH)
		state->started = order == METER_START;
	state->busy = 0;
	return (int)half;
}
