#include "lib/count/hotplug-check.h"

#include "lib/base/macros.h"

/* The scheduler's clock, which times the counters, may be coarse and may drift from ours. */
#define CLOCK_GRAIN (10 * NSEC_PER_MSEC)
enum {
	CLOCK_DRIFT_DIVISOR = 64,
};

void hotplug_check_start(struct hotplug_check *check, struct kernel *kernel)
{
	*check = (struct hotplug_check){.seen_at = kernel->now(kernel)};
}

bool hotplug_check_failed(struct hotplug_check *check, struct kernel *kernel, int leader_fd,
			  size_t n_members)
{
	/* From after the last read to before this one, so that a delay of ours proves nothing. */
	const uint64_t elapsed = kernel->now(kernel) - check->seen_at;
	struct reading reading;
	const int r = counter_read(kernel, leader_fd, n_members, &reading);

	if (r < 0)
		return r == -ESTALE;

	const uint64_t enabled = count_delta(check->enabled, reading.enabled);
	if (enabled > 0)
		*check = (struct hotplug_check){reading.enabled, kernel->now(kernel)};
	if (enabled + elapsed / CLOCK_DRIFT_DIVISOR + CLOCK_GRAIN >= elapsed)
		return false;

	/* It also falls behind on a CPU that switches cgroup events, but there it still moves. */
	return counter_read(kernel, leader_fd, n_members, &reading) == 0 &&
	       reading.enabled == check->enabled;
}
