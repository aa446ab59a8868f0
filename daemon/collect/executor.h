#pragma once

/* Work that may block, and what the loop does when it is over. Embed it in the job's own state. */
struct job {
	void (*work)(struct job *job); /* on a worker's thread */
	void (*done)(struct job *job); /* then on the loop's; may free the job */
	struct job *next;
};

/* Each has a thread of its own, so that none waits for a slow job of another. */
enum worker_role {
	WORKER_LOAD,  /* reads a config, and opens what is new in it */
	WORKER_SCAN,  /* finds the targets of the running groups */
	WORKER_CLOSE, /* closes counters */
};

/*
 * Runs the jobs of a worker one at a time, in order. Only the loop's thread submits, and that
 * cannot fail. done() is never called from within submit().
 */
struct executor {
	void (*submit)(struct executor *executor, enum worker_role role, struct job *job);
	/* Returns when every job is done, those that done() submits included. */
	void (*drain)(struct executor *executor);
};

/* An executor with no threads, for `pmcd once`: jobs wait until it is drained. */
struct deferred_executor {
	struct executor executor;
	struct job *first;
	struct job *last;
};

void deferred_executor_init(struct deferred_executor *deferred);
