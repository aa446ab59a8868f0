#include "lib/tasks/timed-read.h"

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <sys/queue.h>

#include "lib/base/file.h"
#include "lib/base/thread.h"

/* A thread that reads one file at a time. One that was given up ends when its read does. */
struct reader {
	enum {
		READER_IDLE,
		READER_READING,
		READER_DONE,
		READER_GIVEN_UP,
	} state;
	pthread_cond_t changed;
	pid_t pid;
	char path[PATH_MAX];
	size_t limit;
	struct buffer text;
	int result;
	LIST_ENTRY(reader) link;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, reader) readers;

static void reader_free(struct reader *reader)
{
	LIST_REMOVE(reader, link);
	pthread_cond_destroy(&reader->changed);
	buffer_release(&reader->text);
	free(reader);
}

static void *reader_main(void *data)
{
	struct reader *reader = data;

	pthread_detach(pthread_self());
	pthread_mutex_lock(&lock);
	while (reader->state != READER_GIVEN_UP) {
		if (reader->state != READER_READING) {
			pthread_cond_wait(&reader->changed, &lock);
			continue;
		}
		pthread_mutex_unlock(&lock);
		reader->result = file_read(reader->path, reader->limit, &reader->text);
		pthread_mutex_lock(&lock);
		if (reader->state == READER_READING)
			reader->state = READER_DONE;
		pthread_cond_signal(&reader->changed);
	}
	reader_free(reader);
	pthread_mutex_unlock(&lock);
	return NULL;
}

/* Leaves *ret NULL if no thread is to be had. Returns 0, or -ETIMEDOUT if the process is stuck. */
static int find_reader(pid_t pid, struct reader **ret)
{
	struct reader *reader;
	pthread_t thread;

	LIST_FOREACH (reader, &readers, link) {
		if (reader->state == READER_GIVEN_UP && reader->pid == pid)
			return -ETIMEDOUT;
		if (reader->state == READER_IDLE)
			*ret = reader;
	}
	if (*ret || !(reader = calloc(1, sizeof(*reader))))
		return 0;
	pthread_cond_init(&reader->changed, NULL);
	LIST_INSERT_HEAD(&readers, reader, link);
	if (thread_start(&thread, reader_main, reader))
		*ret = reader;
	else
		reader_free(reader);
	return 0;
}

static int await_text(struct reader *reader, uint64_t timeout, struct buffer *out)
{
	const struct timespec deadline = thread_deadline(timeout);
	int waited = 0;

	reader->state = READER_READING;
	pthread_cond_signal(&reader->changed);
	while (reader->state == READER_READING && waited == 0)
		waited =
			pthread_cond_clockwait(&reader->changed, &lock, CLOCK_MONOTONIC, &deadline);
	if (reader->state == READER_READING) {
		reader->state = READER_GIVEN_UP;
		return -ETIMEDOUT;
	}
	reader->state = READER_IDLE;
	buffer_clear(out);
	buffer_append(out, reader->text.data, reader->text.length);
	return buffer_text(out) ? reader->result : -ENOMEM;
}

int timed_read(const char *path, pid_t pid, uint64_t timeout, size_t limit, struct buffer *out)
{
	struct reader *reader = NULL;

	pthread_mutex_lock(&lock);
	int r = find_reader(pid, &reader);
	if (r == 0 && reader) {
		reader->pid = pid;
		reader->limit = limit;
		r = path_format(reader->path, "%s", path) ?: await_text(reader, timeout, out);
	}
	pthread_mutex_unlock(&lock);
	return r < 0 || reader ? r : file_read(path, limit, out);
}
