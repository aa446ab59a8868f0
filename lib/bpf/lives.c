#include "lib/bpf/lives.h"

enum {
	BATCH = 1024,
};

struct hold {
	struct life_id id;
	size_t count;
};

/* A segment that was taken, to be sorted. */
struct taken {
	const struct segment_key *key;
	const struct segment *segment;
};

static const struct bpf_calls *calls(const struct lives *lives)
{
	return lives->program->kernel->bpf;
}

void lives_release(struct lives *lives)
{
	map_release(&lives->holds);
	buffer_release(&lives->keys);
	buffer_release(&lives->segments);
	buffer_release(&lives->order);
}

uint64_t lives_look_up(const struct lives *lives, pid_t pid)
{
	uint64_t since;

	return calls(lives)->map_get(lives->program->followed, &pid, &since) == 0 ? since : 0;
}

int lives_begin(struct lives *lives, struct life_id id)
{
	const pid_t pid = (pid_t)id.pid;
	const int r = calls(lives)->map_set(lives->program->followed, &pid, &id.since, true);

	lives->needs_refresh |= r == 0;
	return r;
}

static void dismiss(const struct lives *lives, struct life_id id)
{
	const pid_t pid = (pid_t)id.pid;

	if (lives_look_up(lives, pid) == id.since)
		calls(lives)->map_delete(lives->program->followed, &pid);
}

int lives_hold(struct lives *lives, struct life_id id)
{
	struct hold *hold = map_get(&lives->holds, &id, sizeof(id));

	if (!hold) {
		hold = calloc(1, sizeof(*hold));
		if (hold)
			hold->id = id;
		if (!hold || map_put(&lives->holds, &hold->id, sizeof(id), hold) < 0) {
			free(hold);
			return -ENOMEM;
		}
	}
	hold->count++;
	return 0;
}

void lives_let_go(struct lives *lives, struct life_id id)
{
	struct hold *hold = map_get(&lives->holds, &id, sizeof(id));

	if (--hold->count > 0)
		return;
	map_remove(&lives->holds, &id, sizeof(id));
	free(hold);
	dismiss(lives, id);
}

static void hand_over_note(struct lives *lives, const struct life_note *note)
{
	const struct life_id id = {note->since, note->pid};
	struct follower *follower;

	LIST_FOREACH (follower, &lives->followers, link)
		follower->take_note(follower, note);
	if (!map_get(&lives->holds, &id, sizeof(id))) {
		dismiss(lives, id);
	} else if (note->cause != LIFE_FORK) {
		/* The dismissal of its earlier life may have come late, and hit this. */
		lives_begin(lives, id);
		lives->needs_refresh |= note->cause != LIFE_EXEC;
	}
}

/* It stops after a queue's worth, as the kernel may add notes as fast as they are taken. */
void lives_take_notes(struct lives *lives)
{
	struct life_note note;

	for (size_t i = 0; i < lives->program->sizes.n_notes &&
			   calls(lives)->queue_pop(lives->program->notes, &note) == 0;
	     i++) {
		hand_over_note(lives, &note);
		lives->n_notes++;
	}
}

static void make_ready(struct buffer *buffer, size_t needed)
{
	if (buffer->failed || buffer_is_oversized(buffer, needed))
		buffer_release(buffer);
	buffer_clear(buffer);
}

/* Returns 0 or -errno. The buffers have what it took either way. */
static int take_segments(struct lives *lives, int half)
{
	const size_t size = lives->program->sizes.segment_size;
	uint32_t cursor = 0;
	int r = 0;

	make_ready(&lives->order, lives->keys.length);
	make_ready(&lives->keys, lives->keys.length);
	make_ready(&lives->segments, lives->segments.length + BATCH * size);
	for (size_t n_taken = 0; r == 0;) {
		uint32_t n = BATCH;
		char *keys = buffer_reserve(&lives->keys, n * sizeof(struct segment_key));
		char *segments = buffer_reserve(&lives->segments, n * size);

		if (!keys || !segments ||
		    !buffer_reserve(&lives->order, (n_taken + n) * sizeof(struct taken)))
			return -ENOMEM;
		r = calls(lives)->map_take(lives->program->segments[half], &cursor, keys, segments,
					   &n);
		if (r < 0 && r != -ENOENT)
			return r;
		lives->keys.length += n * sizeof(struct segment_key);
		lives->segments.length += n * size;
		n_taken += n;
	}
	return 0;
}

static int compare_ends(const void *left, const void *right)
{
	const uint64_t a = ((const struct taken *)left)->segment->until;
	const uint64_t b = ((const struct taken *)right)->segment->until;

	return (a > b) - (a < b);
}

int lives_read(struct lives *lives, int half, uint64_t began)
{
	const struct program_sizes *sizes = &lives->program->sizes;
	struct follower *follower;

	lives_take_notes(lives);

	const int r = take_segments(lives, half);
	const size_t n = lives->keys.length / sizeof(struct segment_key);
	const struct segment_key *keys = (void *)lives->keys.data;
	struct taken *order = (void *)lives->order.data;
	for (size_t i = 0; i < n; i++)
		order[i] = (struct taken){&keys[i],
					  (void *)(lives->segments.data + i * sizes->segment_size)};
	if (n > 0)
		qsort(order, n, sizeof(*order), compare_ends);
	LIST_FOREACH (follower, &lives->followers, link) {
		for (size_t i = 0; i < n; i++)
			follower->take_segment(follower, order[i].key, order[i].segment);
		follower->end_reading(follower, began);
	}
	lives->fullness =
		MAX((double)n / sizes->n_segments, (double)lives->n_notes / sizes->n_notes);
	lives->n_notes = 0;
	return r;
}

struct losses lives_count_losses(const struct lives *lives)
{
	struct losses losses = {0};

	for (unsigned cpu = 0; cpu < lives->program->sizes.n_cpus; cpu++) {
		losses.time += lives->program->cpus[cpu].lost_time;
		losses.tasks += lives->program->cpus[cpu].lost_tasks;
	}
	return losses;
}
