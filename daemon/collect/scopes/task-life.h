#pragma once

/* One life of a selected process under the BPF back end: which sums its threads add to. */

#include "daemon/collect/providers/bpf-tasks.h"
#include "daemon/collect/scopes/task-member.h"

/* What the lives of a group share. */
struct life_context {
	struct provider *provider;
	thread_labeller *label_thread; /* NULL if all of a process adds to one sum */
	struct buffer labels;
};

struct life {
	struct life_id id;
	const struct config_match *match;
	char name[TASK_NAME_SIZE];
	bool knows_threads; /* also those that have not run since it began */
	uint64_t over_at;   /* 0 while it lasts */
	TAILQ_ENTRY(life) in_over;

	struct task_sum *sum; /* one of these two */
	struct map threads;
};

/* Each returns 0 or -ENOMEM. */

/* Gives it this entry and name, and moves it to the sums that they mean. */
int life_label(struct life_context *context, struct life *life, const struct config_match *match,
	       const char *name);

/* Does nothing for a thread that it has. */
int life_add_thread(struct life_context *context, struct life *life, pid_t tid, const char *name);

/* For a life that goes on from another, with the same threads. */
int life_copy_threads(struct life_context *context, struct life *life, const struct life *earlier);

int life_add_segment(struct life_context *context, struct life *life, const struct segment_key *key,
		     const struct segment *segment);

void life_end_thread(struct life_context *context, struct life *life, pid_t tid);

/* For when the news of their end may have been lost. */
void life_end_vanished_threads(struct life_context *context, struct life *life);

void life_free(struct life_context *context, struct life *life);

bool thread_exists(pid_t pid, pid_t tid);
