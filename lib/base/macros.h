#pragma once

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/param.h> /* MIN and MAX */
#include <unistd.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define CONTAINER_OF(pointer, type, member) \
	((type *)(void *)((char *)(pointer)-offsetof(type, member)))
#define PRINTF_LIKE(string, first) __attribute__((format(printf, string, first)))
#define UNUSED __attribute__((unused))

#define USEC_PER_MSEC UINT64_C(1000)
#define USEC_PER_SEC UINT64_C(1000000)
#define NSEC_PER_USEC UINT64_C(1000)
#define NSEC_PER_MSEC UINT64_C(1000000)
#define NSEC_PER_SEC UINT64_C(1000000000)

/* CLEANUP(thing_freep) releases a variable when it leaves its scope; STEAL hands it on instead. */
#define CLEANUP(function) __attribute__((cleanup(function)))
#define DEFINE_CLEANUP(type, release)                \
	static inline void release##p(type *pointer) \
	{                                            \
		if (*pointer)                        \
			release(*pointer);           \
	}
#define STEAL(variable)                                    \
	({                                                 \
		__typeof__(variable) stolen_ = (variable); \
		(variable) = NULL;                         \
		stolen_;                                   \
	})

static inline void freep(void *pointer)
{
	free(*(void **)pointer);
}

static inline void closep(const int *fd)
{
	if (*fd >= 0)
		close(*fd);
}
