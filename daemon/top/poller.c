#include "daemon/top/poller.h"

#include <time.h>

#include "lib/base/thread.h"

#define LONGEST_PERIOD (10 * NSEC_PER_SEC)
#define NAP (50 * NSEC_PER_MSEC)
/* Watching must stay cheap for the daemon, so each second fetches at most about this much. */
#define BYTES_PER_SECOND 4000000

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static int read_frame(struct poller *poller, struct frame **ret, struct error *error)
{
	struct answer *answer = &poller->answer;
	int r = poller->source->read(poller->source, answer, error);

	if (r < 0)
		return r;
	if (!buffer_text(&answer->metrics))
		return error_no_memory(error);

	json_t *status =
		buffer_text(&answer->status) ? json_loads(answer->status.data, 0, NULL) : NULL;
	r = frame_new(answer->metrics.data, status, answer->time, poller->frame, ret, error);
	json_decref(status);
	return r;
}

int poller_poll(struct poller *poller)
{
	struct frame *replaced = NULL;
	struct frame *frame = NULL;
	struct error failure = {""};
	const int r = read_frame(poller, &frame, &failure);
	const uint64_t by_size = poller->answer.metrics.length * NSEC_PER_SEC / BYTES_PER_SECOND;
	const uint64_t period =
		poller->chosen_period ?: MIN(MAX(by_size, NSEC_PER_SEC), LONGEST_PERIOD);

	pthread_mutex_lock(&lock);
	poller->failure = failure;
	poller->period = period;
	if (frame) {
		replaced = poller->frame;
		poller->frame = frame;
	}
	pthread_mutex_unlock(&lock);
	frame_releasep(&replaced);
	/* From this reading, so that a late one is not followed by a rate over a mere moment. */
	poller->next_poll = (frame ? frame->time : poller->kernel->now(poller->kernel)) + period;
	return r;
}

void poller_wait(struct poller *poller)
{
	for (uint64_t now; !atomic_load(&poller->source->cancelled) &&
			   (now = poller->kernel->now(poller->kernel)) < poller->next_poll;)
		nanosleep(&(const struct timespec){0, (long)MIN(poller->next_poll - now, NAP)},
			  NULL);
}

static void *keep_polling(void *data)
{
	struct poller *poller = data;

	for (;;) {
		poller_wait(poller);
		if (atomic_load(&poller->source->cancelled))
			return NULL;
		poller_poll(poller);
	}
}

bool poller_start(struct poller *poller)
{
	poller->has_thread = thread_start(&poller->thread, keep_polling, poller);
	return poller->has_thread;
}

struct frame *poller_look(struct poller *poller, uint64_t *period, struct error *failure)
{
	pthread_mutex_lock(&lock);

	struct frame *frame = frame_hold(poller->frame);
	*period = poller->period;
	*failure = poller->failure;
	pthread_mutex_unlock(&lock);
	return frame;
}

void poller_release(struct poller *poller)
{
	if (poller->has_thread) {
		atomic_store(&poller->source->cancelled, true);
		pthread_join(poller->thread, NULL);
	}
	if (poller->source)
		poller->source->free(poller->source);
	frame_releasep(&poller->frame);
	buffer_release(&poller->answer.metrics);
	buffer_release(&poller->answer.status);
}
