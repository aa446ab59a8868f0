/*
 * Linked into a copy of pmcd. The file that PMCD_TEST_COUNTDOWN names holds a long, which each
 * allocation takes one from; the allocation that brings it to zero fails.
 */
#include <err.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tests/unit/support/allocations.h"

static atomic_long *countdown;

static bool is_due(void)
{
	return atomic_fetch_sub(countdown, 1) == 1;
}

int __real_front_load_filter(void);
int __wrap_front_load_filter(void);

/* libseccomp can crash or hang when an allocation fails, so it is left out. */
int __wrap_front_load_filter(void)
{
	allocation_hook = NULL;

	const int r = __real_front_load_filter();
	allocation_hook = is_due;
	return r;
}

__attribute__((constructor)) static void start_countdown(void)
{
	const int fd = open(getenv("PMCD_TEST_COUNTDOWN") ?: "", O_RDWR | O_CLOEXEC);

	countdown = mmap(NULL, sizeof(*countdown), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (countdown == MAP_FAILED)
		err(EXIT_FAILURE, "PMCD_TEST_COUNTDOWN");
	close(fd);
	allocation_hook = is_due;
}
