#pragma once

/*
 * A stretch of a process that is followed is added to its thread's segment. The program follows
 * the children of such a process from their fork, and any process from an exec, a new name or a
 * move, since that may make it match. The daemon then keeps it or lets it go.
 */

#include "lib/bpf/program/state.h"

enum {
	DEEPEST_NOTED_CGROUP = 16,
};

/* The last name of a path may be written beyond the note, before it is found to be too long. */
struct draft_note {
	struct life_note note;
	char overflow[METER_TEXT_SIZE];
};

/* From a process's id to the start of its present life. */
MAP(pmcd_followed, BPF_MAP_TYPE_HASH, sizeof(__u32), sizeof(__u64), 0);
MAP(pmcd_notes, BPF_MAP_TYPE_QUEUE, 0, sizeof(struct life_note), 0);
/* By cause, as one hook may preempt another. */
MAP(pmcd_drafts, BPF_MAP_TYPE_PERCPU_ARRAY, sizeof(__u32), sizeof(struct draft_note), 0);
MAP(pmcd_segments0, BPF_MAP_TYPE_HASH, sizeof(struct segment_key), sizeof(struct segment), 0);
MAP(pmcd_segments1, BPF_MAP_TYPE_HASH, sizeof(struct segment_key), sizeof(struct segment), 0);

/* 0 for a process that is not followed. */
static __always_inline __u64 followed_since(__u32 pid)
{
	const __u64 *since =
		settings.n_task_words > 0 ? bpf_map_lookup_elem(&pmcd_followed, &pid) : 0;

	return since ? *since : 0;
}

static __always_inline __u32 is_in_exec(struct task_struct *task)
{
	return BPF_CORE_READ_BITFIELD_PROBED(task, in_execve);
}

/* An exec changes the name long before its new life begins. Up to that change, the name holds. */
static __always_inline void name_segment(struct segment_key *key, __u32 before_rename)
{
	key->nameless = key->tid != (__u32)bpf_get_current_pid_tgid() ||
			(!before_rename && is_in_exec(current_task()));
	__builtin_memset(key->name, 0, sizeof(key->name));
	if (!key->nameless)
		bpf_get_current_comm(key->name, sizeof(key->name));
}

/* A thread runs on one CPU at a time, so no other writes to its segment. */
static __always_inline void credit_segment(struct cpu_state *state, struct meter_cpu *shown)
{
	void *segments = shown->half ? (void *)&pmcd_segments1 : (void *)&pmcd_segments0;
	const struct segment *stretch = &state->stretch;
	struct segment *segment = bpf_map_lookup_elem(segments, &state->task);

	shown->stretches++;
	if (segment) {
		segment->until = stretch->until;
		segment->time += stretch->time;
		segment->flags = stretch->flags;
		for (__u32 word = 0; word < settings.n_task_words; word++)
			segment->words[word] += stretch->words[word];
	} else if (bpf_map_update_elem(segments, &state->task, stretch, BPF_NOEXIST) != 0) {
		shown->lost_time += stretch->time;
		shown->lost_tasks += stretch->flags & SEGMENT_ENDS_THREAD;
	}
}

/* For the task that leaves a CPU. */
static __always_inline __u32 ending_flags(const struct task_struct *task)
{
	if (!(state_of(task) & TASK_DEAD))
		return 0;
	return SEGMENT_ENDS_THREAD | (task->signal->live.counter == 0 ? SEGMENT_ENDS_PROCESS : 0);
}

/* It is read from the running task's memory, which a fork has only just copied. */
static __always_inline void note_cmdline(struct life_note *note)
{
	struct mm_struct *memory = peek_pointer(&current_task()->mm);
	const char *start = peek_pointer(&memory->arg_start);
	const __u64 length = peek_u64(&memory->arg_end) - (__u64)start;
	__u64 size = length;

	/* Keeps the compiler from testing one register and passing another. */
	__asm__ volatile("" : "+r"(size));
	if (size > METER_TEXT_SIZE)
		size = METER_TEXT_SIZE;
	if (bpf_probe_read_user(note->cmdline, size, start) == 0)
		note->cmdline_length = (__u32)length;
}

static __always_inline struct cgroup *unified_cgroup(struct task_struct *task)
{
	struct css_set *set = peek_pointer(&task->cgroups);

	return peek_pointer(&set->dfl_cgrp);
}

static __always_inline void note_cgroup(struct life_note *note, struct task_struct *task)
{
	struct cgroup *cgroup = unified_cgroup(task);
	volatile __u64 *length = &note->cgroup_length;

	*length = 0;
	for (int depth = 0; depth <= DEEPEST_NOTED_CGROUP; depth++) {
		struct cgroup_subsys_state *parent = peek_pointer(&cgroup->self.parent);
		struct kernfs_node *node = peek_pointer(&cgroup->kn);
		const __u64 used = *length;

		if (!parent || used >= METER_TEXT_SIZE)
			return;

		const long added = bpf_probe_read_kernel_str(note->cgroup + used, METER_TEXT_SIZE,
							     peek_pointer(&node->name));
		*length = added > 0 ? used + (__u64)added : METER_TEXT_SIZE;
		cgroup = peek_pointer(&parent->cgroup);
	}
	*length = METER_TEXT_SIZE;
}

/*
 * Follows `task` under a new life. The note goes first, so that the daemon has it before any
 * segment. `name` is in the kernel's memory.
 */
static __always_inline void begin_life(struct task_struct *task, __u32 cause, const char *name)
{
	const __u32 running_pid = bpf_get_current_pid_tgid() >> 32;
	const __u32 pid = peek_u32(&task->tgid);
	const __u32 earlier_pid = cause == LIFE_FORK ? running_pid : pid;
	const __u64 earlier_since = followed_since(earlier_pid);
	struct life_note *note = bpf_map_lookup_elem(&pmcd_drafts, &cause);

	if (settings.n_task_words == 0 || !note || peek_u32(&task->pid) != pid)
		return;
	if (!earlier_since && cause == LIFE_FORK) {
		/* The id may be that of a process which the daemon has yet to forget. */
		bpf_map_delete_elem(&pmcd_followed, &pid);
		return;
	}
	if (!earlier_since && (!settings.follows_strangers || peek_u32(&task->flags) & PF_KTHREAD))
		return;
	note->since = bpf_ktime_get_ns();
	note->earlier_since = earlier_since;
	note->pid = pid;
	note->earlier_pid = earlier_pid;
	note->cause = cause;
	note->cmdline_length = 0;
	bpf_probe_read_kernel_str(note->name, sizeof(note->name), name);
	if (earlier_pid == running_pid)
		note_cmdline(note);
	note_cgroup(note, task);
	if (bpf_map_push_elem(&pmcd_notes, note, 0) == 0 &&
	    bpf_map_update_elem(&pmcd_followed, &pid, &note->since, BPF_ANY) == 0)
		return;

	/* Rather than under a life that is over, it is not counted until a scan finds it. */
	struct meter_cpu *shown = shown_cpu();
	bpf_map_delete_elem(&pmcd_followed, &pid);
	if (shown)
		shown->lost_tasks++;
}
