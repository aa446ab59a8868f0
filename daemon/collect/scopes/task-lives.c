#include "daemon/collect/scopes/task-lives.h"

#include <string.h>

#include "daemon/collect/scopes/task-life.h"
#include "daemon/collect/scopes/task-notes.h"

/* Other threads are still on their way out when one of them reports the end of the process. */
#define TIME_TO_END (100 * NSEC_PER_MSEC)

struct task_lives {
	struct follower follower;
	bool is_following;
	struct life_context context;
	struct shared_meter *shared;
	struct map by_id;
	struct map latest;       /* by process */
	TAILQ_HEAD(, life) over; /* oldest first */
	struct losses reported;
	uint64_t unrecorded; /* CPU time for which there was no memory */
};

static struct task_lives *lives_of(struct follower *follower)
{
	return CONTAINER_OF(follower, struct task_lives, follower);
}

static uint64_t clock_now(const struct task_lives *lives)
{
	struct kernel *kernel = lives->context.provider->context->kernel;

	return kernel->now(kernel);
}

static struct life *find_life(const struct task_lives *lives, uint64_t pid, uint64_t since)
{
	return map_get(&lives->by_id, &(struct life_id){since, pid}, sizeof(struct life_id));
}

static struct life *find_latest(const struct task_lives *lives, uint64_t pid)
{
	return map_get(&lives->latest, &pid, sizeof(pid));
}

/* Its last segments may still be on their way. */
static void end_life(struct task_lives *lives, struct life *life)
{
	if (!life || life->over_at != 0)
		return;
	life->over_at = clock_now(lives);
	TAILQ_INSERT_TAIL(&lives->over, life, in_over);
}

static void forget_life(struct task_lives *lives, struct life *life)
{
	if (life->over_at != 0)
		TAILQ_REMOVE(&lives->over, life, in_over);
	if (find_latest(lives, life->id.pid) == life)
		map_remove(&lives->latest, &life->id.pid, sizeof(life->id.pid));
	map_remove(&lives->by_id, &life->id, sizeof(life->id));
	lives_let_go(&lives->shared->lives, life->id);
	life_free(&lives->context, life);
}

/* NULL when out of memory. */
static struct life *begin_life(struct task_lives *lives, struct life_id id,
			       const struct config_match *match, const char *name)
{
	struct life *life = calloc(1, sizeof(*life));

	if (!life || lives_hold(&lives->shared->lives, id) < 0) {
		free(life);
		return NULL;
	}
	life->id = id;
	life->knows_threads = !lives->context.label_thread;
	end_life(lives, map_remove(&lives->latest, &id.pid, sizeof(id.pid)));
	if (map_put(&lives->by_id, &life->id, sizeof(id), life) == 0 &&
	    map_put(&lives->latest, &life->id.pid, sizeof(id.pid), life) == 0 &&
	    life_label(&lives->context, life, match, name) == 0)
		return life;
	forget_life(lives, life);
	return NULL;
}

static void take_note(struct follower *follower, const struct life_note *note)
{
	struct task_lives *lives = lives_of(follower);
	const struct config_group *group = lives->context.provider->context->group->config;
	const struct life *earlier = find_life(lives, note->earlier_pid, note->earlier_since);

	/* A scan has come first. */
	if (find_life(lives, note->pid, note->since))
		return;
	end_life(lives, find_latest(lives, note->pid));

	const struct config_match *match =
		select_by_note(group, note, earlier ? earlier->match : NULL);
	struct life *life = match ? begin_life(lives, (struct life_id){note->since, note->pid},
					       match, note->name)
				  : NULL;
	if (life && (note->cause == LIFE_FORK || note->cause == LIFE_EXEC))
		life->knows_threads = true;
	else if (life && earlier)
		life_copy_threads(&lives->context, life, earlier);
}

static void take_segment(struct follower *follower, const struct segment_key *key,
			 const struct segment *segment)
{
	struct task_lives *lives = lives_of(follower);
	struct life *life = find_life(lives, key->pid, key->since);

	if (life && life_add_segment(&lives->context, life, key, segment) < 0)
		lives->unrecorded += segment->time;
	if (!(segment->flags & SEGMENT_ENDS_THREAD))
		return;

	/* A thread that was running may have ended with no notice of the next life. */
	struct life *latest = find_latest(lives, key->pid);
	if (life)
		life_end_thread(&lives->context, life, (pid_t)key->tid);
	if (latest && latest->id.since <= segment->until && key->tid != key->pid)
		life_end_thread(&lives->context, latest, (pid_t)key->tid);
	if (latest && latest->id.since <= segment->until && segment->flags & SEGMENT_ENDS_PROCESS)
		end_life(lives, latest);
}

static void end_reading(struct follower *follower, uint64_t began)
{
	struct task_lives *lives = lives_of(follower);

	for (struct life *life = TAILQ_FIRST(&lives->over), *next;
	     life && life->over_at + TIME_TO_END <= began; life = next) {
		next = TAILQ_NEXT(life, in_over);
		forget_life(lives, life);
	}
}

