#include "lib/base/thread.h"

#include <signal.h>

#include "lib/base/macros.h"

enum {
	/* Only touched pages count, as long as the stack is too small for a huge page. */
	STACK_SIZE = 1024 * 1024,
};

bool thread_start(pthread_t *ret, void *(*run)(void *data), void *data)
{
	pthread_attr_t attributes;
	sigset_t all;
	sigset_t before;

	if (pthread_attr_init(&attributes) != 0)
		return false;
	pthread_attr_setstacksize(&attributes, STACK_SIZE);
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &before);

	const bool started = pthread_create(ret, &attributes, run, data) == 0;
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	pthread_attr_destroy(&attributes);
	return started;
}

struct timespec thread_deadline(uint64_t timeout)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	timeout += (uint64_t)now.tv_nsec;
	return (struct timespec){now.tv_sec + (time_t)(timeout / NSEC_PER_SEC),
				 (long)(timeout % NSEC_PER_SEC)};
}
