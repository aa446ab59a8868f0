#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

/* Starts a thread with a small stack, which takes no signal. */
bool thread_start(pthread_t *ret, void *(*run)(void *data), void *data);

/* That many nanoseconds from now, on CLOCK_MONOTONIC. */
struct timespec thread_deadline(uint64_t timeout);
