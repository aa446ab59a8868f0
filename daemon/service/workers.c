#include "daemon/service/workers.h"

#include <errno.h>
#include <pthread.h>
#include <stdbool.h>
#include <sys/eventfd.h>

#include "lib/base/macros.h"
#include "lib/base/thread.h"

enum {
	N_WORKERS = WORKER_CLOSE + 1,
};

struct queue {
	struct job *first;
	struct job *last;
};

struct worker {
	struct workers *workers;
	pthread_t thread;
	bool started;
	pthread_cond_t wake;
	struct queue waiting;
};

struct workers {
	struct executor executor;
	sd_event_source *source;
	int finished_fd; /* an eventfd, written when `finished` stops being empty */
	size_t n_jobs;   /* submitted and not yet done; the loop's own */

	pthread_mutex_t lock; /* over the queues and `stopping` */
	pthread_cond_t has_finished;
	struct queue finished;
	bool stopping;
	struct worker by_role[N_WORKERS];
};

static void queue_push(struct queue *queue, struct job *job)
{
	job->next = NULL;
	if (queue->first)
		queue->last->next = job;
	else
		queue->first = job;
	queue->last = job;
}

static struct job *queue_pop(struct queue *queue)
{
	struct job *job = queue->first;

	if (job)
		queue->first = job->next;
	return job;
}

static void run_job(struct workers *workers, struct job *job)
{
	job->work(job);

	pthread_mutex_lock(&workers->lock);
	const bool was_empty = !workers->finished.first;
	queue_push(&workers->finished, job);
	pthread_mutex_unlock(&workers->lock);

	pthread_cond_signal(&workers->has_finished);
	if (was_empty)
		eventfd_write(workers->finished_fd, 1);
}

/* NULL once the workers are stopping. */
static struct job *await_job(struct worker *worker)
{
	struct workers *workers = worker->workers;

	pthread_mutex_lock(&workers->lock);
	while (!worker->waiting.first && !workers->stopping)
		pthread_cond_wait(&worker->wake, &workers->lock);
	struct job *job = queue_pop(&worker->waiting);
	pthread_mutex_unlock(&workers->lock);
	return job;
}

static void *worker_main(void *data)
{
	struct worker *worker = data;

	for (struct job *job = await_job(worker); job; job = await_job(worker))
		run_job(worker->workers, job);
	return NULL;
}

static void workers_submit(struct executor *executor, enum worker_role role, struct job *job)
{
	struct workers *workers = CONTAINER_OF(executor, struct workers, executor);
	struct worker *worker = &workers->by_role[role];

	workers->n_jobs++;
	if (!worker->started)
		worker->started = thread_start(&worker->thread, worker_main, worker);
	if (!worker->started) {
		/* With no thread to be had, a slow loop is better than a lost job. */
		run_job(workers, job);
		return;
	}
	pthread_mutex_lock(&workers->lock);
	queue_push(&worker->waiting, job);
	pthread_mutex_unlock(&workers->lock);
	pthread_cond_signal(&worker->wake);
}

/* Calls done() for the oldest finished job. Returns whether more have finished. */
static bool complete_one(struct workers *workers, bool wait)
{
	pthread_mutex_lock(&workers->lock);
	while (wait && !workers->finished.first)
		pthread_cond_wait(&workers->has_finished, &workers->lock);
	struct job *job = queue_pop(&workers->finished);
	const bool more = workers->finished.first;
	pthread_mutex_unlock(&workers->lock);

	if (job) {
		workers->n_jobs--;
		job->done(job);
	}
	return more;
}

static void workers_drain(struct executor *executor)
{
	struct workers *workers = CONTAINER_OF(executor, struct workers, executor);

	while (workers->n_jobs > 0)
		complete_one(workers, true);
}

/* One job a turn, so that many finished scans do not hold up a scrape. */
static int on_finished(UNUSED sd_event_source *source, int fd, UNUSED uint32_t events, void *data)
{
	eventfd_t count;

	eventfd_read(fd, &count);
	if (complete_one(data, false))
		eventfd_write(fd, 1);
	return 0;
}

int workers_new(sd_event *loop, struct executor **ret)
{
	struct workers *workers = malloc(sizeof(*workers));

	if (!workers)
		return -ENOMEM;
	*workers = (struct workers){
		.executor = {.submit = workers_submit, .drain = workers_drain},
		.finished_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.has_finished = PTHREAD_COND_INITIALIZER,
	};
	for (size_t i = 0; i < N_WORKERS; i++)
		workers->by_role[i] =
			(struct worker){.workers = workers, .wake = PTHREAD_COND_INITIALIZER};

	const int r = workers->finished_fd < 0
			      ? -errno
			      : sd_event_add_io(loop, &workers->source, workers->finished_fd,
						EPOLLIN, on_finished, workers);
	if (r < 0) {
		workers_free(&workers->executor);
		return r;
	}
	*ret = &workers->executor;
	return 0;
}

void workers_free(struct executor *executor)
{
	if (!executor)
		return;

	struct workers *workers = CONTAINER_OF(executor, struct workers, executor);
	workers_drain(executor);
	pthread_mutex_lock(&workers->lock);
	workers->stopping = true;
	pthread_mutex_unlock(&workers->lock);
	for (size_t i = 0; i < N_WORKERS; i++) {
		pthread_cond_signal(&workers->by_role[i].wake);
		if (workers->by_role[i].started)
			pthread_join(workers->by_role[i].thread, NULL);
	}
	sd_event_source_unref(workers->source);
	closep(&workers->finished_fd);
	free(workers);
}
