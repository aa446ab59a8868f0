#pragma once

#include <sys/queue.h>

#include "lib/base/map.h"
#include "lib/bpf/loader.h"

/*
 * The daemon's side of following processes (layout.h has the words). Followers hear of each new
 * life and each segment. The kernel goes on with a life only while one of them holds it.
 */

/* It has no padding, so that it can be the key of a map. */
struct life_id {
	uint64_t since;
	uint64_t pid;
};

struct follower {
	void (*take_note)(struct follower *follower, const struct life_note *note);
	/* In the order of their ends, and after the note of their life. */
	void (*take_segment)(struct follower *follower, const struct segment_key *key,
			     const struct segment *segment);
	/* All that was counted up to `began` has been handed over. */
	void (*end_reading)(struct follower *follower, uint64_t began);
	LIST_ENTRY(follower) link;
};

/* What full maps have cost so far. */
struct losses {
	uint64_t time;
	uint64_t tasks;
};

/* Start from {.program = program}. One thread uses it. */
struct lives {
	const struct loaded_program *program;
	LIST_HEAD(, follower) followers;
	bool needs_refresh; /* a thread may be running on a CPU that does not know it is followed */
	double fullness;    /* of the fullest map, at the last reading */

	struct map holds;
	size_t n_notes; /* since the last reading */
	struct buffer keys;
	struct buffer segments;
	struct buffer order;
};

/* Every hold must have been let go. */
void lives_release(struct lives *lives);

/* Returns 0 or -ENOMEM. */
int lives_hold(struct lives *lives, struct life_id id);
void lives_let_go(struct lives *lives, struct life_id id);

/* The start of a process's present life, or 0 if the kernel does not follow it. */
uint64_t lives_look_up(const struct lives *lives, pid_t pid);

/* Has the kernel follow a process. Returns 0, -EEXIST, -E2BIG if the map is full, or -errno. */
int lives_begin(struct lives *lives, struct life_id id);

void lives_take_notes(struct lives *lives);

/*
 * Hands over the notes, and the segments of the half that every CPU has left. Returns 0, or -errno
 * if some are left for a later reading.
 */
int lives_read(struct lives *lives, int half, uint64_t began);

struct losses lives_count_losses(const struct lives *lives);
