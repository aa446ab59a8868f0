#pragma once

/*
 * A stretch is added to one row: that of the innermost watched cgroup. The daemon adds up the
 * ancestors. No entry is ever added to a map here, so a cgroup that is not watched leaves nothing
 * behind.
 */

#include "lib/bpf/program/state.h"

/* From a cgroup's id to its row. */
MAP(pmcd_watched, BPF_MAP_TYPE_HASH, sizeof(__u32), sizeof(int), 0);
MAP(pmcd_blocks, BPF_MAP_TYPE_ARRAY_OF_MAPS, sizeof(__u32), sizeof(__u32), 0);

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
	return METER_NO_ROW;
}

/* The row is passed through the memo, so that the verifier sees all searches end alike. */
static __always_inline int find_row(struct cpu_state *state, struct cgroup *leaf, __u32 id)
{
	struct memo *memo = &state->memos[(id * 2654435761u) >> (32 - MEMO_BITS)];

	if (memo->cgroup != id || memo->flush != state->flushes)
		*memo = (struct memo){id, search_row(leaf, id), state->flushes};
	return *(volatile int *)&memo->row;
}

static __always_inline int row_of_css_set(struct cpu_state *state, struct css_set *set)
{
	struct cgroup *leaf;

	if (settings.version == 0)
		return METER_NO_ROW;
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

/* For a task that a typed hook was given, whose members can be read directly. */
static __always_inline int row_of_task(struct cpu_state *state, const struct task_struct *task)
{
	struct css_set *set = task->cgroups;

	if (settings.version == 0 || state->css_set == (__u64)set)
		return state->row;
	state->css_set = (__u64)set;
	if (settings.version == 1)
		return row_of_css_set(state, set);

	struct cgroup *leaf = set->dfl_cgrp;
	return find_row(state, leaf, (__u32)leaf->kn->id);
}

/* NULL for METER_NO_ROW. */
static __always_inline __u64 *row_words(const struct meter_cpu *shown, int row)
{
	const __u32 number = (__u32)row / METER_BLOCK_ROWS;
	const __u32 index = (bpf_get_smp_processor_id() * 2 + shown->half) * METER_BLOCK_ROWS +
			    (__u32)row % METER_BLOCK_ROWS;
	void *block = bpf_map_lookup_elem(&pmcd_blocks, &number);

	return block ? bpf_map_lookup_elem(block, &index) : 0;
}

static __always_inline void credit_row(const struct cpu_state *state, const struct meter_cpu *shown)
{
	__u64 *words = settings.version != 0 ? row_words(shown, state->row) : 0;

	for (__u32 word = 0; words && word < settings.n_words; word++)
		words[word] += state->stretch.words[word];
}