/* A note that is newer than what the scan read has the last word. */
static void take_rejection(struct task_lives *lives, const struct rejection *rejection)
{
	struct life *life = find_latest(lives, (uint64_t)rejection->pid);

	if (!life || life->over_at != 0)
		return;
	if (!rejection->ended && life->id.since < rejection->read_at)
		forget_life(lives, life);
	else if (rejection->ended && (life->id.since < rejection->read_at ||
				      !thread_exists(rejection->pid, rejection->pid)))
		end_life(lives, life);
}

/* Returns 0 or -errno; -E2BIG if the map of processes is full. */
static int follow_from_now(struct task_lives *lives, const struct member *member, struct scan *scan)
{
	struct life_id id = {clock_now(lives), (uint64_t)member->pid};
	const int r = lives_begin(&lives->shared->lives, id);

	if (r == -EEXIST) {
		id.since = lives_look_up(&lives->shared->lives, member->pid);
		if (id.since == 0 || find_life(lives, id.pid, id.since))
			return 0;
	} else if (r < 0) {
		return r;
	}
	if (member->found_late)
		scan_miss(scan, member->leader_time);
	return begin_life(lives, id, member->match, member->name) ? 0 : -ENOMEM;
}

static int take_member(struct task_lives *lives, struct member *member, struct scan *scan)
{
	struct life *life = find_latest(lives, (uint64_t)member->pid);
	int r = 0;

	if (life && MAX(life->id.since, life->over_at) >= member->read_at)
		return 0;
	if (!life || life->over_at != 0)
		r = follow_from_now(lives, member, scan);
	else if (life->match != member->match || strcmp(life->name, member->name) != 0)
		r = life_label(&lives->context, life, member->match, member->name);
	member->found_late &= r < 0;
	scan_lose(scan, r == -E2BIG);
	return r == -E2BIG ? 0 : r;
}

/* A thread that ended before it was followed would never be heard of again. */
static int take_roster(struct task_lives *lives, struct member *member)
{
	struct life *life = find_latest(lives, (uint64_t)member->pid);
	const struct listed_thread *threads = (const void *)member->roster.data;
	int r = 0;

	if (life && !life->knows_threads && member->has_roster) {
		for (size_t i = 0; r == 0 && i < member->roster.length / sizeof(*threads); i++)
			if (thread_exists(member->pid, threads[i].tid))
				r = life_add_thread(&lives->context, life, threads[i].tid,
						    threads[i].name);
		life->knows_threads = r == 0;
	}
	member->needs_no_roster = life && life->knows_threads;
	member->has_roster = false;
	buffer_release(&member->roster);
	return r;
}

/* With a full map, the news of an end is lost too. */
static void take_losses(struct task_lives *lives, struct scan *scan)
{
	const struct losses losses = lives_count_losses(&lives->shared->lives);
	const uint64_t time = losses.time - lives->reported.time;
	const uint64_t tasks = losses.tasks - lives->reported.tasks;
	size_t cursor = 0;

	scan_miss(scan, time + lives->unrecorded);
	scan_lose(scan, MAX(tasks, (uint64_t)(time > 0)));
	lives->reported = losses;
	lives->unrecorded = 0;
	for (struct life *life; tasks > 0 && (life = map_next(&lives->latest, &cursor));) {
		const pid_t pid = (pid_t)life->id.pid;

		life_end_vanished_threads(&lives->context, life);
		if (!thread_exists(pid, pid) || lives_look_up(&lives->shared->lives, pid) == 0)
			end_life(lives, life);
	}
}

int task_lives_conclude(struct task_lives *lives, struct member_list *members,
			const struct rejection *rejections, size_t n_rejections, struct scan *scan)
{
	struct member *member;
	int r = 0;

	if (!lives->is_following) {
		/* What was counted for other groups before this one began is none of its own. */
		shared_meter_read(lives->shared, UINT64_MAX);
		LIST_INSERT_HEAD(&lives->shared->lives.followers, &lives->follower, link);
		lives->reported = lives_count_losses(&lives->shared->lives);
		lives->is_following = true;
	}
	lives_take_notes(&lives->shared->lives);
	take_losses(lives, scan);
	for (size_t i = 0; i < n_rejections; i++)
		take_rejection(lives, &rejections[i]);
	TAILQ_FOREACH (member, members, link)
		r = r ?: take_member(lives, member, scan);
	shared_meter_refresh(lives->shared);
	TAILQ_FOREACH (member, members, link)
		r = r ?: take_roster(lives, member);
	return bpf_tasks_conclude(lives->context.provider, scan) ?: r;
}

void task_lives_stop(struct task_lives *lives)
{
	size_t cursor = 0;

	if (lives->is_following)
		LIST_REMOVE(&lives->follower, link);
	for (struct life *life; (life = map_next(&lives->by_id, &cursor));)
		forget_life(lives, life);
}

struct task_lives *task_lives_new(struct provider *provider, thread_labeller *label)
{
	struct task_lives *lives = calloc(1, sizeof(*lives));

	if (!lives)
		return NULL;
	lives->follower = (struct follower){
		.take_note = take_note, .take_segment = take_segment, .end_reading = end_reading};
	lives->context = (struct life_context){.provider = provider, .label_thread = label};
	lives->shared = provider->context->meter;
	TAILQ_INIT(&lives->over);
	return lives;
}

void task_lives_free(struct task_lives *lives)
{
	if (!lives)
		return;
	map_release(&lives->by_id);
	map_release(&lives->latest);
	buffer_release(&lives->context.labels);
	free(lives);
}
