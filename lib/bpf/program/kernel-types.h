#pragma once

/* The kernel's types, with only the members in use. libbpf finds their real offsets. */

#include <linux/bpf.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#define RELOCATED __attribute__((preserve_access_index))

enum {
	TASK_RUNNING = 0,
	TASK_DEAD = 0x80,
	PF_KTHREAD = 0x00200000,
};

struct kernfs_node {
	const char *name;
	__u64 id;
} RELOCATED;

struct cgroup_subsys_state {
	struct cgroup *cgroup;
	struct cgroup_subsys_state *parent;
} RELOCATED;

struct cgroup {
	struct cgroup_subsys_state self;
	int level;
	struct kernfs_node *kn;
	struct cgroup *ancestors[];
} RELOCATED;

struct cgroup___before_6_1 {
	__u64 ancestor_ids[1];
} RELOCATED;

struct css_set {
	struct cgroup_subsys_state *subsys[1];
	struct cgroup *dfl_cgrp;
} RELOCATED;

enum cgroup_subsys_id {
	perf_event_cgrp_id,
};

struct mm_struct {
	unsigned long arg_start;
	unsigned long arg_end;
} RELOCATED;

typedef struct {
	int counter;
} RELOCATED atomic_t;

struct signal_struct {
	atomic_t live;
} RELOCATED;

struct sched_info {
	unsigned long pcount;
	unsigned long long run_delay;
} RELOCATED;

struct cfs_rq {
	int throttle_count;
} RELOCATED;

struct sched_entity {
	struct cfs_rq *cfs_rq;
} RELOCATED;

struct task_struct {
	/* NOLINTNEXTLINE(bugprone-reserved-identifier): it is the kernel's name. */
	unsigned int __state;
	unsigned int flags;
	unsigned int in_execve : 1;
	int pid;
	int tgid;
	char comm[16];
	struct mm_struct *mm;
	struct signal_struct *signal;
	struct css_set *cgroups;
	struct sched_entity se;
	struct sched_info sched_info;
} RELOCATED;

struct task_struct___before_5_14 {
	long state;
} RELOCATED;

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

static __always_inline __u64 peek_u64(const void *from)
{
	return (__u64)peek_pointer(from);
}

static __always_inline struct task_struct *current_task(void)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): the helper gives the address as a number. */
	return (struct task_struct *)bpf_get_current_task();
}

/* For a task that a typed hook was given. */
static __always_inline __u32 state_of(const struct task_struct *task)
{
	const struct task_struct___before_5_14 *old = (const void *)task;

	return bpf_core_field_exists(old->state) ? (__u32)old->state : task->__state;
}
