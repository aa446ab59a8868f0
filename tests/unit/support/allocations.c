#include "tests/unit/support/allocations.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>

/* A sanitizer allocates before it can check anything. */
#define UNCHECKED __attribute__((no_sanitize("address", "undefined")))
#define NEXT(name)                                       \
	({                                               \
		static __typeof__(name) *next_;          \
		if (!next_)                              \
			next_ = dlsym(RTLD_NEXT, #name); \
		next_;                                   \
	})

bool (*allocation_hook)(void);

UNCHECKED static bool fails(void)
{
	if (!allocation_hook || !allocation_hook())
		return false;
	errno = ENOMEM;
	return true;
}

UNCHECKED void *malloc(size_t size)
{
	return fails() ? NULL : NEXT(malloc)(size);
}

UNCHECKED void *calloc(size_t nmemb, size_t size)
{
	return fails() ? NULL : NEXT(calloc)(nmemb, size);
}

UNCHECKED void *realloc(void *ptr, size_t size)
{
	return fails() ? NULL : NEXT(realloc)(ptr, size);
}

UNCHECKED void *reallocarray(void *ptr, size_t nmemb, size_t size)
{
	size_t bytes;

	return __builtin_mul_overflow(nmemb, size, &bytes) ? NULL : realloc(ptr, bytes);
}
