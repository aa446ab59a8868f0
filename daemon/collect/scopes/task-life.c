#include "daemon/collect/scopes/task-life.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>

/* A thread begins under its maker's name. One that takes its own this soon has only that series. */
#define TIME_TO_TAKE_A_NAME NSEC_PER_MSEC

struct life_thread {
	pid_t tid;
	uint64_t time; /* on a CPU */
	struct task_sum *sum;
	char name[TASK_NAME_SIZE];
};

bool thread_exists(pid_t pid, pid_t tid)
{
	return tgkill(pid, tid, 0) == 0 || errno != ESRCH;
}

/* Moves *sum to the labels of the process, or of its thread. */
static int hold_sum(struct life_context *context, const struct life *life,
		    const struct life_thread *thread, struct task_sum **sum)
{
	const struct config_group *group = context->provider->context->group->config;
	struct buffer *labels = &context->labels;

	if (labels->failed)
		buffer_release(labels);
	buffer_clear(labels);
	labels_add(labels, "process", life->match->name ?: life->name);

	const int r = thread ? context->label_thread(group, (pid_t)life->id.pid, thread->tid,
						     thread->name, labels)
			     : 0;
	struct task_sum *fresh = r == 0 && buffer_text(labels)
					 ? task_sum_hold(context->provider, labels->data)
					 : NULL;

	if (fresh && *sum && thread && !group->scope->sums && thread->time < TIME_TO_TAKE_A_NAME)
		task_sum_move(context->provider, *sum, fresh);
	task_sum_release(context->provider, *sum);
	*sum = fresh;
	return fresh ? 0 : -ENOMEM;
}

int life_label(struct life_context *context, struct life *life, const struct config_match *match,
	       const char *name)
{
	size_t cursor = 0;
	int r = 0;

	life->match = match;
	snprintf(life->name, sizeof(life->name), "%s", name);
	if (!context->label_thread)
		return hold_sum(context, life, NULL, &life->sum);
	for (struct life_thread *thread; (thread = map_next(&life->threads, &cursor));)
		r = hold_sum(context, life, thread, &thread->sum) ?: r;
	return r;
}

static struct life_thread *find_thread(const struct life *life, pid_t tid)
{
	return map_get(&life->threads, &tid, sizeof(tid));
}

int life_add_thread(struct life_context *context, struct life *life, pid_t tid, const char *name)
{
	if (find_thread(life, tid))
		return 0;

	struct life_thread *thread = calloc(1, sizeof(*thread));
	if (thread)
		thread->tid = tid;
	if (!thread || map_put(&life->threads, &thread->tid, sizeof(tid), thread) < 0) {
		free(thread);
		return -ENOMEM;
	}
	snprintf(thread->name, sizeof(thread->name), "%s", name);
	return hold_sum(context, life, thread, &thread->sum);
}

int life_copy_threads(struct life_context *context, struct life *life, const struct life *earlier)
{
	size_t cursor = 0;
	int r = 0;

	for (const struct life_thread *thread;
	     r == 0 && (thread = map_next(&earlier->threads, &cursor));)
		r = life_add_thread(context, life, thread->tid,
				    (uint64_t)thread->tid == life->id.pid ? life->name
									  : thread->name);
	life->knows_threads = r == 0 && earlier->knows_threads;
	return r;
}

void life_end_thread(struct life_context *context, struct life *life, pid_t tid)
{
	struct life_thread *thread = map_remove(&life->threads, &tid, sizeof(tid));

	if (thread)
		task_sum_release(context->provider, thread->sum);
	free(thread);
}

/* The kernel's own threads have longer names in procfs than a segment holds. */
static int add_thread_segment(struct life_context *context, struct life *life,
			      const struct segment_key *key, const struct segment *segment)
{
	int r = life_add_thread(context, life, (pid_t)key->tid,
				key->nameless ? life->name : key->name);
	struct life_thread *thread = find_thread(life, (pid_t)key->tid);

	if (r < 0)
		return r;

	const bool renamed =
		!key->nameless && strncmp(thread->name, key->name, METER_NAME_SIZE - 1) != 0;
	if (renamed)
		memcpy(thread->name, key->name, sizeof(key->name));
	if (renamed || !thread->sum)
		r = hold_sum(context, life, thread, &thread->sum);
	if (r == 0)
		task_sum_add(context->provider, thread->sum, segment);
	thread->time += segment->time;
	return r;
}

int life_add_segment(struct life_context *context, struct life *life, const struct segment_key *key,
		     const struct segment *segment)
{
	if (context->label_thread)
		return add_thread_segment(context, life, key, segment);

	const int r = life->sum ? 0 : hold_sum(context, life, NULL, &life->sum);
	if (r == 0)
		task_sum_add(context->provider, life->sum, segment);
	return r;
}

void life_end_vanished_threads(struct life_context *context, struct life *life)
{
	size_t cursor = 0;

	for (const struct life_thread *thread; (thread = map_next(&life->threads, &cursor));)
		if (!thread_exists((pid_t)life->id.pid, thread->tid))
			life_end_thread(context, life, thread->tid);
}

void life_free(struct life_context *context, struct life *life)
{
	size_t cursor = 0;

	for (const struct life_thread *thread; (thread = map_next(&life->threads, &cursor));)
		life_end_thread(context, life, thread->tid);
	map_release(&life->threads);
	task_sum_release(context->provider, life->sum);
	free(life);
}
